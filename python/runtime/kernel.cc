// The callable objects for kernels, and how they bind arguments to parameters.
#include "python/runtime/kernel.h"

#include <algorithm>

#include "python/runtime/scalar.h"

namespace thnn::python {
namespace {

struct KernelObject {
  Callable base;
  const Kernel* kernel;                      // if it dispatches, any one of its columns
  const Kernel* columns[2][TH_DTYPE_COUNT];  // those to dispatch on: CPU, then CUDA
};

PyTypeObject* kernel_type;
PyTypeObject* op_type;

KernelObject* as_kernel(PyObject* object) { return reinterpret_cast<KernelObject*>(object); }

bool is_positional(Supply supply) {
  return supply == Supply::kRequired || supply == Supply::kDefault;
}

// The index of the parameter, or -1.
int find_keyword(const Kernel& kernel, std::string_view keyword) {
  for (int i = 0; i < kernel.parameter_count; ++i) {
    if (keyword == kernel.parameters[i].name) return i;
  }
  return -1;
}

[[gnu::cold]] bool refuse_call(KernelObject* self, const Arguments& arguments,
                               const std::string& problem) {
  Ref signature(call_helper("thnn._signatures", "outline", as_object(self)));
  if (signature) {
    PyErr_Format(PyExc_TypeError, "%s: %s\n  given:    %s\n  expected: %U",
                 self->base.full_name().c_str(), problem.c_str(), arguments.text().c_str(),
                 signature.get());
  }
  return false;
}

// Puts each argument at its parameter's index, with null for what an op leaves to its default.
bool bind(KernelObject* self, const Arguments& arguments, PyObject** objects) {
  const Kernel& kernel = *self->kernel;
  const bool op = Py_IS_TYPE(as_object(self), op_type);
  Py_ssize_t taken = 0;
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const bool takes =
        taken < arguments.positional_count && (!op || is_positional(kernel.parameters[i].supply));
    objects[i] = takes ? arguments.values[taken++] : nullptr;
  }
  if (taken < arguments.positional_count) {
    return refuse_call(self, arguments,
                       "takes " + std::to_string(taken) + " positional arguments, not " +
                           std::to_string(arguments.positional_count));
  }
  for (Py_ssize_t k = 0; k < arguments.keyword_count(); ++k) {
    const std::string_view keyword = arguments.keyword(k);
    const int i = find_keyword(kernel, keyword);
    if (i < 0 || (op && kernel.parameters[i].supply == Supply::kHidden)) {
      return refuse_call(self, arguments, "has no parameter named " + std::string(keyword));
    }
    if (objects[i]) return refuse_call(self, arguments, std::string(keyword) + " is given twice");
    objects[i] = arguments.values[taken + k];
  }
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const Supply supply = op ? kernel.parameters[i].supply : Supply::kRequired;
    if (supply == Supply::kRequired || supply == Supply::kOwnResult) {
      if (objects[i]) continue;
      return refuse_call(self, arguments, kernel.parameters[i].name + std::string(" is missing"));
    }
    if (objects[i] == Py_None && supply != Supply::kDefault) objects[i] = nullptr;
  }
  return true;
}

PyObject* call_for_number(const Kernel& kernel, PyObject* const* objects, Loans& loans) {
  Value values[kMaxParameters], result;
  result.integer = 0;
  if (!call_kernel(kernel, objects, nullptr, loans, values, &result)) return nullptr;
  return scalar_to_python(kernel.result, result);
}

[[gnu::noinline]] PyObject* call_on_any_arrays(const Kernel& kernel, PyObject* const* objects) {
  Loans loans;
  return call_for_number(kernel, objects, loans);
}

PyObject* call_column(PyObject* callable, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  KernelObject* self = as_kernel(callable);
  const Kernel& kernel = *self->kernel;
  const Arguments arguments = {args, PyVectorcall_NARGS(nargsf), kwnames};
  PyObject* bound[kMaxParameters];
  if (kwnames || arguments.positional_count != kernel.parameter_count) {
    if (!bind(self, arguments, bound)) return nullptr;
    args = bound;
  }
  PyObject* result;
  return call_kernel_on_numpy(kernel, args, &result) ? result : call_on_any_arrays(kernel, args);
}

