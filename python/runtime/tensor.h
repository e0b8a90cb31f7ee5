// thnn.Tensor and its subclass for each device and element type.
#ifndef THNN_PYTHON_RUNTIME_TENSOR_H_
#define THNN_PYTHON_RUNTIME_TENSOR_H_

#include "python/runtime/loan.h"

namespace thnn::python {

// `tensor` is read and changed only with the GIL held. Calls work on a snapshot.
struct TensorObject {
  PyObject base;
  PyObject* weak_references;
  uint64_t revision;  // counts the changes to `tensor`
  THTensor tensor;
};

extern PyTypeObject* tensor_type;

bool init_tensor_types(PyObject* module);
PyTypeObject* tensor_class(int dtype, bool cuda);

inline bool is_tensor(PyObject* object) {
  return Py_TYPE(object)->tp_base == tensor_type || PyObject_TypeCheck(object, tensor_type);
}

inline THTensor& tensor_of(PyObject* object) {
  return reinterpret_cast<TensorObject*>(object)->tensor;
}

Match lend_tensor(Loan& loan);
// If C code changed the sizes, strides or storage of a lent thnn tensor directly, as an in-place
// transpose does, the object follows.
void commit_view(Loan& loan);

// A new object with the geometry and flags of `tensor` and a reference to its storage.
PyObject* to_tensor(const THTensor& tensor);
// A resizable copy of any array or nested sequence. A `dtype` of -1 keeps the element type, and
// kSameDevice the device. Booleans that end up as bytes are a mask.
constexpr int kSameDevice = -2;
PyObject* copy_to_tensor(PyObject* data, int dtype, int device);
// thnn.from_dlpack.
PyObject* view_as_tensor(PyObject* array);

// False with a libTH error.
bool fill_with_zeros(THTensor* tensor);
PyObject* integer_tuple(int64_t count, const int64_t* values);

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_TENSOR_H_
