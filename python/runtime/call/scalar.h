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

PyObject* scalar_to_python(Type type, Value value);
// Such as "int32".
const char* scalar_type_name(Type type);
// The same, as error messages put it.
std::string scalar_type_text(Type type);

}  // namespace thnn::python
