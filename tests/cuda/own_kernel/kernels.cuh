#pragma once

#include <cuda_runtime.h>

#include "th/kernel.h"

namespace own {

template <class T>
__global__ void twice_kernel(const T* x, T* y, int64_t count) {
  const int64_t step = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) y[i] = x[i] + x[i];
}

template <class T, class Exec>
void twice(Exec& exec, th::In<T> x, th::Sized<T> y) {
  const T* in = x.data();
  T* out = y.data();
  const auto stream = static_cast<cudaStream_t>(exec.queue().stream());
  twice_kernel<<<128, 256, 0, stream>>>(in, out, x.numel());
  if (const cudaError_t error = cudaGetLastError()) {
    th::fail(TH_RUNTIME_ERROR, {cudaGetErrorString(error)});
  }
}

}  // namespace own
