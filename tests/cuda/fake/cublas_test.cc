// How products use cuBLAS. This program stands in for that library, and for the memory pool.
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include "tests/cpp/expect.h"
#include "th/error.h"
#include "thcunn/driver.h"

namespace {

using thc::Stream;

struct Handle {
  int device;
  int math_mode = 0;
  Stream stream = nullptr;
  void* workspace = nullptr;
};

Handle handles[4];
int handle_count = 0, product_count = 0, current_device = 0, next_status = 0;
Stream expected_stream;
std::map<void*, Stream> allocations;

bool multiply_on(uintptr_t stream) {
  expected_stream = reinterpret_cast<Stream>(stream);
  return th::guarded(nullptr, [] {
    thc::driver::gemm({TH_HALF, 1, 1, 1, 1, 1, 0, {}, {}, {}}, expected_stream);
    return true;
  });
}

}  // namespace

int thc::driver::bound_device() { return current_device; }

void* thc::driver::allocate(int64_t, Stream stream) {
  return allocations.emplace(std::malloc(1), stream).first->first;
}

void thc::driver::free(void* memory, Stream stream) noexcept {
  EXPECT(allocations.extract(memory).mapped() == stream);
  std::free(memory);
}

TH_API int cublasCreate_v2(Handle** handle) {
  *handle = &(handles[handle_count++] = {current_device});
  return 0;
}

TH_API int cublasSetMathMode(Handle* handle, int mode) {
  handle->math_mode = mode;
  return 0;
}

TH_API int cublasSetStream_v2(Handle* handle, Stream stream) {
  handle->stream = stream;
  handle->workspace = nullptr;  // cuBLAS goes back to its own
  return 0;
}

TH_API int cublasSetWorkspace_v2(Handle* handle, void* workspace, size_t) {
  handle->workspace = workspace;
  return 0;
}

// The other arguments are left unread.
TH_API int cublasGemmStridedBatchedEx(Handle* handle) {
  constexpr int kNoReducedPrecisionSums = 16;
  EXPECT(handle->device == current_device && handle->stream == expected_stream);
  EXPECT(handle->math_mode == kNoReducedPrecisionSums);
  EXPECT(allocations.count(handle->workspace) && allocations[handle->workspace] == expected_stream);
  ++product_count;
  return next_status;
}

TH_API const char* cublasGetStatusString(int) { return "no room"; }

int main() {
  unsetenv("THNN_CUBLAS");
  thc::driver::set_blas_library("libabsent.so");
  EXPECT(!multiply_on(100) &&
         std::string(THGetLastError()).find("install nvidia-cublas") != std::string::npos);

  thc::driver::set_blas_library("");  // this program
  EXPECT(multiply_on(100) && multiply_on(200) && handle_count == 1);
  current_device = 1;
  EXPECT(multiply_on(100) && handle_count == 2);

  next_status = 3;  // CUBLAS_STATUS_ALLOC_FAILED
  EXPECT(!multiply_on(100) && THGetLastErrorKind() == TH_MEMORY_ERROR);
  EXPECT(product_count == 4 && handle_count == 2 && allocations.empty());
  return testing::failures;
}
