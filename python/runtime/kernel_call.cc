// Converts a kernel's arguments and calls it.
#include <algorithm>

#include "python/runtime/kernel.h"
#include "python/runtime/masks.h"
#include "python/runtime/numpy_arrays.h"
#include "python/runtime/scalar.h"
#include "python/runtime/tensor.h"

namespace thnn::python {
namespace {

Place place_of(const Kernel& kernel, int index) {
  return {kernel.column, kernel.name, kernel.parameters[index].name};
}

std::string parameter_type_text(const Parameter& parameter) {
  return parameter.type == Type::kTensor
             ? tensor_type_text(parameter.dtype, parameter.flags & kCuda)
             : scalar_type_text(parameter.type);
}

[[gnu::cold]] void raise_wrong_argument(Match match, const Kernel& kernel, int index,
                                        PyObject* const* objects) {
  if (match == Match::kRaised) return;
  std::string given, expected;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    if (!objects[i]) continue;
    const Parameter& parameter = kernel.parameters[i];
    const std::string entry = parameter_type_text(parameter) + " " + parameter.name;
    const char* separator = given.empty() ? "" : ", ";
    given += separator + describe(objects[i]);
    expected += separator + (parameter.flags & kOptional ? "[" + entry + " or None]" : entry);
  }
  const Parameter& parameter = kernel.parameters[index];
  std::string wanted = parameter_type_text(parameter);
  if (match == Match::kWrongType && (parameter.flags & kOptional)) wanted += " or None";
  raise_mismatch(match, place_of(kernel, index), wanted, objects[index],
                 "\n  given:    (" + given + ")\n  expected: (" + expected + ")");
}

// Gives a left-out parameter its default.
void supply(const Parameter& parameter, const Loan* like, Loans& loans, Value* value) {
  const bool is_null = parameter.supply == Supply::kDefault ||
                       (parameter.supply == Supply::kScratch && (parameter.flags & kOptional));
  if (parameter.type == Type::kTensor && !is_null) {
    const int device = !(parameter.flags & kCuda) ? TH_CPU : like ? like->tensor.device : 0;
    value->tensor = &loans.fresh(parameter.dtype, device, like).tensor;
  } else if (parameter.type == Type::kGenerator) {
    value->generator = THGenerator_default();
  } else if (parameter.type == Type::kBool) {
    value->flag = false;
  } else {
    value->pointer = nullptr;
  }
}

bool is_written(const Kernel& kernel, const Parameter& parameter, const Value* values) {
  if (parameter.role == Role::kRead) return false;
  if (parameter.condition < 0) return true;
  const Value flag = values[parameter.condition];
  return kernel.parameters[parameter.condition].type == Type::kBool ? flag.flag : flag.integer != 0;
}

}  // namespace

bool call_kernel_on_numpy(const Kernel& kernel, PyObject* const* objects, PyObject** result) {
  THTensor tensors[kMaxParameters];
  Value values[kMaxParameters], returned;
  THTensor* next = tensors;
  uint64_t elements = 0;
  const Parameter* parameter = kernel.parameters;
  for (int i = 0, count = kernel.parameter_count; i < count; ++i, ++parameter) {
    PyObject* object = objects[i];
    if (parameter->type != Type::kTensor) {
      const Match match = convert_scalar(object, parameter->type, &values[i]);
      if (match == Match::kOk) continue;
      *result = nullptr;
      return match == Match::kRaised;
    }
    if (view_plain_numpy(object, parameter->dtype, *next)) {
      elements += count_elements(*next);
      if (elements >= kElementsWorthReleasing || (parameter->flags & kCuda)) return false;
      values[i].tensor = next++;
    } else if (object == Py_None && (parameter->flags & kOptional)) {
      values[i].tensor = nullptr;
    } else {
      return false;
    }
  }
  kernel.call(kernel.symbol, values, &returned);
  *result = THGetLastErrorKind() != TH_OK  ? raise_th_error()
            : kernel.result == Type::kVoid ? Py_NewRef(Py_None)
                                           : scalar_to_python(kernel.result, returned);
  return true;
}

bool call_kernel(const Kernel& kernel, PyObject* const* objects, const Loan* like, Loans& loans,
                 Value* values, Value* result) {
  uint64_t writable = 0;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    PyObject* object = objects[i];
    Match match = Match::kOk;
    if (!object) {
      supply(parameter, like, loans, &values[i]);
    } else if (object == Py_None && (parameter.flags & kOptional)) {
      values[i].pointer = nullptr;
      continue;
    } else if (parameter.type != Type::kTensor) {
      match = convert_scalar(object, parameter.type, &values[i]);
    } else if (Loan* loan; (match = loans.lend(object, place_of(kernel, i), &loan)) == Match::kOk) {
      values[i].tensor = &loan->tensor;
      if (loan->tensor.dtype != parameter.dtype ||
          (loan->tensor.device != TH_CPU) != ((parameter.flags & kCuda) != 0)) {
        match = Match::kWrongType;
      }
    }
    if (match != Match::kOk) {
      raise_wrong_argument(match, kernel, i, objects);
      return false;
    }
    if (parameter.type == Type::kTensor && parameter.role != Role::kRead && values[i].tensor) {
      writable |= uint64_t{1} << i;
    }
  }

  // A second pass, since a flag or a partner may come after its tensor.
  uint64_t written_bytes = 0;
  for (; writable; writable &= writable - 1) {
    const int i = __builtin_ctzll(writable);
    const Parameter& parameter = kernel.parameters[i];
    if (!objects[i] && parameter.supply == Supply::kZeroResult) {
      const THTensor* partner = values[parameter.partner].tensor;
      THClearLastError();
      const bool zeroed = run_lent(loans, false, false, [&] {
        THTensor* result = values[i].tensor;
        if (THTensor_resize(result, partner->ndim, partner->size)) fill_with_zeros(result);
      });
      if (!zeroed) return false;
    }
    if ((values[i].tensor->flags & TH_ALIASED) && parameter.role == Role::kOut) {
      Loan::of(values[i].tensor).unread =
          std::count(objects, objects + kernel.parameter_count, objects[i]) == 1;
    }
    if (!is_written(kernel, parameter, values)) continue;
    Loan& loan = Loan::of(values[i].tensor);
    if (!loans.mark_written(loan, place_of(kernel, i))) return false;
    if (parameter.dtype == TH_BYTE) written_bytes |= uint64_t{1} << i;
    if ((parameter.flags & kBoolean) && takes_only_masks(loan.tensor)) open_for_mask(loan);
  }
  if (!run_lent(loans, loans.is_large(), kernel.auto_gpu,
                [&] { kernel.call(kernel.symbol, values, result); })) {
    return false;
  }
  for (; written_bytes; written_bytes &= written_bytes - 1) {
    const int i = __builtin_ctzll(written_bytes);
    const bool is_mask = kernel.parameters[i].flags & kBoolean;
    if (!note_written(Loan::of(values[i].tensor), is_mask)) return false;
  }
  return loans.settle();
}

}  // namespace thnn::python
