#include "python/runtime/call/kernel.h"

#include <algorithm>
#include <new>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/numpy.h"
#include "python/runtime/arrays/tensor.h"
#include "python/runtime/call/operands.h"

namespace thnn::python {
namespace {

Place place_of(const Kernel& kernel, int index) {
  return {kernel.column, kernel.name, kernel.parameters[index].name};
}

Column column_of(const Kernel& kernel) { return {kernel.dtype, kernel.cuda ? 0 : TH_CPU}; }

// `culprit` is the argument, or the item of it that did not convert.
[[gnu::cold]] bool refuse_argument(Match match, const Kernel& kernel, int index,
                                   PyObject* const* objects, PyObject* culprit) {
  if (match == Match::kRaised) return false;
  const Column column = column_of(kernel);
  std::string given, expected;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    if (!objects[i]) continue;
    const Parameter& parameter = kernel.parameters[i];
    const std::string entry = wanted_text(parameter, column) + " " + parameter.name;
    const char* separator = given.empty() ? "" : ", ";
    given += separator + describe(objects[i]);
    expected += separator + (parameter.flags & kOptional ? "[" + entry + " or None]" : entry);
  }
  const Parameter& wrong = kernel.parameters[index];
  Misfit misfit;
  misfit.note_argument(wrong.name, match, wanted_text(wrong, column, match), culprit);
  misfit.raise(std::string(kernel.column) + kernel.name, "(" + given + ")", "(" + expected + ")");
  return false;
}

Value default_of(const Detail& detail, Type type) {
  Value value;
  if (type == Type::kString) {
    value.pointer = const_cast<char*>(detail.string);
  } else if (type == Type::kBool) {
    value.flag = detail.integer;
  } else if (type == Type::kHalf) {
    value.half = cast<THHalf>(detail.real);
  } else if (type == Type::kBFloat16) {
    value.bfloat16 = cast<THBFloat16>(detail.real);
  } else if (type == Type::kFloat || type == Type::kDouble) {
    value.real = detail.real;
  } else {
    value.integer = detail.integer;
  }
  return value;
}

// Gives a left-out parameter its default.
void supply(const Parameter& parameter, const Loan* like, Loans& loans, Value* value) {
  const bool is_null = parameter.supply == Supply::kDefault ||
                       (parameter.supply == Supply::kScratch && (parameter.flags & kOptional));
  if (parameter.type == Type::kTensor && !is_null) {
    const int device = !(parameter.flags & kCuda) ? TH_CPU : like ? like->tensor.device : 0;
    value->tensor = &loans.fresh(parameter.dtype, device, like).tensor;
  } else if (parameter.detail) {
    *value = default_of(*parameter.detail, parameter.type);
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

// A null in `objects` stands for what the `ops` form supplies by default; `like`, which may be
// null, gives the device of such tensors.
bool call_kernel(const Kernel& kernel, PyObject* const* objects, const Loan* like,
                 Operands& operands, Value* values, Value* result) {
  Loans& loans = operands.loans;
  result->integer = 0;
  uint64_t writable = 0;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    if (!objects[i]) {
      supply(parameter, like, loans, &values[i]);
    } else if (TH_UNLIKELY(parameter.type >= Type::kIntegers)) {
      const Match match =
          operands.convert(parameter, column_of(kernel), objects[i], false, &values[i]);
      if (match != Match::kOk) return refuse_argument(match, kernel, i, objects, operands.culprit);
    } else {
      const Match match =
          convert_argument(loans, kernel.column, kernel.name, parameter, objects[i], &values[i]);
      if (match != Match::kOk) return refuse_argument(match, kernel, i, objects, objects[i]);
    }
    if (parameter.type == Type::kTensor && parameter.role != Role::kRead && values[i].tensor) {
      writable |= bit(i);
    }
  }

  // A second pass, since a flag or a partner may come after its tensor.
  uint64_t written_bytes = 0;
  for (const int i : Bits{writable}) {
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
    if (parameter.dtype == TH_BYTE) written_bytes |= bit(i);
    if ((parameter.flags & kBoolean) && takes_only_masks(loan.tensor)) open_for_mask(loan);
  }
  if (!run_lent(loans, loans.is_large(), kernel.auto_gpu,
                [&] { kernel.call(kernel.symbol, values, result); })) {
    return false;
  }
  for (const int i : Bits{written_bytes}) {
    const bool is_mask = kernel.parameters[i].flags & kBoolean;
    if (!note_written(Loan::of(values[i].tensor), is_mask)) return false;
  }
  return loans.settle();
}

PyObject* call_for_number(const Kernel& kernel, PyObject* const* objects, Operands& operands) {
  Value values[kMaxParameters], result;
  if (!call_kernel(kernel, objects, nullptr, operands, values, &result)) return nullptr;
  return scalar_to_python(kernel.result, result);
}

[[gnu::noinline]] PyObject* call_on_any_arrays(const Kernel& kernel, PyObject* const* objects) try {
  Operands operands(kernel.name);
  return call_for_number(kernel, objects, operands);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

bool is_positional(Supply supply) {
  return supply == Supply::kRequired || supply == Supply::kDefault;
}

[[gnu::cold]] bool refuse_call(KernelObject& self, const Arguments& arguments, Binding& binding) {
  Misfit misfit;
  binding.bind(self.signature, arguments, &misfit);
  Ref outline(call_helper("thnn._signatures", "outline", as_object(&self)));
  if (outline) misfit.raise(self.base.full_name(), arguments.text(), utf8(outline.get()));
  return false;
}

// Leaves null for what an op supplies by default.
bool bind(KernelObject& self, const Arguments& arguments, Binding& binding) {
  std::fill_n(binding.objects, self.kernel->parameter_count, nullptr);
  return binding.bind(self.signature, arguments, nullptr) || refuse_call(self, arguments, binding);
}

// The first given tensor of the column's element type, inputs before results; or -1.
int find_leader(const Kernel& kernel, PyObject* const* objects) {
  int result = -1;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    if (!(parameter.flags & kGeneric) || !objects[i]) continue;
    if (objects[i] == Py_None && (parameter.flags & kOptional)) continue;
    if (is_positional(parameter.supply)) return i;
    if (result < 0) result = i;
  }
  return result;
}

// The kernel of the leader's column, or null with an exception.
const Kernel* dispatch(KernelObject& self, const Binding& binding, Operands& operands,
                       Loan** leader) {
  const Kernel& any = *self.kernel;
  const KernelObject* owner = &self;
  const auto kernel_of = [&](Column column) { return owner->columns[column.cuda()][column.dtype]; };
  const int index = find_leader(any, binding.objects);
  if (index < 0) {
    if (__builtin_popcount(column_types(any.cuda, kernel_of)) <= 1) return &any;
    PyErr_Format(PyExc_TypeError, "%s: no argument picks the element type; pass a result tensor",
                 any.name);
    return nullptr;
  }
  const Place place = {"", any.name, any.parameters[index].name};
  Column column = column_of(any);
  const bool is_list = any.parameters[index].type == Type::kTensors;
  Match match = is_list
                    ? operands.lend_leader(any.parameters[index], binding.objects[index], leader)
                    : operands.loans.lend(binding.objects[index], place, leader);
  if (match == Match::kOk) {
    const Fit fit = choose_column(self.base, *leader, binding, kernel_of, &column);
    if (fit == Fit::kRaised) return nullptr;
    if (fit == Fit::kCudaTwin) owner = &as_kernel(self.base.cuda_twin);
    if (owner->kernel->parameter_count != any.parameter_count) {
      PyErr_Format(PyExc_TypeError, "%s: the CPU and CUDA kernels take different parameters",
                   any.name);
      return nullptr;
    }
    if (const Kernel* kernel = kernel_of(column)) return kernel;
    match = Match::kWrongType;
  }
  const unsigned dtypes = column_types(column.cuda(), kernel_of);
  const std::string wanted =
      (is_list ? "a list, each item " : "") + tensor_types_text(dtypes, column.cuda());
  raise_mismatch(match, place, wanted, is_list ? operands.culprit : binding.objects[index]);
  return nullptr;
}

[[gnu::noinline]] PyObject* bind_and_call_column(KernelObject& self, const Arguments& arguments) {
  Binding binding;
  if (!bind(self, arguments, binding)) return nullptr;
  return call_column(as_object(&self), binding.objects, self.kernel->parameter_count, nullptr);
}

}  // namespace

void KernelObject::declare(const Kernel& declared, bool op) {
  kernel = &declared;
  plain.declare(declared);
  signature = {declared.parameters, order, 0, 0};
  for (const bool positional : {true, false}) {
    for (int i = 0; i < declared.parameter_count; ++i) {
      const Supply supply = op ? declared.parameters[i].supply : Supply::kRequired;
      if (supply == Supply::kHidden || is_positional(supply) != positional) continue;
      order[signature.count++] = i;
      signature.positional_count += positional;
      if (supply != Supply::kRequired && supply != Supply::kOwnResult) signature.optional |= bit(i);
    }
  }
}

PyObject* call_column(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  const Kernel& kernel = *as_kernel(self).kernel;
  if (kwnames || PyVectorcall_NARGS(nargsf) != kernel.parameter_count) {
    return bind_and_call_column(as_kernel(self), {args, PyVectorcall_NARGS(nargsf), kwnames});
  }
  THTensor room[kMaxParameters];
  Value values[kMaxParameters], result;
  if (TH_UNLIKELY(!as_kernel(self).plain.convert(args, room, values))) {
    return PyErr_Occurred() ? nullptr : call_on_any_arrays(kernel, args);
  }
  kernel.call(kernel.symbol, values, &result);
  if (TH_UNLIKELY(THGetLastErrorKind() != TH_OK)) return raise_th_error();
  return kernel.result == Type::kVoid ? Py_NewRef(Py_None)
                                      : scalar_to_python(kernel.result, result);
}

PyObject* call_any_column(PyObject* self, PyObject* const* args, size_t nargsf,
                          PyObject* kwnames) try {
  Binding binding;
  if (!bind(as_kernel(self), {args, PyVectorcall_NARGS(nargsf), kwnames}, binding)) return nullptr;
  Operands operands(as_kernel(self).kernel->name);
  Loan* leader;
  const Kernel* kernel = dispatch(as_kernel(self), binding, operands, &leader);
  return kernel ? call_for_number(*kernel, binding.objects, operands) : nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyObject* call_op(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames) try {
  Binding binding;
  if (!bind(as_kernel(self), {args, PyVectorcall_NARGS(nargsf), kwnames}, binding)) return nullptr;
  Operands operands(as_kernel(self).kernel->name);
  Loans& loans = operands.loans;
  Loan* leader = nullptr;
  const Kernel* kernel = dispatch(as_kernel(self), binding, operands, &leader);
  Value values[kMaxParameters], result;
  if (!kernel || !call_kernel(*kernel, binding.objects, leader, operands, values, &result)) {
    return nullptr;
  }
  for (Loan& loan : loans) {
    if (!leader && loan.object) leader = &loan;
  }

  const bool has_number = kernel->result != Type::kVoid;
  THTensor* returned[kMaxParameters + 1];
  int count = has_number;
  for (int i = 0; i < kernel->parameter_count; ++i) {
    if (kernel->parameters[i].returned) returned[count++] = values[i].tensor;
  }
  return pack_results(count, [&](int64_t i) {
    if (i < has_number) return scalar_to_python(kernel->result, result);
    return returned[i] ? loans.result(Loan::of(returned[i]), leader) : Py_NewRef(Py_None);
  });
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace thnn::python
