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

inline Match convert_scalar(PyObject* object, Type type, Value* value) {
  if (type == Type::kDouble && PyFloat_CheckExact(object)) {
    value->real = PyFloat_AS_DOUBLE(object);
    return Match::kOk;
  }
  if (type == Type::kBool && PyBool_Check(object)) {
    value->flag = object == Py_True;
    return Match::kOk;
  }
  if (object == small_zero && type >= Type::kPointer && type <= Type::kUInt64 &&
      type != Type::kGenerator && type != Type::kBool) {  // the state and most paddings
    value->integer = 0;
    return Match::kOk;
  }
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
