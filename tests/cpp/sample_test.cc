// The tensor wrapper, and the generic API and shape marks of a library other than THNN.
#include <utility>

#include "tests/codegen/sample/sample_abi.h"
#include "tests/codegen/sample/sample_api.h"
#include "tests/cpp/expect.h"

namespace {

namespace api = sample::api;
using testing::holds;
using th::api::Tensor;

void tensors_copy_convert_and_move() {
  Tensor tensor = Tensor::of<float>({2, 2}, {1, 2, 3, 4.5});
  EXPECT(holds(tensor.to(TH_INT), {2, 2}, {1, 2, 3, 4}));
  Tensor copy = tensor.clone();
  copy.mutable_data<float>()[0] = 7;
  EXPECT(tensor.data<float>()[0] == 1 && copy.data<float>()[0] == 7);
  EXPECT(holds(Tensor::full({3}, 2.5, TH_HALF), {3}, {2.5, 2.5, 2.5}));
  EXPECT(holds(Tensor::full({}, 1), {}, {1}));
  EXPECT(holds(Tensor::of<float>({0, 2}, {}), {0, 2}, {}));

  const Tensor moved = std::move(tensor);
  EXPECT(moved.numel() == 4 && !tensor);
  EXPECT_ERROR(TH_TYPE_ERROR, "the tensor is absent, or was moved from", tensor.numel());
  EXPECT_ERROR(TH_TYPE_ERROR, "the tensor holds float32, not float64", moved.data<double>());
  EXPECT_ERROR(TH_VALUE_ERROR, "the shape has 3 elements, but 2 values are given",
               Tensor::of<float>({3}, {1, 2}));
}

void borrowed_memory_is_written_in_place_unless_const() {
  float values[2] = {1, 2};
  api::shift(Tensor::borrow(values, {2}), Tensor::borrow(values, {2}), 1);
  EXPECT(values[0] == 2 && values[1] == 3);
  const float* constant = values;
  EXPECT_ERROR(TH_VALUE_ERROR, "shift: output is read-only, but the call writes to it",
               api::shift(Tensor::full({2}, 0), Tensor::borrow(constant, {2}), 1));
  EXPECT_ERROR(TH_VALUE_ERROR, "the tensor is read-only",
               Tensor::borrow(constant, {2}).mutable_data<float>());
}

void scalars_follow_the_element_type() {
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  Tensor longs(TH_LONG), halves(TH_HALF), bytes(TH_BYTE);
  api::shift(Tensor::of<int64_t>({1}, {1}), longs, kLarge);
  EXPECT(api::first(longs).as<int64_t>() == kLarge + 1);
  api::shift(Tensor::full({1}, 1, TH_HALF), halves, 0.5);
  EXPECT(api::first(halves).as<double>() == 1.5);
  for (const double step : {256.0, -1.0, 0.5}) {
    EXPECT_ERROR(TH_OVERFLOW_ERROR, "shift: step must be a whole number from 0 to 255",
                 api::shift(Tensor::full({1}, 1, TH_BYTE), bytes, step));
  }
}

void every_tensor_is_checked() {
  Tensor doubles(TH_DOUBLE), floats;
  EXPECT_ERROR(TH_TYPE_ERROR, "shift: output holds float64, expected float32",
               api::shift(Tensor::full({1}, 1), doubles, 1));
  EXPECT_ERROR(TH_TYPE_ERROR,
               "shift: input holds float64, expected uint8, int64, float16 or float32",
               api::shift(doubles, doubles, 1));
  EXPECT_ERROR(TH_TYPE_ERROR, "shift: input must be a tensor, but is missing",
               api::shift(nullptr, floats, 1));
  EXPECT_ERROR(TH_TYPE_ERROR, "shift: output must be a tensor, but is missing",
               api::shift(floats, nullptr, 1));
  EXPECT_ERROR(TH_RUNTIME_ERROR,
               "shift: input is on cuda:1, but this build has no CUDA kernel for it",
               api::shift(Tensor(TH_FLOAT, 1), floats, 1));
}

void keywords_and_results_work() {
  const int64_t six = 6;
  EXPECT(api::end(Tensor::full({1}, 0), 2, 3, 4, 5, 6, true).as<int>() == 1234561);
  EXPECT(SAMPLE_Longend(nullptr, 2, 3, 4, 5, 0, false) == 234500);
  EXPECT(api::peek(TH_LONG, TH_CPU, &six) == 6 && api::peek(TH_LONG, TH_CPU, nullptr) == -1);
  EXPECT(holds(api::repeat(TH_BYTE, TH_CPU, 7, 2), {2}, {7, 7}));

  const Tensor empty;
  EXPECT_ERROR(TH_VALUE_ERROR, "first: input is empty", api::first(empty));
  EXPECT(SAMPLE_Floatfirst(empty.get()) == 0 && THGetLastErrorKind() == TH_VALUE_ERROR);
}

void shape_marks_size_results() {
  const Tensor input = Tensor::of<float>({2, 1, 4}, {1, 2, 3, 4, 5, 6, 7, 8});
  Tensor output, width(TH_LONG);
  api::pair_products(input, Tensor::of<float>({2}, {1, 10}), nullptr, output, width);
  EXPECT(holds(output, {2, 1, 2}, {2, 120, 30, 560}) && holds(width, {}, {4}));
  api::pair_products(Tensor::full({3}, 2), Tensor::full({1}, 1), nullptr, output, nullptr);
  EXPECT(holds(output, {1}, {4}));
  api::rows(Tensor::of<float>({5, 1}, {0, 1, 2, 3, 4}), output, 1, 2, 2);
  EXPECT(holds(output, {2, 2}, {1, 1, 3, 3}));
}

void a_sized_output_may_alias_its_input() {
  Tensor input = Tensor::of<float>({2}, {1, 2}), output;
  api::twice(input, output, false);
  EXPECT(holds(input, {2}, {1, 2}) && holds(output, {2}, {2, 4}));
  api::twice(input, output, true);
  EXPECT(holds(input, {2}, {2, 4}) && output.data<float>() == input.data<float>());
  api::twice(input, input, true);
  api::twice(input, input, false);
  EXPECT(holds(input, {2}, {8, 16}));
}

void shape_marks_name_both_arguments_and_change_nothing() {
  const Tensor input = Tensor::full({3, 4}, 1), scale = Tensor::full({2}, 1);
  Tensor output = Tensor::full({1}, 9);
  EXPECT_ERROR(TH_VALUE_ERROR,
               "pair_products: mask has shape [3, 5], expected [3, 4]: mask has n = 5 in dimension "
               "1, but input has n = 4 in dimension 1",
               api::pair_products(input, scale, Tensor::full({3, 5}, 1), output, nullptr));
  EXPECT_ERROR(TH_VALUE_ERROR,
               "pair_products: mask has shape [2, 4], expected [3, 4]: mask has [2] for the "
               "dimensions marked ..., but input has [3]",
               api::pair_products(input, scale, Tensor::full({2, 4}, 1), output, nullptr));
  EXPECT_ERROR(TH_VALUE_ERROR,
               "pair_products: scale has shape [3], expected [2]: scale has size 3 in dimension 0, "
               "expected n / 2 = 2, where input "
               "has n = 4 in dimension 1",
               api::pair_products(input, Tensor::full({3}, 1), nullptr, output, nullptr));
  EXPECT_ERROR(TH_VALUE_ERROR,
               "pair_products: input has shape [], expected [..., n] with at least 1 dimension",
               api::pair_products(Tensor::full({}, 1), scale, nullptr, output, nullptr));
  EXPECT_ERROR(TH_VALUE_ERROR, "rows: input has shape [2], expected [m, n] with 2 dimensions",
               api::rows(scale, output, 0, 1, 1));
  EXPECT_ERROR(TH_VALUE_ERROR,
               "rows: dimension 0 of output would be negative: (m - skip) / stride = -1, where "
               "input has m = 3 in dimension 0",
               api::rows(input, output, 4, 2, 1));
  EXPECT_ERROR(TH_VALUE_ERROR,
               "rows: dimension 0 of output overflows or divides by zero: (m - skip) / stride, "
               "where input has m = 3 in dimension 0",
               api::rows(input, output, 0, 0, 1));
  EXPECT_ERROR(TH_VALUE_ERROR,
               "rows: dimension 1 of output overflows or divides by zero: n * copies, where input "
               "has n = 4 in dimension 1",
               api::rows(input, output, 0, 1, INT64_MAX));
  EXPECT(holds(output, {1}, {9}));
}

}  // namespace

int main() {
  tensors_copy_convert_and_move();
  borrowed_memory_is_written_in_place_unless_const();
  scalars_follow_the_element_type();
  every_tensor_is_checked();
  keywords_and_results_work();
  shape_marks_size_results();
  a_sized_output_may_alias_its_input();
  shape_marks_name_both_arguments_and_change_nothing();
  return testing::failures != 0;
}
