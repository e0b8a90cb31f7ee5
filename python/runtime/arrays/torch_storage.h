// torch frees or moves a storage's memory at will, under every view of it, and exports tensors
// that have none. So a view is held against its storage before it is used.
#pragma once

#include "python/runtime/support.h"

namespace thnn::python {

// Calls a method that takes no arguments, straight to its C function if it has one.
inline PyObject* call_method(PyObject* method, PyObject* self) {
  const auto* built_in = reinterpret_cast<PyMethodDescrObject*>(method);
  const bool direct = Py_IS_TYPE(method, &PyMethodDescr_Type) &&
                      built_in->d_method->ml_flags == METH_NOARGS &&
                      PyObject_TypeCheck(self, PyDescr_TYPE(method));
  return direct ? built_in->d_method->ml_meth(self, nullptr) : PyObject_CallOneArg(method, self);
}

inline PyObject* torch_data_ptr;  // the method of storages, from the first torch tensor on

// Where the memory of a torch.UntypedStorage starts; null if it has none.
const char* torch_storage_start(PyObject* storage);
// Whether every element of `view` lies in that memory. Neither raises, or runs Python code.
bool torch_storage_holds(PyObject* storage, const THTensor& view);

// Like storage_owned_by, for a thnn tensor that outlives the call. It takes no reference.
THStorage* share_torch_storage(PyObject* storage, const THTensor& view);
// How many of those exist.
inline int64_t shared_torch_storages;
// False, with an exception, if `view` has such a storage and torch has taken the memory away.
bool check_torch_view(const THTensor& view, const Place& place);

}  // namespace thnn::python
