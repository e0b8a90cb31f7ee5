// The same kernels behind nanobind, written as its documentation advises: no implicit copies.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>

#include "thnn/THNN_api.h"

namespace nb = nanobind;

namespace {

using Input = nb::ndarray<const float, nb::device::cpu>;
using Output = nb::ndarray<float, nb::device::cpu>;

template <class Array>
THTensor lend(const Array& array) {
  THTensor tensor;
  tensor.data = const_cast<float*>(array.data());
  tensor.storage = nullptr;
  tensor.lender = nullptr;
  tensor.dtype = TH_FLOAT;
  tensor.device = TH_CPU;
  tensor.flags = 0;
  tensor.ndim = static_cast<int>(array.ndim());
  if (tensor.ndim > TH_MAX_DIMS) throw std::invalid_argument("too many dimensions");
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    tensor.size[axis] = array.shape(axis);
    tensor.stride[axis] = array.stride(axis);
  }
  return tensor;
}

void check() {
  if (const char* error = THGetLastError()) throw std::runtime_error(error);
}

}  // namespace

NB_MODULE(calls_nanobind, module) {
  module.def(
      "FloatThreshold_updateOutput",
      [](intptr_t, Input input, Output output, double threshold, double val, bool inplace) {
        THTensor x = lend(input), y = lend(output);
        THNN_FloatThreshold_updateOutput(nullptr, &x, &y, threshold, val, inplace);
        check();
      },
      nb::arg("state"), nb::arg("input").noconvert(), nb::arg("output").noconvert(),
      nb::arg("threshold"), nb::arg("val"), nb::arg("inplace"));
}
