// Small tools that every file of the runtime uses.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <array>
#include <string>
#include <utility>

#include "python/runtime/abi.h"
#include "th/layout.h"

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
// Records a libTH error, and returns false.
bool fail(THErrorKind kind, const std::string& message);
// Clears the current exception and returns its first line.
std::string take_exception_text();

// A storage that keeps `owner` alive. It takes the reference, even on failure.
THStorage* storage_owned_by(PyObject* owner, const THTensor& tensor);

std::string utf8(PyObject* text);
std::string type_name(PyObject* object);
std::string device_name(int device);
std::string shape_text(const th::Shape& shape);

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

extern PyObject* const small_zero;  // CPython has one object for the integer 0

// A table with `fact(row)` for each element type, for facts that calls look up.
template <typename Fact>
constexpr auto by_dtype(Fact fact) {
  std::array<decltype(fact(th::kDtypes[0])), TH_DTYPE_COUNT> table{};
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) table[dtype] = fact(th::kDtypes[dtype]);
  return table;
}

inline uint64_t bit(int index) { return uint64_t{1} << index; }

// The indices of a mask's set bits, lowest first, for a `for` loop.
struct Bits {
  uint64_t rest;

  Bits begin() const { return *this; }
  Bits end() const { return {0}; }
  int operator*() const { return __builtin_ctzll(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator!=(Bits other) const { return rest != other.rest; }
};

// A tuple of `item(index)` for each index below `count`. An item may be null, with an exception.
template <typename Item>
PyObject* make_tuple(int64_t count, Item item) {
  Ref tuple(PyTuple_New(count));
  for (int64_t i = 0; tuple && i < count; ++i) {
    PyObject* made = item(i);
    if (!made) return nullptr;
    PyTuple_SET_ITEM(tuple.get(), i, made);
  }
  return tuple.release();
}

inline PyObject* integer_tuple(int64_t count, const int64_t* values) {
  return make_tuple(count, [&](int64_t i) { return PyLong_FromLongLong(values[i]); });
}

// From `data` to the lowest element's first byte, and past the highest one's last. The first is
// negative under negative strides.
inline std::pair<int64_t, int64_t> byte_reach(const THTensor& tensor) {
  if (th::numel(tensor) == 0) return {0, 0};
  int64_t low = 0, high = 1;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    const int64_t reach = (tensor.size[axis] - 1) * tensor.stride[axis];
    (reach < 0 ? low : high) += reach;
  }
  const int item = th::element_size(tensor.dtype);
  return {low * item, high * item};
}

}  // namespace thnn::python
