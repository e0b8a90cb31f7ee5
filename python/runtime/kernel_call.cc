// Converts a kernel's arguments and calls it.
#include "python/runtime/kernel.h"
#include "python/runtime/scalar.h"
#include "python/runtime/tensor.h"

namespace thnn::python {
namespace {

Place place_of(const Kernel& kernel, int index) {
  return {kernel.column, kernel.name, kernel.parameters[index].name};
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
bool supply(const Parameter& parameter, const Loan* like, Loans& loans, Value* value) {
  const bool is_null = parameter.supply == Supply::kDefault ||
                       (parameter.supply == Supply::kScratch && (parameter.flags & kOptional));
  if (parameter.type == Type::kTensor && !is_null) {
    const int device = !(parameter.flags & kCuda) ? TH_CPU : like ? like->tensor.device : 0;
    Loan* loan = loans.fresh(parameter.dtype, device);
    if (loan) value->tensor = &loan->tensor;
    return loan != nullptr;
  }
  if (parameter.type == Type::kGenerator) {
    value->generator = THGenerator_default();
  } else if (parameter.type == Type::kBool) {
    value->flag = false;
  } else {
    value->pointer = nullptr;
  }
  return true;
}

bool is_written(const Kernel& kernel, const Parameter& parameter, const Value* values) {
  if (parameter.role == Role::kRead) return false;
  if (parameter.condition < 0) return true;
  const Value flag = values[parameter.condition];
  return kernel.parameters[parameter.condition].type == Type::kBool ? flag.flag : flag.integer != 0;
}

}  // namespace

std::string Arguments::text() const {
  std::string text = "(";
  for (Py_ssize_t i = 0; i < positional_count + keyword_count(); ++i) {
    if (i > 0) text += ", ";
    if (i >= positional_count) text += utf8(PyTuple_GET_ITEM(keywords, i - positional_count)) + "=";
    text += describe(values[i]);
  }
  return text + ")";
}

std::string parameter_type_text(const Parameter& parameter) {
  if (parameter.type == Type::kPointer) return "int";
  if (parameter.type != Type::kTensor) return scalar_type_name(parameter.type);
  return THDtype_name(static_cast<THDtype>(parameter.dtype)) +
         std::string(parameter.flags & kCuda ? " CUDA tensor" : " tensor");
}

bool call_kernel(const Kernel& kernel, PyObject* const* objects, const Loan* like, Loans& loans,
                 Value* values, Value* result) {
  uint64_t writable = 0;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    PyObject* object = objects[i];
    Match match = Match::kOk;
    if (!object) {
      if (!supply(parameter, like, loans, &values[i])) return false;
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
  for (; writable; writable &= writable - 1) {
    const int i = __builtin_ctzll(writable);
    const Parameter& parameter = kernel.parameters[i];
    if (!objects[i] && parameter.supply == Supply::kZeroResult) {
      const THTensor* partner = values[parameter.partner].tensor;
      if (!resize_to_zeros(values[i].tensor, partner->ndim, partner->size)) {
        raise_th_error();
        return false;
      }
    }
    if (is_written(kernel, parameter, values) &&
        !loans.mark_written(Loan::of(values[i].tensor), place_of(kernel, i))) {
      return false;
    }
  }
  return run_lent(loans, loans.is_large(), [&] { kernel.call(kernel.symbol, values, result); });
}

}  // namespace thnn::python
