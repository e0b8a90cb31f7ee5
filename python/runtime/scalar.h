// Numbers, flags, addresses and generators, in both directions.
#ifndef THNN_PYTHON_RUNTIME_SCALAR_H_
#define THNN_PYTHON_RUNTIME_SCALAR_H_

#include "python/runtime/support.h"

namespace thnn::python {

// Nothing is truncated: a value that the C type cannot hold is kOutOfRange.
Match convert_scalar_slowly(PyObject* object, Type type, Value* value);

extern PyObject* const small_zero;  // CPython has one object for the integer 0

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

// Raises the TypeError or OverflowError for a conversion that failed, and returns null.
PyObject* raise_mismatch(Match match, const Place& place, const std::string& wanted,
                         PyObject* given, const std::string& postscript = "");

// How error messages put things.
std::string scalar_type_text(Type type);
std::string tensor_type_text(int dtype, bool cuda);
// `dtypes` has a bit for each element type that would do.
std::string tensor_types_text(unsigned dtypes, bool cuda);
// Empty for a number with too many digits to print.
std::string number_text(PyObject* number);
std::string overflow_text(const std::string& number, const std::string& wanted);

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_SCALAR_H_
