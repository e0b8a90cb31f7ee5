#include "tests/cpp/expect.h"
#include "tests/parameters/par_cc.h"

using testing::holds;
using th::api::Tensor;
namespace api = par::api;

void test_column(THDtype dtype) {
  const Tensor x = Tensor::of<float>({3}, {1, 3, 2}).to(dtype);
  Tensor y(dtype), copy(TH_LONG);

  api::affine(x, y);
  EXPECT(y.dtype() == dtype && holds(y, {3}, {-15.75, -15.25, -15.5}));
  // 257 is no bfloat16, and 2049 no float16.
  api::affine(x, y, 1, dtype == TH_BFLOAT16 ? 256 : 2048, false);
  EXPECT(y.to_vector<double>()[0] == (dtype == TH_BFLOAT16 ? 256 : dtype == TH_HALF ? 2048 : 2049));
  api::fold(x, y);
  EXPECT(holds(y, {3}, {1, 3, 3}));
  api::fold(x, y, api::Sum);
  EXPECT(holds(y, {3}, {1, 4, 6}));
  EXPECT(api::bytes(x) == api::bytes(x,
                                     "a\"\\*/\né?"
                                     "?/ */ é"));
  api::pick(x, {2, 0}, y);
  EXPECT(holds(y, {2}, {2, 1}));
  api::pick(x, std::vector<int>{1}, y);
  EXPECT(holds(y, {1}, {3}));
  api::stack({x, x}, y);
  EXPECT(holds(y, {2, 3}, {1, 3, 2, 1, 3, 2}));
  std::vector<Tensor> items;
  items.push_back(x.clone());
  EXPECT(api::count(x) == 3 && api::count(x, items, {1, 2}) == 8);
  api::gather(x, Tensor::of<int32_t>({1}, {1}), y, copy);
  EXPECT(holds(y, {1}, {3}) && holds(copy, {1}, {1}));
}

int main() {
  for (const THDtype dtype : {TH_FLOAT, TH_HALF, TH_BFLOAT16}) test_column(dtype);

  const Tensor x = Tensor::of<float>({2}, {1, 2});
  Tensor y;
  EXPECT(api::twice(x, y, nullptr) == 2 && holds(y, {2}, {4, 2}));
  EXPECT(api::abs(-3) == 3);
  EXPECT_ERROR(TH_TYPE_ERROR, "stack: xs[1] holds float16, expected float32",
               api::stack({x, x.to(TH_HALF)}, y));
  EXPECT_ERROR(TH_TYPE_ERROR, "gather: indices holds float32, expected int32 or int64",
               api::gather(x, x, y, Tensor(TH_LONG)));
  return testing::failures;
}
