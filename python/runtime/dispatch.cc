// Finds the first overload whose arguments all convert.
#include "python/runtime/dispatch.h"

#include <algorithm>

#include "python/runtime/scalar.h"
#include "python/runtime/tensor.h"

namespace thnn::python {
namespace {

// A wrong argument list is further off than any one wrong argument.
constexpr int kListCost = 4;

// Returns false. `text` is a function so that a call that goes on to succeed builds no strings.
template <typename Text>
bool note_problem(Misfit* misfit, Text text) {
  if (!misfit) return false;
  misfit->cost += kListCost;
  if (misfit->problem.empty()) misfit->problem = text();
  return false;
}

// The index that a function of thnn._tensors.interop gives for the value of a keyword.
bool look_up(const char* helper, PyObject* value, int* index) {
  Ref found(call_helper("thnn._tensors.interop", helper, value));
  if (found) *index = static_cast<int>(PyLong_AsLong(found.get()));
  return !PyErr_Occurred();
}

}  // namespace

// Rules out most overloads at a glance: by the count, or by a tensor where a number belongs.
inline bool Dispatch::is_worth_trying(const Overload& overload, bool numbers) const {
  const Py_ssize_t count = arguments_.positional_count;
  const int needed = overload.parameter_count + (overload.outputs != 0);
  if (count + arguments_.keyword_count() < needed) return false;
  if (count > overload.positional_count) return overload.long_args;
  const Operand* operands = option(overload).operands;
  for (Py_ssize_t i = self_.function->method; i < count && !numbers; ++i) {
    const Type type = operands[overload.parameters[i]].type;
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
Dispatch::Fit Dispatch::fit(const Overload& overload, bool numbers, Misfit* misfit) {
  if (!bind(overload, misfit) && !misfit) return Fit::kNo;
  Fit outcome = choose_column(overload, misfit);
  if (outcome != Fit::kYes && !(misfit && outcome == Fit::kNo)) return outcome;
  if (overload.twin >= 0 && !misfit && (outcome = follow_twin(overload)) != Fit::kNo)
    return outcome;
  chosen_ = &overload;
  return convert(overload, numbers, misfit);
}

bool Dispatch::bind(const Overload& overload, Misfit* misfit) {
  const Py_ssize_t count = arguments_.positional_count;
  bool fits = true;
  if (count > overload.positional_count && !overload.long_args) {
    const int receivers = self_.function->method;
    if (misfit) misfit->cost += kListCost * static_cast<int>(count - overload.positional_count - 1);
    fits = note_problem(misfit, [&] {
      return "takes " + std::to_string(overload.positional_count - receivers) +
             " positional arguments, not " + std::to_string(count - receivers);
    });
  }

  call_.given = 0;
  dtype_ = device_ = nullptr;
  for (int i = 0; i < std::min<Py_ssize_t>(count, overload.positional_count); ++i) {
    objects_[overload.parameters[i]] = arguments_.values[i];
    call_.given |= bit(overload.parameters[i]);
  }
  trailing_start_ = -1;
  if (overload.long_args && count >= overload.positional_count) {
    PyObject* first = arguments_.values[overload.positional_count - 1];
    if (count > overload.positional_count || !PySequence_Check(first)) {
      trailing_start_ = overload.positional_count - 1;
    }
  }
  for (Py_ssize_t k = 0; k < arguments_.keyword_count(); ++k) {
    fits &= bind_keyword(overload, arguments_.keyword(k), arguments_.values[count + k], misfit);
  }
  for (int i = 0; i < overload.parameter_count; ++i) {
    if (call_.given & bit(overload.parameters[i])) continue;
    const char* name = option(overload).operands[overload.parameters[i]].name;
    fits = note_problem(misfit, [&] { return name + std::string(" is missing"); });
  }
  if (overload.outputs & ~call_.given) {
    fits = note_problem(misfit, [] { return "out is missing"; });
  }
  return fits;
}

bool Dispatch::bind_keyword(const Overload& overload, std::string_view name, PyObject* value,
                            Misfit* misfit) {
  for (int i = 0; i < overload.parameter_count; ++i) {
    const int operand = overload.parameters[i];
    if (name != option(overload).operands[operand].name) continue;
    if (call_.given & bit(operand)) {
      return note_problem(misfit, [&] { return std::string(name) + " is given twice"; });
    }
    objects_[operand] = value;
    call_.given |= bit(operand);
    return true;
  }
  if (name == "out" && !self_.function->method) {
    if (value == Py_None) return true;
    if (overload.outputs) {
      if (bind_outputs(overload, value)) return true;
      if (misfit) misfit->cost -= kListCost + 1;  // it is also noted as missing
      return note_problem(misfit, [&] {
        return "out must be a tuple of " + std::to_string(__builtin_popcountll(overload.outputs)) +
               " tensors";
      });
    }
  }
  const bool chooses_column =
      self_.library->generic && (overload.leader < 0 || (overload.outputs & bit(overload.leader)));
  if (chooses_column && (name == "dtype" || name == "device")) {
    (name == "dtype" ? dtype_ : device_) = value == Py_None ? nullptr : value;
    return true;
  }
  return note_problem(misfit, [&] { return "has no parameter named " + std::string(name); });
}

bool Dispatch::bind_outputs(const Overload& overload, PyObject* out) {
  const bool several = PyTuple_Check(out);
  if ((several ? PyTuple_GET_SIZE(out) : 1) != __builtin_popcountll(overload.outputs)) return false;
  PyObject* const* item = several ? PySequence_Fast_ITEMS(out) : &out;
  for (uint64_t rest = overload.outputs; rest; rest &= rest - 1) {
    objects_[lowest_bit(rest)] = *item++;
  }
  call_.given |= overload.outputs;
  return true;
}

Dispatch::Fit Dispatch::choose_column(const Overload& overload, Misfit* misfit) {
  column_ = {TH_FLOAT, TH_CPU};
  leader_ = nullptr;
  if (overload.leader >= 0 && (call_.given & bit(overload.leader))) {
    const Operand* leader = &option(overload).operands[overload.leader];
    PyObject* object = objects_[overload.leader];
    if (object != Py_None || !(leader->flags & kOptional)) {
      const Match match = operands_.lend_leader(*leader, object, &leader_);
      if (match == Match::kRaised) return Fit::kRaised;
      // Converting it again records the failure.
      if (match != Match::kOk) return Fit::kNo;
      column_ = {leader_->tensor.dtype, leader_->tensor.device};
    }
  }
  // Where `out` leads too, converting it shows whether the two agree.
  if (dtype_ && !look_up("dtype_index", dtype_, &column_.dtype)) return Fit::kRaised;
  if (device_ && !look_up("device_index", device_, &column_.device)) return Fit::kRaised;
  if (column_.cuda()) {
    if (!load_cuda_twin(self_.base)) return Fit::kRaised;
    if (self_.base.cuda_twin) return Fit::kCudaTwin;
  }
  for (int dtype = TH_DOUBLE; !leader_ && !dtype_ && dtype >= 0; --dtype) {
    if (!thunk(overload, column_)) column_.dtype = dtype;
  }
  if (thunk(overload, column_)) return Fit::kYes;

  if (misfit && leader_) {
    note_argument(*misfit, overload, overload.leader, Match::kWrongType,
                  columns_text(overload, column_.cuda()));
  } else {
    note_problem(misfit, [&] { return "can only make " + columns_text(overload, column_.cuda()); });
  }
  return Fit::kNo;
}

// Sends the call to the scalar overload if the marked tensor is 0-dim. kNo means: go on.
Dispatch::Fit Dispatch::follow_twin(const Overload& overload) {
  const Operand& operand = option(overload).operands[overload.twin_operand];
  Loan* loan;
  const Match match =
      operands_.loans.lend(objects_[overload.twin_operand], operands_.place(operand), &loan);
  if (match != Match::kOk) return match == Match::kRaised ? Fit::kRaised : Fit::kNo;
  if (loan->tensor.ndim != 0) {
    if (!overload.twin_only) return Fit::kNo;
    refuse(PyExc_ValueError, operands_.place(operand),
           "has shape " + shape_text(loan->tensor.ndim, loan->tensor.size) + ", expected []");
    return Fit::kRaised;
  }
  // Reading a number back from a device would wait for it.
  if (loan->tensor.device != TH_CPU && !overload.twin_only) return Fit::kNo;
  const Fit outcome = fit(self_.function->overloads[overload.twin], true, nullptr);
  if (outcome != Fit::kNo) return outcome;
  bind(overload, nullptr);
  return choose_column(overload, nullptr) == Fit::kRaised ? Fit::kRaised : Fit::kNo;
}

Dispatch::Fit Dispatch::convert(const Overload& overload, bool numbers, Misfit* misfit) {
  const int gathered = trailing_start_ < 0 ? -1 : overload.parameters[trailing_start_];
  const Operand* operands = option(overload).operands;
  uint64_t inputs = call_.given & ~overload.outputs;
  if (leader_ && !misfit && inputs & bit(overload.leader) &&
      operands[overload.leader].type == Type::kTensor) {
    call_.values[overload.leader].tensor = &leader_->tensor;
    inputs &= ~bit(overload.leader);
  }
  // Results come last, so that a wrong input is reported ahead of them.
  for (const uint64_t part : {inputs, call_.given & overload.outputs}) {
    for (uint64_t rest = part; rest; rest &= rest - 1) {
      const int index = lowest_bit(rest);
      const Operand& operand = operands[index];
      Value* value = &call_.values[index];
      const Match match =
          index == gathered
              ? operands_.convert_integers(arguments_.values + trailing_start_,
                                           arguments_.positional_count - trailing_start_, value)
              : operands_.convert(operand, column_, objects_[index], numbers, value);
      if (match == Match::kOk) continue;
      if (match == Match::kRaised) return Fit::kRaised;
      if (!misfit) return Fit::kNo;
      const bool any_column = index == overload.leader && !leader_ && operand.type == Type::kTensor;
      note_argument(*misfit, overload, index, match,
                    any_column ? columns_text(overload, false) : wanted_text(operand, column_));
    }
  }
  return misfit ? Fit::kNo : Fit::kYes;
}

}  // namespace thnn::python
