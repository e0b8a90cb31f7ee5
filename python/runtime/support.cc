#include "python/runtime/support.h"

#include <cstring>

namespace thnn::python {
namespace {

PyObject* exception_for(THErrorKind kind) {
  switch (kind) {
    case TH_TYPE_ERROR:
      return PyExc_TypeError;
    case TH_VALUE_ERROR:
      return PyExc_ValueError;
    case TH_INDEX_ERROR:
      return PyExc_IndexError;
    case TH_OVERFLOW_ERROR:
      return PyExc_OverflowError;
    case TH_MEMORY_ERROR:
      return PyExc_MemoryError;
    default:
      return PyExc_RuntimeError;
  }
}

void release_owner(void* owner) {
  if (!Py_IsInitialized()) return;  // another library may drop an export after Python has ended
  HoldGil gil;
  Py_DECREF(as_object(owner));
}

}  // namespace

PyObject* const small_zero = PyLong_FromLong(0);

bool fail(THErrorKind kind, const std::string& message) {
  THSetLastError(kind, message.c_str());
  return false;
}

Match refuse(PyObject* type, const Place& place, const std::string& problem) {
  PyErr_Format(type, "%s%s: %s %s", place.prefix, place.function, place.argument, problem.c_str());
  return Match::kRaised;
}

PyObject* raise_th_error() {
  const char* message = THGetLastError();
  PyErr_Format(exception_for(THGetLastErrorKind()), "%s", message ? message : "unknown error");
  THClearLastError();
  return nullptr;
}

std::string take_exception_text() {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  Ref owned[] = {Ref(type), Ref(value), Ref(traceback)};
  std::string text = utf8(Ref(value ? PyObject_Str(value) : nullptr).get());
  return text.substr(0, text.find('\n'));
}

THStorage* storage_owned_by(PyObject* owner, const THTensor& tensor) {
  const auto [low, high] = byte_reach(tensor);
  THStorage* storage = THStorage_wrap(static_cast<char*>(tensor.data) + low, high - low,
                                      tensor.device, release_owner, owner);
  if (!storage) Py_DECREF(owner);
  return storage;
}

std::string utf8(PyObject* text) {
  const char* bytes = text ? PyUnicode_AsUTF8(text) : nullptr;
  if (bytes) return bytes;
  PyErr_Clear();
  return "?";
}

std::string type_name(PyObject* object) {
  if (object == Py_None) return "None";
  PyTypeObject* type = Py_TYPE(object);
  if (std::strchr(type->tp_name, '.') || !(type->tp_flags & Py_TPFLAGS_HEAPTYPE)) {
    return type->tp_name;
  }
  return utf8(Ref(PyObject_GetAttrString(as_object(type), "__module__")).get()) + "." +
         type->tp_name;
}

std::string device_name(int device) {
  return device == TH_CPU ? "cpu" : "cuda:" + std::to_string(device);
}

std::string shape_text(const th::Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return "[" + sizes + "]";
}

PyObject* call_helper(const char* module, const char* function, PyObject* argument) {
  Ref imported(PyImport_ImportModule(module));
  return imported ? PyObject_CallMethod(imported.get(), function, "(O)", argument) : nullptr;
}

}  // namespace thnn::python
