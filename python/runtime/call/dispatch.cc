// Finds the first overload whose arguments all convert.
#include "python/runtime/call/dispatch.h"

#include "python/runtime/arrays/tensor.h"

namespace thnn::python {

// Rules out most overloads at a glance: by the count, or by a tensor where a number belongs.
inline bool Dispatch::is_worth_trying(const Overload& overload, bool numbers) const {
  const Py_ssize_t count = arguments_.positional_count;
  const int needed = overload.count + (overload.outputs != 0);
  if (count + arguments_.keyword_count() < needed) return false;
  if (count > overload.positional_count) return overload.long_args;
  for (Py_ssize_t i = overload.method; i < count && !numbers; ++i) {
    const Type type = overload.parameters[overload.order[i]].type;
    const PyTypeObject* given = Py_TYPE(arguments_.values[i]);
    if (type == Type::kTensor     ? given == &PyFloat_Type || given == &PyLong_Type
        : type == Type::kIntegers ? given == &PyLong_Type && !overload.long_args
                                  : type <= Type::kAccreal && given->tp_base == tensor_type) {
      return false;
    }
  }
  return true;
}

PyObject* Dispatch::run() {
  const Function& function = *self_.function;
  // Only if nothing else fits may a 0-dim tensor stand for any number.
  for (const bool numbers : {false, true}) {
    for (int i = 0; i < function.overload_count; ++i) {
      if (!is_worth_trying(function.overloads[i], numbers)) continue;
      switch (fit(function.overloads[i], numbers, nullptr)) {
        case Fit::kYes:
          return invoke(*chosen_);
        case Fit::kRaised:
          return nullptr;
        case Fit::kCudaTwin:
          return PyObject_Vectorcall(self_.base.cuda_twin, arguments_.values,
                                     arguments_.positional_count, arguments_.keywords);
        case Fit::kNo:
          break;
      }
    }
  }
  return raise_no_match();
}

Thunk Dispatch::thunk(const Overload& overload, Column column) const {
  const Thunk* thunks = self_.library->columns[column.cuda()][column.dtype];
  return thunks ? thunks[overload.option] : nullptr;
}

// With a `misfit` it goes on after a failure, to measure how far off the overload is.
Fit Dispatch::fit(const Overload& overload, bool numbers, Misfit* misfit) {
  if (!binding_.bind(overload, arguments_, misfit) && !misfit) return Fit::kNo;
  Fit outcome = fit_column(overload, misfit);
  if (outcome != Fit::kYes && !(misfit && outcome == Fit::kNo)) return outcome;
  if (overload.twin >= 0 && !misfit && (outcome = follow_twin(overload)) != Fit::kNo)
    return outcome;
  chosen_ = &overload;
  return convert(overload, numbers, misfit);
}

Fit Dispatch::fit_column(const Overload& overload, Misfit* misfit) {
  leader_ = nullptr;
  if (overload.leader >= 0 && (binding_.given & bit(overload.leader))) {
    const Parameter& leader = overload.parameters[overload.leader];
    PyObject* object = binding_.objects[overload.leader];
    if (object != Py_None || !(leader.flags & kOptional)) {
      const Match match = operands_.lend_leader(leader, object, &leader_);
      if (match != Match::kOk) {
        column_ = {};  // converting it again records the failure
        return match == Match::kRaised ? Fit::kRaised : Fit::kNo;
      }
    }
  }
  // Where `out` leads beside `dtype` or `device`, converting it shows whether they agree.
  const auto exists = [&](Column column) { return thunk(overload, column); };
  const Fit outcome = choose_column(self_.base, leader_, binding_, exists, &column_);
  if (outcome != Fit::kNo) return outcome;
  if (misfit && leader_) {
    note_argument(*misfit, overload, overload.leader, Match::kWrongType,
                  columns_text(overload, column_.cuda()));
  } else {
    note_problem(misfit, [&] { return "can only make " + columns_text(overload, column_.cuda()); });
  }
  return Fit::kNo;
}

// Sends the call to the scalar overload if the marked tensor is 0-dim. kNo means: go on.
Fit Dispatch::follow_twin(const Overload& overload) {
  const Parameter& operand = overload.parameters[overload.twin_operand];
  Loan* loan;
  const Match match = operands_.loans.lend(binding_.objects[overload.twin_operand],
                                           operands_.place(operand), &loan);
  if (match != Match::kOk) return match == Match::kRaised ? Fit::kRaised : Fit::kNo;
  if (loan->tensor.ndim != 0) {
    if (!overload.twin_only) return Fit::kNo;
    refuse(PyExc_ValueError, operands_.place(operand),
           "has shape " + shape_text(th::Shape(loan->tensor)) + ", expected []");
    return Fit::kRaised;
  }
  // Reading a number back from a device would wait for it.
  if (loan->tensor.device != TH_CPU && !overload.twin_only) return Fit::kNo;
  const Fit outcome = fit(self_.function->overloads[overload.twin], true, nullptr);
  if (outcome != Fit::kNo) return outcome;
  binding_.bind(overload, arguments_, nullptr);
  return fit_column(overload, nullptr) == Fit::kRaised ? Fit::kRaised : Fit::kNo;
}

Fit Dispatch::convert(const Overload& overload, bool numbers, Misfit* misfit) {
  const int gathered = binding_.trailing_start < 0 ? -1 : overload.order[binding_.trailing_start];
  uint64_t inputs = binding_.given & ~overload.outputs;
  if (leader_ && !misfit && inputs & bit(overload.leader) &&
      overload.parameters[overload.leader].type == Type::kTensor) {
    call_.values[overload.leader].tensor = &leader_->tensor;
    inputs &= ~bit(overload.leader);
  }
  // Results come last, so that a wrong input is reported ahead of them.
  for (const uint64_t part : {inputs, binding_.given & overload.outputs}) {
    for (const int index : Bits{part}) {
      const Parameter& operand = overload.parameters[index];
      Value* value = &call_.values[index];
      const Match match =
          index == gathered
              ? operands_.convert_integers(arguments_.values + binding_.trailing_start,
                                           arguments_.positional_count - binding_.trailing_start,
                                           value)
              : operands_.convert(operand, column_, binding_.objects[index], numbers, value);
      if (match == Match::kOk) continue;
      if (match == Match::kRaised) return Fit::kRaised;
      if (!misfit) return Fit::kNo;
      const bool any_column = index == overload.leader && !leader_ && operand.type == Type::kTensor;
      note_argument(
          *misfit, overload, index, match,
          any_column ? columns_text(overload, false) : wanted_text(operand, column_, match));
    }
  }
  return misfit ? Fit::kNo : Fit::kYes;
}

}  // namespace thnn::python
