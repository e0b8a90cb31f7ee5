// NumPy arrays and scalars, through NumPy's C API.
#pragma once

#include "python/runtime/arrays/loan.h"

namespace thnn::python {

inline PyTypeObject* ndarray_type;

bool init_numpy();

Match lend_numpy(Loan& loan);
// Lends a boolean array itself, where a copy with nothing but 0 and 1 stood in for it.
void drop_numpy_copy(Loan& loan);
// A view that keeps the tensor's storage alive.
PyObject* to_numpy(const THTensor& tensor);
// An array that can be lent, with the values of an array, a nested sequence or a number. Unless
// `dtype` is -1, casting it to that type gives what the rule for casts asks of `data`.
PyObject* lendable_numpy(PyObject* data, int dtype, const Place& place);
PyObject* numpy_dtype(int dtype);

enum class NumpyScalar { kNone, kBool, kInteger, kFloating };
NumpyScalar classify_numpy_scalar(PyObject* object);

}  // namespace thnn::python
