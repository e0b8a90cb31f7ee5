#include "python/runtime/call/scalar.h"

#include <cmath>
#include <limits>

#include "python/runtime/arrays/numpy.h"

namespace thnn::python {
namespace {

static_assert(sizeof(void*) == sizeof(int64_t), "an address shares its bits with Value::integer");

Match out_of_range_or_raised() {
  if (!PyErr_ExceptionMatches(PyExc_OverflowError)) return Match::kRaised;
  PyErr_Clear();
  return Match::kOutOfRange;
}

bool is_integer(PyObject* object) {
  if (PyLong_Check(object)) return !PyBool_Check(object);
  return classify_numpy_scalar(object) == NumpyScalar::kInteger;
}

template <typename Integer>
Match convert_integer(PyObject* object, Value* value) {
  if (!PyLong_CheckExact(object) && !is_integer(object)) return Match::kWrongType;
  int overflow;
  const long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (number == -1 && PyErr_Occurred()) return Match::kRaised;
  value->integer = number;
  using Limits = std::numeric_limits<Integer>;
  return overflow || number < Limits::min() || number > Limits::max() ? Match::kOutOfRange
                                                                      : Match::kOk;
}

Match convert_unsigned(PyObject* object, Value* value) {
  if (!PyLong_CheckExact(object) && !is_integer(object)) return Match::kWrongType;
  Ref number(PyLong_CheckExact(object) ? Py_NewRef(object) : PyNumber_Index(object));
  if (!number) return Match::kRaised;
  value->integer = static_cast<int64_t>(PyLong_AsUnsignedLongLong(number.get()));
  return value->integer == -1 && PyErr_Occurred() ? out_of_range_or_raised() : Match::kOk;
}

double real_of(Type type, Value value) {
  if (type == Type::kHalf) return th::Half(value.half);
  return type == Type::kBFloat16 ? double{th::BFloat16(value.bfloat16)} : value.real;
}

Match convert_real(PyObject* object, Type type, Value* value) {
  if (!PyLong_CheckExact(object) && !PyFloat_Check(object) && !is_integer(object) &&
      classify_numpy_scalar(object) != NumpyScalar::kFloating) {
    return Match::kWrongType;
  }
  const double number = PyLong_Check(object) ? PyLong_AsDouble(object) : PyFloat_AsDouble(object);
  if (number == -1 && PyErr_Occurred()) return out_of_range_or_raised();
  if (type == Type::kHalf) {
    value->half = {th::Half(number).bits};
  } else if (type == Type::kBFloat16) {
    value->bfloat16 = {th::BFloat16(number).bits};
  } else {
    value->real = number;
  }
  const double rounded = type == Type::kFloat ? static_cast<float>(number) : real_of(type, *value);
  return std::isinf(rounded) && std::isfinite(number) ? Match::kOutOfRange : Match::kOk;
}

}  // namespace

Match convert_scalar_slowly(PyObject* object, Type type, Value* value) {
  switch (type) {
    case Type::kBool:
      if (!PyBool_Check(object) && classify_numpy_scalar(object) != NumpyScalar::kBool) break;
      value->flag = PyObject_IsTrue(object) > 0;
      return Match::kOk;
    case Type::kInt8:
      return convert_integer<int8_t>(object, value);
    case Type::kInt16:
      return convert_integer<int16_t>(object, value);
    case Type::kInt32:
      return convert_integer<int32_t>(object, value);
    case Type::kInt64:
      return convert_integer<int64_t>(object, value);
    case Type::kUInt8:
      return convert_integer<uint8_t>(object, value);
    case Type::kUInt16:
      return convert_integer<uint16_t>(object, value);
    case Type::kUInt32:
      return convert_integer<uint32_t>(object, value);
    case Type::kUInt64:
    case Type::kPointer:
      return convert_unsigned(object, value);
    case Type::kHalf:
    case Type::kBFloat16:
    case Type::kFloat:
    case Type::kDouble:
      return convert_real(object, type, value);
    case Type::kGenerator:
      if (object != Py_None && !Py_IS_TYPE(object, generator_type)) break;
      value->generator = object == Py_None ? THGenerator_default() : state_of(object);
      return Match::kOk;
    default:
      break;
  }
  return Match::kWrongType;
}

PyObject* scalar_to_python(Type type, Value value) {
  switch (type) {
    case Type::kVoid:
      Py_RETURN_NONE;
    case Type::kBool:
      return PyBool_FromLong(value.flag);
    case Type::kPointer:
    case Type::kUInt64:
      return PyLong_FromUnsignedLongLong(static_cast<uint64_t>(value.integer));
    case Type::kHalf:
    case Type::kBFloat16:
    case Type::kFloat:
    case Type::kDouble:
      return PyFloat_FromDouble(real_of(type, value));
    default:
      return PyLong_FromLongLong(value.integer);
  }
}

std::string scalar_type_text(Type type) {
  return type == Type::kPointer ? "int" : scalar_type_name(type);
}

}  // namespace thnn::python
