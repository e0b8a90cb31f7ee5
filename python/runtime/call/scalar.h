// Numbers, flags, addresses and generators, in both directions.
#pragma once

#include "python/runtime/arrays/mismatch.h"

namespace thnn::python {

// Nothing is truncated: a value that the C type cannot hold is kOutOfRange.
Match convert_scalar_slowly(PyObject* object, Type type, Value* value);

// thnn.Generator.
struct GeneratorObject {
  PyObject base;
  THGenerator* state;
};
inline PyTypeObject* generator_type;

inline THGenerator*& state_of(PyObject* generator) {
  return reinterpret_cast<GeneratorObject*>(generator)->state;
}

constexpr bool is_wide_integer(Type type) {
  return type == Type::kInt32 || type == Type::kInt64 || type == Type::kUInt32 ||
         type == Type::kUInt64 || type == Type::kPointer;
}

// Reads an int that is not negative and has a single digit, of at most 30 bits.
inline bool read_small_integer(PyObject* object, Value* value) {
  const auto* integer = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
  if (!PyUnstable_Long_IsCompact(integer)) return false;
  return (value->integer = PyUnstable_Long_CompactValue(integer)) >= 0;
#else
  const size_t digits = Py_SIZE(object);
  value->integer = digits ? integer->ob_digit[0] : 0;
  return digits <= 1;
#endif
}

// Converts the commonest objects with no call, and gives false for the rest.
inline bool read_common_scalar(PyObject* object, Type type, Value* value) {
  if (type == Type::kDouble) {
    if (TH_UNLIKELY(!PyFloat_CheckExact(object))) return false;
    value->real = PyFloat_AS_DOUBLE(object);
    return true;
  }
  if (type == Type::kBool) {
    value->flag = object == Py_True;
    return PyBool_Check(object);
  }
  return is_wide_integer(type) && PyLong_CheckExact(object) && read_small_integer(object, value);
}

inline Match convert_scalar(PyObject* object, Type type, Value* value) {
  if (read_common_scalar(object, type, value)) return Match::kOk;
  return convert_scalar_slowly(object, type, value);
}

// The same for an argument of a function that has no descriptor. False with an exception.
inline bool read_scalar(PyObject* object, Type type, const Place& place, const char* wanted,
                        Value* value) {
  const Match match = convert_scalar(object, type, value);
  return match == Match::kOk || raise_mismatch(match, place, wanted, object);
}

PyObject* scalar_to_python(Type type, Value value);

constexpr const char* kTypeNames[] = {
    "None",  "tensor", "pointer", "Generator", "bool",    "int8",     "int16",   "int32",  "int64",
    "uint8", "uint16", "uint32",  "uint64",    "float16", "bfloat16", "float32", "float64"};
static_assert(std::size(kTypeNames) == static_cast<int>(Type::kDouble) + 1);

// That of any parameter of a kernel.
inline const char* scalar_type_name(Type type) {
  if (type == Type::kIntegers) return "integers";
  if (type == Type::kTensors) return "tensors";
  return type == Type::kString ? "str" : kTypeNames[static_cast<int>(type)];
}
// The same, as error messages put it.
std::string scalar_type_text(Type type);

}  // namespace thnn::python
