// Passes without a GPU: it shows that the kernel compiles and links, and has no CPU twin.
#include "tests/cpp/expect.h"
#include "tests/cuda/own_kernel/own_cc.h"

int main() {
  const auto x = th::api::Tensor::of<float>({1}, {1});
  EXPECT_ERROR(TH_RUNTIME_ERROR, "twice: x is on the CPU, but this build has no CPU kernel for it",
               own::api::twice(x, th::api::Tensor()));
  return testing::failures;
}