// Copies the CUDA columns from the callable of the same name in the CUDA extension.
bool load_cuda_columns(KernelObject* self) {
  Callable& callable = self->base;
  if (!callable.cuda_loader) return true;
  if (!load_cuda_twin(callable)) return false;
  if (!callable.cuda_twin) return true;
  if (as_kernel(callable.cuda_twin)->kernel->parameter_count != self->kernel->parameter_count) {
    PyErr_Format(PyExc_TypeError, "%s: the CPU and CUDA kernels take different parameters",
                 callable.name);
    return false;
  }
  std::copy_n(as_kernel(callable.cuda_twin)->columns[1], TH_DTYPE_COUNT, self->columns[1]);
  return true;
}

std::string column_types_text(const KernelObject* self, bool cuda) {
  unsigned dtypes = 0;
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
    if (self->columns[cuda][dtype]) dtypes |= 1u << dtype;
  }
  return tensor_types_text(dtypes, cuda);
}

// The first given tensor of the column's element type picks the column, inputs before results.
const Kernel* dispatch(KernelObject* self, PyObject* const* objects, Loans& loans, Loan** leader) {
  const Kernel& any = *self->kernel;
  int chosen = -1;
  for (int i = 0; i < any.parameter_count; ++i) {
    const Parameter& parameter = any.parameters[i];
    if (!(parameter.flags & kGeneric) || !objects[i]) continue;
    if (objects[i] == Py_None && (parameter.flags & kOptional)) continue;
    if (chosen < 0 || is_positional(parameter.supply)) chosen = i;
    if (is_positional(parameter.supply)) break;
  }
  if (chosen < 0) {
    const Kernel* const* first = self->columns[any.cuda];
    if (std::count(first, first + TH_DTYPE_COUNT, nullptr) >= TH_DTYPE_COUNT - 1) return &any;
    PyErr_Format(PyExc_TypeError, "%s: no argument picks the element type; pass a result tensor",
                 any.name);
    return nullptr;
  }
  const Place place = {"", any.name, any.parameters[chosen].name};
  Match match = loans.lend(objects[chosen], place, leader);
  const bool cuda = match == Match::kOk ? (*leader)->tensor.device != TH_CPU : any.cuda;
  if (match == Match::kOk) {
    if (cuda && !load_cuda_columns(self)) return nullptr;
    if (const Kernel* column = self->columns[cuda][(*leader)->tensor.dtype]) return column;
    match = Match::kWrongType;
  }
  raise_mismatch(match, place, column_types_text(self, cuda), objects[chosen]);
  return nullptr;
}

PyObject* call_any_column(PyObject* callable, PyObject* const* args, size_t nargsf,
                          PyObject* kwnames) {
  PyObject* objects[kMaxParameters];
  if (!bind(as_kernel(callable), {args, PyVectorcall_NARGS(nargsf), kwnames}, objects)) {
    return nullptr;
  }
  Loans loans;
  Loan* leader;
  const Kernel* kernel = dispatch(as_kernel(callable), objects, loans, &leader);
  return kernel ? call_for_number(*kernel, objects, loans) : nullptr;
}

PyObject* call_op(PyObject* callable, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  PyObject* objects[kMaxParameters];
  if (!bind(as_kernel(callable), {args, PyVectorcall_NARGS(nargsf), kwnames}, objects)) {
    return nullptr;
  }
  Loans loans;
  Loan* leader = nullptr;
  const Kernel* kernel = dispatch(as_kernel(callable), objects, loans, &leader);
  Value values[kMaxParameters], result;
  result.integer = 0;
  if (!kernel || !call_kernel(*kernel, objects, leader, loans, values, &result)) return nullptr;
  for (Loan& loan : loans) {
    if (!leader && loan.object) leader = &loan;
  }

  int count = kernel->result != Type::kVoid;
  for (int i = 0; i < kernel->parameter_count; ++i) count += kernel->parameters[i].returned;
  Ref results(count > 1 ? PyTuple_New(count) : nullptr);
  if (count > 1 && !results) return nullptr;
  for (int i = -1, filled = 0; i < kernel->parameter_count; ++i) {
    if (i < 0 ? kernel->result == Type::kVoid : !kernel->parameters[i].returned) continue;
    PyObject* item = i < 0              ? scalar_to_python(kernel->result, result)
                     : values[i].tensor ? loans.result(Loan::of(values[i].tensor), leader)
                                        : Py_NewRef(Py_None);
    if (!item || count == 1) return item;
    PyTuple_SET_ITEM(results.get(), filled++, item);
  }
  return results ? results.release() : Py_NewRef(Py_None);
}

