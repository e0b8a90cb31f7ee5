#include "python/runtime/call/operands.h"

#include <cstring>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/tensor.h"

namespace thnn::python {
namespace {

// An element type that no Type is named after does not compile.
constexpr auto kRealTypes = by_dtype([](const THDtypeInfo& row) {
  int type = 0;
  while (std::string_view(kTypeNames[type]) != row.name) ++type;
  return static_cast<Type>(type);
});

bool is_sparse(PyObject* object) { return sparse_type && PyObject_TypeCheck(object, sparse_type); }

bool is_sequence(PyObject* object) {
  return PyTuple_Check(object) || PyList_Check(object) || PyRange_Check(object);
}

}  // namespace

Type concrete_type(Type type, Column column) {
  if (type == Type::kReal) return kRealTypes[column.dtype];
  if (type != Type::kAccreal) return type;
  const THDtypeInfo& row = th::kDtypes[column.dtype];
  return kRealTypes[column.cuda() && th::is_floating(column.dtype) ? row.math : row.accreal];
}

std::string wanted_text(const Parameter& operand, Column column, Match match) {
  if (match == Match::kWrongType && (operand.flags & kOptional)) {
    return wanted_text(operand, column) + " or None";
  }
  const bool overflows = match == Match::kOutOfRange;
  if (operand.detail && operand.detail->enumeration) return operand.detail->enumeration;
  const Parameter concrete = in_column(operand, column);
  const auto tensor = [&] { return tensor_type_text(concrete.dtype, concrete.flags & kCuda); };
  switch (operand.type) {
    case Type::kTensor:
      return operand.flags & kIndex ? "int32 or " + tensor() : tensor();
    case Type::kString:
      return "str";
    case Type::kTensors:
      return "a list of " + tensor() + "s";
    case Type::kSparse:
      return overflows ? "int64" : "sparse " + tensor();  // only its shape can overflow
    case Type::kStorage:
      return "contiguous, writable 1-D " + tensor();
    case Type::kIntegers:
      return overflows ? "int64" : "a sequence of int64";
    case Type::kReal:
    case Type::kAccreal:
      return scalar_type_text(concrete.type) + (overflows ? "" : " number");
    default:
      return scalar_type_text(operand.type);
  }
}

PyObject* Operands::keep(PyObject* owned) { return kept_.emplace_back(Ref(owned)).get(); }

// A tuple, which no other thread can change under the call.
PyObject* Operands::items_of(PyObject* sequence) {
  return PyTuple_Check(sequence) ? sequence : keep(PySequence_Tuple(sequence));
}

Match Operands::lend_leader(const Parameter& operand, PyObject* object, Loan** loan) {
  culprit = object;
  if (operand.type == Type::kTensors) {
    if (!is_sequence(object)) return Match::kWrongType;
    if (PySequence_Size(object) == 0) return refuse(PyExc_ValueError, place(operand), "is empty");
    culprit = object = keep(PyErr_Occurred() ? nullptr : PySequence_GetItem(object, 0));
  } else if (operand.type == Type::kSparse) {
    if (!is_sparse(object)) return Match::kWrongType;
    object = keep(PyObject_GetAttrString(object, "values"));
  }
  return object ? loans.lend(object, place(operand), loan) : Match::kRaised;
}

Match Operands::lend(const Parameter& operand, PyObject* object, int dtype, bool cuda,
                     THTensor** tensor) {
  culprit = object;
  return lend_as(loans, object, place(operand), dtype, cuda, tensor);
}

Match Operands::convert(const Parameter& operand, Column column, PyObject* object, bool numbers,
                        Value* value) {
  culprit = object;
  switch (object == Py_None ? Type::kVoid : operand.type) {  // None is no list, of any kind
    case Type::kTensors:
      return convert_tensors(operand, column, object, value);
    case Type::kString:
      return convert_string(operand, object, value);
    case Type::kSparse:
      return convert_sparse(operand, column, object, value);
    case Type::kStorage:
      return convert_storage(operand, column, object, value);
    case Type::kIntegers: {
      if (!is_sequence(object)) return Match::kWrongType;
      PyObject* items = items_of(object);
      if (!items) return Match::kRaised;
      return convert_integers(PySequence_Fast_ITEMS(items), PyTuple_GET_SIZE(items), value);
    }
    case Type::kReal:
    case Type::kAccreal:
      if (numbers && is_array(object)) {
        return convert_number(operand, concrete_type(operand.type, column), object, value);
      }
      [[fallthrough]];
    default:
      return convert_argument(loans, "", function_, in_column(operand, column), object, value);
  }
}

Match Operands::convert_integers(PyObject* const* items, Py_ssize_t count, Value* value) {
  auto* list = allocate<THLongStorage>();
  *list = {allocate<int64_t>(count), count};
  for (Py_ssize_t i = 0; i < count; ++i) {
    Value item;
    const Match match = convert_scalar(culprit = items[i], Type::kInt64, &item);
    if (match != Match::kOk) return match;
    list->data[i] = item.integer;
  }
  value->pointer = list;
  return Match::kOk;
}

// The bytes belong to the str, which the caller holds.
Match Operands::convert_string(const Parameter& operand, PyObject* object, Value* value) {
  if (!PyUnicode_Check(object)) return Match::kWrongType;
  Py_ssize_t size;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (!text)
    return refuse(PyExc_ValueError, place(operand), "has no UTF-8 form: " + take_exception_text());
  if (std::memchr(text, 0, size))
    return refuse(PyExc_ValueError, place(operand), "has a NUL character");
  value->pointer = const_cast<char*>(text);
  return Match::kOk;
}

Match Operands::convert_number(const Parameter& operand, Type type, PyObject* object,
                               Value* value) {
  Loan* loan;
  const Match match = loans.lend(object, place(operand), &loan);
  if (match != Match::kOk || loan->tensor.ndim != 0) {
    return match == Match::kOk ? Match::kWrongType : match;
  }
  const bool integral = !th::is_floating(loan->tensor.dtype);
  Value element;
  THTensor target = th::row_major(&element, integral ? TH_LONG : TH_DOUBLE, TH_CPU, {});
  THClearLastError();
  if (!run_lent(loans, false, false, [&] { THTensor_copy(&target, &loan->tensor); })) {
    return Match::kRaised;
  }
  PyObject* number = keep(scalar_to_python(integral ? Type::kInt64 : Type::kDouble, element));
  if (!number) return Match::kRaised;
  const Match converted = convert_scalar(number, type, value);
  if (converted == Match::kOutOfRange) culprit = number;
  return converted;
}

Match Operands::convert_tensors(const Parameter& operand, Column column, PyObject* object,
                                Value* value) {
  if (!is_sequence(object)) return Match::kWrongType;
  PyObject* items = items_of(object);
  if (!items) return Match::kRaised;
  auto* list = allocate<THTensorList>();
  *list = {allocate<THTensor*>(PyTuple_GET_SIZE(items)), PyTuple_GET_SIZE(items)};
  for (int64_t i = 0; i < list->size; ++i) {
    const Match match =
        lend(operand, PyTuple_GET_ITEM(items, i), column.dtype, column.cuda(), &list->data[i]);
    if (match != Match::kOk) return match;
  }
  value->pointer = list;
  return Match::kOk;
}

Match Operands::convert_sparse(const Parameter& operand, Column column, PyObject* object,
                               Value* value) {
  if (!is_sparse(object)) return Match::kWrongType;
  PyObject* indices = keep(PyObject_GetAttrString(object, "indices"));
  PyObject* values = indices ? keep(PyObject_GetAttrString(object, "values")) : nullptr;
  PyObject* shape = values ? keep(PyObject_GetAttrString(object, "shape")) : nullptr;
  if (!shape) return Match::kRaised;
  auto* sparse = allocate<THSTensor>();
  Value size;
  Match match = lend(operand, values, column.dtype, column.cuda(), &sparse->values);
  if (match == Match::kOk) match = lend(operand, indices, TH_LONG, column.cuda(), &sparse->indices);
  if (match == Match::kOk) {
    match = convert({operand.name, Type::kIntegers, 0, 0}, column, shape, false, &size);
  }
  if (match != Match::kOk) return match;
  sparse->size = *static_cast<THLongStorage*>(size.pointer);
  value->pointer = sparse;
  return Match::kOk;
}

// Python has no storage class: a flat tensor stands for the storage that it spans.
Match Operands::convert_storage(const Parameter& operand, Column column, PyObject* object,
                                Value* value) {
  THTensor* tensor;
  const Match match = lend(operand, object, column.dtype, column.cuda(), &tensor);
  if (match != Match::kOk) return match;
  if (tensor->ndim != 1 || !THTensor_isContiguous(tensor) || (tensor->flags & TH_READ_ONLY)) {
    return Match::kWrongType;
  }
  PyObject* view = view_as_tensor(object);
  if (!view) return Match::kRaised;
  value->pointer = storages_.emplace_back(storage_owned_by(view, tensor_of(view)));
  if (value->pointer) return Match::kOk;
  raise_th_error();
  return Match::kRaised;
}

}  // namespace thnn::python
