// Small tools that every file of the runtime uses.
#ifndef THNN_PYTHON_RUNTIME_SUPPORT_H_
#define THNN_PYTHON_RUNTIME_SUPPORT_H_

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <string>
#include <utility>

#include "python/runtime/abi.h"
#include "th/TH.h"

namespace thnn::python {

// An owned reference.
class Ref {
 public:
  Ref() = default;
  explicit Ref(PyObject* owned) : object_(owned) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_ = nullptr;
};

// Holds the GIL, whether or not the thread had it.
class HoldGil {
 public:
  HoldGil() : state_(PyGILState_Ensure()) {}
  HoldGil(const HoldGil&) = delete;
  ~HoldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// The outcome of a conversion. Only kRaised sets an exception, so that dispatch can move on
// cheaply.
enum class Match { kOk, kWrongType, kOutOfRange, kRaised };

// Names an argument in error messages.
struct Place {
  const char* prefix;  // such as the column
  const char* function;
  const char* argument;
};

// Raises `type` with "function: argument <problem>".
Match refuse(PyObject* type, const Place& place, const std::string& problem);
// Raises the thread's libTH error as the exception of its kind, and returns null.
PyObject* raise_th_error();
// Clears the current exception and returns its first line.
std::string take_exception_text();

// A storage that keeps `owner` alive. It takes the reference, even on failure.
THStorage* storage_owned_by(PyObject* owner, const THTensor& tensor);

std::string utf8(PyObject* text);
std::string type_name(PyObject* object);
std::string device_name(int device);
std::string shape_text(int ndim, const int64_t* size);

// Calls a function of a Python module, which is imported on first use.
PyObject* call_helper(const char* module, const char* function, PyObject* argument);

template <typename Function>
void* slot(Function function) {
  return reinterpret_cast<void*>(function);
}

template <typename Function>
PyCFunction method(Function function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

inline PyObject* as_object(void* object) { return static_cast<PyObject*>(object); }

inline int64_t count_elements(const THTensor& tensor) {
  uint64_t count = 1;  // unsigned, because an empty shape may overflow before its zero
  for (int axis = 0; axis < tensor.ndim; ++axis) count *= tensor.size[axis];
  return static_cast<int64_t>(count);
}

// From `data` to the lowest element's first byte, and past the highest one's last. The first is
// negative under negative strides.
inline std::pair<int64_t, int64_t> byte_reach(const THTensor& tensor) {
  if (count_elements(tensor) == 0) return {0, 0};
  int64_t low = 0, high = 1;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    const int64_t reach = (tensor.size[axis] - 1) * tensor.stride[axis];
    (reach < 0 ? low : high) += reach;
  }
  const int item = THDtype_size(static_cast<THDtype>(tensor.dtype));
  return {low * item, high * item};
}

inline bool same_view(const THTensor& a, const THTensor& b) {
  if (a.data != b.data || a.dtype != b.dtype || a.ndim != b.ndim) return false;
  for (int axis = 0; axis < a.ndim; ++axis) {
    if (a.size[axis] != b.size[axis] || a.stride[axis] != b.stride[axis]) return false;
  }
  return true;
}

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_SUPPORT_H_
