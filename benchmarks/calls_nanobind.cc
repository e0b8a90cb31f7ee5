// Threshold as a bare loop behind nanobind, written as its documentation advises: the types say
// what the loop needs of an array, and nothing is copied to make it so.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

namespace nb = nanobind;

template <class T>
using Array = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

NB_MODULE(calls_nanobind, module) {
  module.def(
      "FloatThreshold_updateOutput",
      [](intptr_t, Array<const float> input, Array<float> output, float threshold, float val,
         bool) {
        const float* x = input.data();
        float* y = output.data();
        for (size_t i = 0, count = input.size(); i < count; ++i)
          y[i] = x[i] <= threshold ? val : x[i];
      },
      nb::arg("state"), nb::arg("input").noconvert(), nb::arg("output").noconvert(),
      nb::arg("threshold"), nb::arg("val"), nb::arg("inplace"));
}
