// thnn's own tensors: how they are lent, and made from other arrays.
#pragma once

#include "python/runtime/arrays/loan.h"

namespace thnn::python {

// `tensor` is read and changed only with the GIL held. Calls work on a snapshot.
struct TensorObject {
  PyObject base;
  PyObject* weak_references;
  uint64_t revision;  // counts the changes to `tensor`
  THTensor tensor;
};

inline PyTypeObject* tensor_type;
inline PyTypeObject* tensor_classes[2][TH_DTYPE_COUNT];  // CPU, then CUDA

inline PyTypeObject* tensor_class(int dtype, bool cuda) { return tensor_classes[cuda][dtype]; }

inline bool is_tensor(PyObject* object) {
  return Py_TYPE(object)->tp_base == tensor_type || PyObject_TypeCheck(object, tensor_type);
}

inline TensorObject* as_tensor(PyObject* object) { return reinterpret_cast<TensorObject*>(object); }
inline THTensor& tensor_of(PyObject* object) { return as_tensor(object)->tensor; }

Match lend_tensor(Loan& loan);
// If C code changed the sizes, strides or storage of a lent thnn tensor directly, as an in-place
// transpose does, the object follows.
void commit_view(Loan& loan);

PyObject* empty_tensor(PyTypeObject* type, int dtype, int device);
// A new object with the geometry and flags of `tensor` and a reference to its storage.
PyObject* to_tensor(const THTensor& tensor);
// A resizable copy of any array or nested sequence. A `dtype` of -1 keeps the element type, and
// kSameDevice the device. Booleans that end up as bytes are a mask.
constexpr int kSameDevice = -2;
PyObject* copy_to_tensor(PyObject* data, int dtype, int device);
// The same, as an object of `type` unless that is null.
PyObject* copy_as(PyTypeObject* type, PyObject* data, int dtype, int device, bool keep_mask);
// thnn.from_dlpack.
PyObject* view_as_tensor(PyObject* array);

// False with a libTH error.
bool fill_with_zeros(THTensor* tensor);

}  // namespace thnn::python
