// The short way to describe the commonest argument. It is apart from numpy.h, whose users need not
// parse NumPy's headers.
#pragma once

#include "python/runtime/arrays/numpy.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/ndarraytypes.h>

namespace thnn::python {

inline PyArray_Descr* native_types[TH_DTYPE_COUNT];  // null until its module is imported
inline constexpr auto kItemShifts =
    by_dtype([](const THDtypeInfo& row) { return __builtin_ctz(row.size); });

inline PyArrayObject* as_array(PyObject* object) {
  return reinterpret_cast<PyArrayObject*>(object);
}

// Describes an exact, aligned ndarray of the wanted type, and takes its elements from `allowance`.
// It gets no lender, so the call must hold nothing that could come to alias it.
inline bool view_plain_numpy(PyObject* object, size_t dtype, THTensor& tensor, int64_t& allowance) {
  PyArrayObject* array = as_array(object);
  if (TH_UNLIKELY(Py_TYPE(object) != ndarray_type || PyArray_DESCR(array) != native_types[dtype] ||
                  PyArray_NDIM(array) > TH_MAX_DIMS)) {
    return false;
  }
  tensor.flags = 0;
  if (TH_UNLIKELY(~PyArray_FLAGS(array) & NPY_ARRAY_BEHAVED)) {
    if (!PyArray_ISALIGNED(array)) return false;  // its strides may be no multiple of the item size
    tensor.flags = TH_READ_ONLY;
  }
  tensor.data = PyArray_DATA(array);
  tensor.storage = nullptr;
  tensor.lender = nullptr;
  tensor.dtype = dtype;
  tensor.device = TH_CPU;
  const npy_intp *sizes = PyArray_DIMS(array), *strides = PyArray_STRIDES(array);
  int64_t count = 1;
  for (int64_t axis = tensor.ndim = PyArray_NDIM(array); axis-- > 0;) {
    count *= tensor.size[axis] = sizes[axis];
    tensor.stride[axis] = strides[axis] >> kItemShifts[dtype];
  }
  return (allowance -= count) > 0;
}

}  // namespace thnn::python
