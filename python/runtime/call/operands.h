// Converts arguments to the types that their parameters have in a column.
#pragma once

#include <memory_resource>
#include <optional>
#include <vector>

#include "python/runtime/call/columns.h"
#include "python/runtime/call/scalar.h"
#include "python/runtime/overload_abi.h"

namespace thnn::python {

// Replaces `real` and `accreal` by the column's types.
Type concrete_type(Type type, Column column);
// Such as "float32 tensor". After a failed `match`, it is what the argument should have been.
std::string wanted_text(const Parameter& operand, Column column, Match match = Match::kOk);

// The operand as a kernel's descriptor would have it: with the column's types and kind of device.
inline Parameter in_column(Parameter operand, Column column) {
  operand.type = concrete_type(operand.type, column);
  if (operand.flags & kGeneric) operand.dtype = column.dtype;
  if (operand.flags & kColumnDevice) {
    operand.flags = column.cuda() ? operand.flags | kCuda : operand.flags & ~kCuda;
  }
  return operand;
}

// Lends a tensor that must be of this element type and kind of device.
inline Match lend_as(Loans& loans, PyObject* object, const Place& place, int dtype, bool cuda,
                     THTensor** tensor) {
  Loan* loan;
  const Match match = loans.lend(object, place, &loan);
  if (match != Match::kOk) return match;
  *tensor = &loan->tensor;
  const bool fits = loan->tensor.dtype == dtype && (loan->tensor.device != TH_CPU) == cuda;
  return fits ? Match::kOk : Match::kWrongType;
}

inline bool is_narrow_index(const Parameter& parameter, const THTensor& tensor) {
  return (parameter.flags & kIndex) && tensor.dtype == TH_INT &&
         (tensor.device != TH_CPU) == bool(parameter.flags & kCuda);
}

// Converts what kernels and overloads both take: None, a scalar or a tensor. `prefix` and
// `function` are those of its Place.
[[gnu::always_inline]] inline Match convert_argument(Loans& loans, const char* prefix,
                                                     const char* function,
                                                     const Parameter& parameter, PyObject* object,
                                                     Value* value) {
  if (object == Py_None && (parameter.flags & kOptional)) {
    value->pointer = nullptr;
    return Match::kOk;
  }
  if (parameter.type != Type::kTensor) return convert_scalar(object, parameter.type, value);
  value->tensor = nullptr;
  const Match match = lend_as(loans, object, {prefix, function, parameter.name}, parameter.dtype,
                              parameter.flags & kCuda, &value->tensor);
  if (match != Match::kWrongType || !value->tensor) return match;
  return is_narrow_index(parameter, *value->tensor) ? Match::kOk : match;
}

// None, the one result, or a tuple of several.
template <typename Item>
PyObject* pack_results(int count, Item item) {
  return count == 1 ? item(0) : count == 0 ? Py_NewRef(Py_None) : make_tuple(count, item);
}

// The class whose `indices`, `values` and `shape` make a THSTensor.
inline PyTypeObject* sparse_type;

// The operands of a call. It owns whatever they point at, until the call ends.
class Operands {
 public:
  explicit Operands(const char* function) : function_(function) {}
  Operands(const Operands&) = delete;
  ~Operands() {
    for (THStorage* storage : storages_) THStorage_release(storage);
  }

  Place place(const Parameter& operand) const { return {"", function_, operand.name}; }

  // Lends the tensor of `object` that has the column's element type.
  Match lend_leader(const Parameter& operand, PyObject* object, Loan** loan);
  // With `numbers`, a 0-dim array counts as a `real` or an `accreal`.
  Match convert(const Parameter& operand, Column column, PyObject* object, bool numbers,
                Value* value);
  Match convert_integers(PyObject* const* items, Py_ssize_t count, Value* value);

  // The part of the last failed argument that did not convert, such as an item of a list.
  PyObject* culprit = nullptr;
  Loans loans;

 private:
  template <typename T>
  T* allocate(size_t count = 1) {
    if (!arena_) arena_.emplace(buffer_, sizeof buffer_, std::pmr::new_delete_resource());
    return static_cast<T*>(arena_->allocate(count * sizeof(T), alignof(T)));
  }
  PyObject* keep(PyObject* owned);
  PyObject* items_of(PyObject* sequence);
  Match lend(const Parameter& operand, PyObject* object, int dtype, bool cuda, THTensor** tensor);
  Match convert_string(const Parameter& operand, PyObject* object, Value* value);
  Match convert_number(const Parameter& operand, Type type, PyObject* object, Value* value);
  Match convert_tensors(const Parameter& operand, Column column, PyObject* object, Value* value);
  Match convert_sparse(const Parameter& operand, Column column, PyObject* object, Value* value);
  Match convert_storage(const Parameter& operand, Column column, PyObject* object, Value* value);

  const char* function_;
  std::vector<Ref> kept_;
  std::vector<THStorage*> storages_;
  alignas(std::max_align_t) char buffer_[512];
  std::optional<std::pmr::monotonic_buffer_resource> arena_;  // few calls need it
};

}  // namespace thnn::python
