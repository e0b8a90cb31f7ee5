#include "python/runtime/arrays/torch_storage.h"

#include <unordered_map>

namespace thnn::python {
namespace {

// The torch storage behind each shared one. Guarded by the GIL, and never destroyed, since a view
// may die after the statics.
auto& origins = *new std::unordered_map<const THStorage*, PyObject*>;

// The capsule points at the torch storage, and its context is the shared one.
void forget_origin(PyObject* capsule) {
  origins.erase(static_cast<THStorage*>(PyCapsule_GetContext(capsule)));
  --shared_torch_storages;
  Py_DECREF(as_object(PyCapsule_GetPointer(capsule, nullptr)));
}

}  // namespace

const char* torch_storage_start(PyObject* storage) {
  Ref address(call_method(torch_data_ptr, storage));
  const void* start = address ? PyLong_AsVoidPtr(address.get()) : nullptr;
  if (!start) PyErr_Clear();
  return static_cast<const char*>(start);
}

bool torch_storage_holds(PyObject* storage, const THTensor& view) {
  const auto [low, high] = byte_reach(view);
  if (low == high) return true;
  const char* start = torch_storage_start(storage);
  if (!start) return false;
  const Py_ssize_t bytes = PyObject_Size(storage);
  if (bytes < 0) PyErr_Clear();
  const int64_t offset = reinterpret_cast<intptr_t>(view.data) - reinterpret_cast<intptr_t>(start);
  return offset + low >= 0 && offset + high <= bytes;
}

THStorage* share_torch_storage(PyObject* storage, const THTensor& view) {
  PyObject* owner = PyCapsule_New(storage, nullptr, forget_origin);
  if (!owner) {
    fail(TH_MEMORY_ERROR, take_exception_text());
    return nullptr;
  }
  Py_INCREF(storage);
  ++shared_torch_storages;
  THStorage* shared = storage_owned_by(owner, view);
  if (!shared) return nullptr;
  PyCapsule_SetContext(owner, shared);
  origins[shared] = storage;
  return shared;
}

bool check_torch_view(const THTensor& view, const Place& place) {
  const auto origin = origins.find(view.storage);
  if (origin == origins.end() || torch_storage_holds(origin->second, view)) return true;
  refuse(PyExc_ValueError, place,
         "views a torch tensor whose storage has since been resized or freed; view it again, or "
         "keep a copy made with thnn.tensor");
  return false;
}

}  // namespace thnn::python
