// THNN's generic API, generated from both headers and linked to the host build of the CUDA backend.
#include "tests/cpp/both_backends.h"
#include "tests/cpp/expect.h"

namespace {

namespace nn = thnn::api;
using testing::holds;
using th::api::Tensor;

void runs_on(THDtype dtype, int device) {
  const auto there = [&](const Tensor& tensor) { return tensor.to(dtype, device); };
  Tensor input = there(Tensor::of<float>({1, 2}, {-1, 2})), output(dtype, device);
  nn::Threshold_updateOutput(input, output, 0, 0.5, false);
  EXPECT(holds(output, {1, 2}, {0.5, 2}) && output.device() == device);

  const Tensor weight = there(Tensor::of<float>({2, 2}, {1, 2, 3, 4}));
  nn::Linear_updateOutput(input, output, weight, nullptr, Tensor(dtype, device));
  EXPECT(holds(output, {1, 2}, {3, 5}));

  // The first tensor holds indices, so the second picks the element type.
  Tensor rows = there(Tensor::of<float>({2, 2}, {0, 4, 8, 0}));
  nn::LookupTable_renorm(Tensor::of<int64_t>({1}, {1}).to(TH_LONG, device), rows, 2, 2);
  const std::vector<double> scaled = rows.to_vector<double>();
  EXPECT(scaled[1] == 4 && std::abs(scaled[2] - 2) < 1e-6);
}

void refuses_mixed_tensors() {
  Tensor host = Tensor::full({1}, 1), first = host.to(TH_FLOAT, 0), second = host.to(TH_FLOAT, 1);
  EXPECT_ERROR(TH_TYPE_ERROR,
               "Threshold_updateOutput: output is on cuda:0, but input is on the CPU",
               nn::Threshold_updateOutput(host, first, 0, 0, false));
  EXPECT_ERROR(TH_TYPE_ERROR, "Threshold_updateOutput: output is on cuda:1, but input is on cuda:0",
               nn::Threshold_updateOutput(first, second, 0, 0, false));
  EXPECT_ERROR(TH_TYPE_ERROR, "Threshold_updateOutput: output holds float64, expected float32",
               nn::Threshold_updateOutput(host, Tensor(TH_DOUBLE), 0, 0, false));
  EXPECT_ERROR(
      TH_TYPE_ERROR,
      "Threshold_updateOutput: input holds int32, expected float32, float64, float16 or bfloat16",
      nn::Threshold_updateOutput(host.to(TH_INT), Tensor(TH_INT), 0, 0, false));
}

}  // namespace

int main() {
  for (const THDtype dtype : {TH_HALF, TH_BFLOAT16, TH_FLOAT, TH_DOUBLE}) {
    runs_on(dtype, TH_CPU);
    runs_on(dtype, 1);
  }
  refuses_mixed_tensors();
  return testing::failures != 0;
}
