// Calls the chosen overload and builds its result.
#include <cstdlib>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/tensor.h"
#include "python/runtime/call/dispatch.h"

namespace thnn::python {
namespace {

// Frees what the C call returned, whether or not the call succeeded.
class ResultOwner {
 public:
  ResultOwner(Type type, const Value& result, Loans& loans)
      : type_(type), result_(result), loans_(loans) {}
  ResultOwner(const ResultOwner&) = delete;

  ~ResultOwner() {
    if (!result_.pointer) return;
    switch (type_) {
      case Type::kTensor:
      case Type::kMask:
        if (!loans_.holds(result_.tensor)) THTensor_free(result_.tensor);
        break;
      case Type::kStorage:
        THStorage_release(static_cast<THStorage*>(result_.pointer));
        break;
      case Type::kIntegers:
        std::free(static_cast<THLongStorage*>(result_.pointer)->data);
        std::free(result_.pointer);
        break;
      case Type::kObject:
        Py_DECREF(as_object(result_.pointer));
        break;
      default:
        break;
    }
  }

 private:
  Type type_;
  const Value& result_;
  Loans& loans_;
};

THTensor flat_view(THStorage* storage, Column column) {
  const int64_t count = THStorage_bytes(storage) / th::element_size(column.dtype);
  THTensor view = th::row_major(THStorage_data(storage), column.dtype, column.device, {count});
  view.storage = storage;
  return view;
}

}  // namespace

PyObject* Dispatch::invoke(const Overload& overload) {
  const Option& chosen = option(overload);
  const bool kept_masks = column_.dtype == TH_BYTE && is_given_masks(overload, th::is_mask);
  if (!prepare(overload)) return nullptr;
  Loans& loans = operands_.loans;
  call_.given = binding_.given;
  call_.result.pointer = nullptr;
  const ResultOwner owner(chosen.result, call_.result, loans);
  const Thunk call = thunk(overload, column_);
  // With no input to go by, the work may be of any size.
  const bool release = !chosen.with_gil && (!leader_ || loans.is_large());
  THClearLastError();  // unlike a kernel, hand-written code need not do so
  if (!run_lent(loans, release, chosen.auto_gpu, [&] { call(call_); })) return nullptr;
  if (chosen.with_gil && PyErr_Occurred()) return nullptr;
  for (const int index : Bits{overload.written & binding_.given}) {
    THTensor* tensor = call_.values[index].tensor;
    if (!tensor) continue;
    commit_view(Loan::of(tensor));
    if (tensor->dtype != TH_BYTE) continue;
    const bool declared = overload.parameters[index].flags & kBoolean;
    if (!note_written(Loan::of(tensor), declared || kept_masks)) return nullptr;
    if (declared && (overload.fresh & bit(index))) tensor->flags |= kFreshMask;
  }
  const bool returns_mask =
      chosen.result == Type::kMask || (kept_masks && chosen.result == Type::kTensor);
  if (THTensor* tensor = returns_mask ? call_.result.tensor : nullptr) {
    if (!loans.holds(tensor) && !note_mask(*tensor)) return nullptr;
  }
  if (!loans.settle()) return nullptr;
  return chosen.returned_count > 0 ? returned_operands(overload) : own_result(overload);
}

bool Dispatch::is_given_masks(const Overload& overload, bool (*is_mask)(const THTensor&)) const {
  const uint64_t inputs = binding_.given & ~overload.outputs;
  return keeps_masks(overload.parameters, call_.values, inputs, is_mask);
}

// Makes the fresh results, and checks what converting each tensor alone could not.
bool Dispatch::prepare(const Overload& overload) {
  for (const int index : Bits{overload.written & binding_.given}) {
    THTensor* tensor = call_.values[index].tensor;
    if (!tensor) continue;
    Place place = operands_.place(overload.parameters[index]);
    if (overload.outputs & bit(index)) place.argument = "out";
    if (!operands_.loans.mark_written(Loan::of(tensor), place)) return false;
    if (takes_only_masks(*tensor)) {
      if (!(overload.parameters[index].flags & kBoolean) &&
          !is_given_masks(overload, exports_as_bool)) {
        refuse(
            PyExc_ValueError, place,
            "holds booleans, so it is read-only unless the result is a mask; pass a uint8 array");
        return false;
      }
      open_for_mask(Loan::of(tensor));
    }
    if (tensor->flags & TH_READ_ONLY) {
      refuse(PyExc_ValueError, place, "is read-only, but the call writes to it");
      return false;
    }
  }
  for (const int index : Bits{column_.cuda() ? binding_.given : 0}) {
    const Parameter& operand = overload.parameters[index];
    if (operand.type != Type::kTensor || !(operand.flags & kColumnDevice)) continue;
    const THTensor* tensor = call_.values[index].tensor;
    if (!tensor || tensor->device == column_.device) continue;
    refuse(
        PyExc_TypeError, operands_.place(operand),
        "is on " + device_name(tensor->device) + ", but " +
            (leader_ && !binding_.device ? overload.parameters[overload.leader].name : "the call") +
            " is on " + device_name(column_.device));
    return false;
  }
  for (const int index : Bits{overload.fresh}) {
    const Parameter& operand = overload.parameters[index];
    const int device = operand.flags & kCuda && !column_.cuda() ? 0 : column_.device;
    const int dtype = operand.flags & kGeneric ? column_.dtype : operand.dtype;
    call_.values[index].tensor = &operands_.loans.fresh(dtype, device, leader_).tensor;
  }
  binding_.given |= overload.fresh;
  return true;
}

PyObject* Dispatch::own_result(const Overload& overload) {
  const Type type = option(overload).result;
  const Value result = call_.result;
  if (type < Type::kIntegers && type != Type::kTensor) {
    return scalar_to_python(concrete_type(type, column_), result);
  }
  if (!result.pointer) Py_RETURN_NONE;
  switch (type) {
    case Type::kTensor:
    case Type::kMask:
      if (operands_.loans.holds(result.tensor)) {
        return operands_.loans.result(Loan::of(result.tensor), leader_);
      }
      return to_kind_of(leader_, *result.tensor);
    case Type::kStorage:
      return to_kind_of(leader_, flat_view(static_cast<THStorage*>(result.pointer), column_));
    case Type::kIntegers: {
      const auto* list = static_cast<const THLongStorage*>(result.pointer);
      return integer_tuple(list->size, list->data);
    }
    default:
      return Py_NewRef(as_object(result.pointer));
  }
}

PyObject* Dispatch::returned_operands(const Overload& overload) {
  const Option& chosen = option(overload);
  return pack_results(chosen.returned_count, [&](int64_t i) {
    const int index = chosen.returned[i];
    if (overload.fresh & bit(index)) {
      return operands_.loans.result(Loan::of(call_.values[index].tensor), leader_);
    }
    return Py_NewRef(binding_.given & bit(index) ? binding_.objects[index] : Py_None);
  });
}

}  // namespace thnn::python