PyObject* get_from_helper(PyObject* self, void* function) {
  return call_helper("thnn._signatures", static_cast<const char*>(function), self);
}

// The descriptor as plain data, for thnn._signatures.
PyObject* get_descriptor(PyObject* self, void*) {
  const Kernel& kernel = *as_kernel(self)->kernel;
  Ref rows(PyTuple_New(kernel.parameter_count));
  for (int i = 0; rows && i < kernel.parameter_count; ++i) {
    const Parameter& p = kernel.parameters[i];
    PyObject* row = Py_BuildValue(
        "(ssziiiii)", p.name, scalar_type_name(p.type),
        p.type == Type::kTensor ? THDtype_name(static_cast<THDtype>(p.dtype)) : nullptr,
        static_cast<int>(p.role), p.flags, p.condition, static_cast<int>(p.supply), p.returned);
    if (!row) return nullptr;
    PyTuple_SET_ITEM(rows.get(), i, row);
  }
  return rows ? Py_BuildValue("(sssOs)", kernel.column, kernel.name, scalar_type_name(kernel.result), rows.get(), kernel.marks)
              : nullptr;
}

PyGetSetDef properties[] = {
    {"__doc__", get_doc, nullptr, nullptr, nullptr},
    {"__signature__", get_from_helper, nullptr, nullptr, const_cast<char*>("signature")},
    {"parameters", get_from_helper, nullptr, "What the header says of each parameter.",
     const_cast<char*>("parameters")},
    {"result_shapes", get_from_helper, nullptr, "Gives the shapes of the results without a call.",
     const_cast<char*>("shape_function")},
    {"_descriptor", get_descriptor, nullptr, nullptr, nullptr},
    {}};

// A class that holds one dispatching form of each kernel.
struct Namespace {
  const char* name;
  const char* scope;
  const char* doc;
  PyTypeObject* type;
  vectorcallfunc call;
};

bool add_namespace(PyObject* module, const Module& definition, const Namespace& space) {
  Ref members(PyDict_New());
  if (!members) return false;
  for (int i = 0; i < definition.kernel_count; ++i) {
    const Kernel& kernel = definition.kernels[i];
    Ref member(Py_XNewRef(PyDict_GetItemString(members.get(), kernel.name)));
    if (!member) {
      member = Ref(as_object(
          new_callable(space.type, module, space.call, space.scope, "", kernel.name, kernel.doc)));
      if (!member || PyDict_SetItemString(members.get(), kernel.name, member.get()) < 0) {
        return false;
      }
      as_kernel(member.get())->kernel = &kernel;
    }
    as_kernel(member.get())->columns[kernel.cuda][kernel.dtype] = &kernel;
  }

  // A class of static methods is the one kind of nested namespace that a single stub can describe.
  PyObject *name, *member;
  for (Py_ssize_t position = 0; PyDict_Next(members.get(), &position, &name, &member);) {
    Ref wrapped(PyStaticMethod_New(member));
    if (!wrapped || PyDict_SetItem(members.get(), name, wrapped.get()) < 0) return false;
  }
  return add_class(module, space.name, space.doc, members.get());
}

}  // namespace

bool init_kernel_types(PyObject* runtime) {
  return (kernel_type = add_callable_type(runtime, "thnn._runtime.Kernel", sizeof(KernelObject),
                                          properties)) &&
         (op_type =
              add_callable_type(runtime, "thnn._runtime.Op", sizeof(KernelObject), properties));
}

bool add_kernels(PyObject* module, const Module& definition) {
  if (definition.kernel_count == 0) return true;
  for (int i = 0; i < definition.kernel_count; ++i) {
    const Kernel& kernel = definition.kernels[i];
    Ref column(as_object(new_callable(kernel_type, module, call_column, "", kernel.column,
                                      kernel.name, kernel.doc)));
    const std::string name = std::string(kernel.column) + kernel.name;
    if (PyModule_AddObjectRef(module, name.c_str(), column.get()) < 0) return false;
    as_kernel(column.get())->kernel = &kernel;
  }
  return add_namespace(
             module, definition,
             {"ops", "ops.", "Each kernel, dispatching on its tensors.", op_type, call_op}) &&
         add_namespace(module, definition,
                       {"_backend", "_backend.", "The same, with all of the header's arguments.",
                        kernel_type, call_any_column});
}

}  // namespace thnn::python
