// The callable objects for kernels, and how they bind arguments to parameters.
#include "python/runtime/kernel.h"

#include <structmember.h>

#include <algorithm>
#include <cstddef>

#include "python/runtime/scalar.h"
#include "python/runtime/tensor.h"

namespace thnn::python {
namespace {

struct KernelObject {
  PyObject base;
  vectorcallfunc vectorcall;
  const Kernel* kernel;  // for an op, any one of its columns
  PyObject* module_name;
  PyObject* parameter_names;  // interned at the first call with keywords
};

struct OpObject {
  KernelObject base;
  const Kernel* columns[2][TH_DTYPE_COUNT];  // CPU, then CUDA
  PyObject* cuda_loader;                     // returns the `ops` that has the CUDA columns
};

PyTypeObject* kernel_type;
PyTypeObject* op_type;

KernelObject* as_kernel(PyObject* object) { return reinterpret_cast<KernelObject*>(object); }
OpObject* as_op(PyObject* object) { return reinterpret_cast<OpObject*>(object); }
bool is_op(const KernelObject* self) { return self->base.ob_type == op_type; }

std::string name_of(const KernelObject* self) {
  return std::string(is_op(self) ? "" : self->kernel->column) + self->kernel->name;
}

bool is_positional(Supply supply) {
  return supply == Supply::kRequired || supply == Supply::kDefault;
}

// The index of the parameter, -1 if there is none, or -2 with an exception.
int find_keyword(KernelObject* self, PyObject* keyword) {
  const int count = self->kernel->parameter_count;
  if (!self->parameter_names) {
    Ref names(PyTuple_New(count));
    for (int i = 0; names && i < count; ++i) {
      PyObject* name = PyUnicode_InternFromString(self->kernel->parameters[i].name);
      if (!name) return -2;
      PyTuple_SET_ITEM(names.get(), i, name);
    }
    if (!names) return -2;
    Py_XSETREF(self->parameter_names, names.release());
  }
  for (int i = 0; i < count; ++i) {
    if (PyTuple_GET_ITEM(self->parameter_names, i) == keyword) return i;
  }
  for (int i = 0; i < count; ++i) {
    if (PyUnicode_Compare(PyTuple_GET_ITEM(self->parameter_names, i), keyword) == 0) return i;
  }
  return -1;
}

[[gnu::cold]] bool refuse_call(KernelObject* self, const Arguments& arguments,
                               const std::string& problem) {
  Ref signature(call_helper("thnn._signatures", "outline", as_object(self)));
  if (signature) {
    PyErr_Format(PyExc_TypeError, "%s: %s\n  given:    %s\n  expected: %U", name_of(self).c_str(),
                 problem.c_str(), arguments.text().c_str(), signature.get());
  }
  return false;
}

// Puts each argument at its parameter's index, with null for what an op leaves to its default.
bool bind(KernelObject* self, const Arguments& arguments, PyObject** objects) {
  const Kernel& kernel = *self->kernel;
  const bool op = is_op(self);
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
    PyObject* keyword = PyTuple_GET_ITEM(arguments.keywords, k);
    const int i = find_keyword(self, keyword);
    if (i == -2) return false;
    if (i < 0 || (op && kernel.parameters[i].supply == Supply::kHidden)) {
      return refuse_call(self, arguments, "has no parameter named " + utf8(keyword));
    }
    if (objects[i]) return refuse_call(self, arguments, utf8(keyword) + " is given twice");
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

PyObject* call_column(PyObject* callable, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  KernelObject* self = as_kernel(callable);
  const Kernel& kernel = *self->kernel;
  const Arguments arguments = {args, PyVectorcall_NARGS(nargsf), kwnames};
  PyObject* bound[kMaxParameters];
  if (kwnames || arguments.positional_count != kernel.parameter_count) {
    if (!bind(self, arguments, bound)) return nullptr;
    args = bound;
  }
  Loans loans;
  Value values[kMaxParameters], result;
  result.integer = 0;
  if (!call_kernel(kernel, args, nullptr, loans, values, &result)) return nullptr;
  return scalar_to_python(kernel.result, result);
}

// Copies the CUDA columns from the op of the same name that the loader's namespace has.
bool load_cuda_columns(OpObject* self) {
  Ref loader(Py_NewRef(self->cuda_loader));
  Ref ops(PyObject_CallNoArgs(loader.get()));
  if (!ops) return false;
  Ref twin(PyObject_GetAttrString(ops.get(), self->base.kernel->name));
  PyErr_Clear();
  if (twin && Py_IS_TYPE(twin.get(), op_type)) {
    if (as_kernel(twin.get())->kernel->parameter_count != self->base.kernel->parameter_count) {
      PyErr_Format(PyExc_TypeError, "%s: the CPU and CUDA kernels take different parameters",
                   self->base.kernel->name);
      return false;
    }
    std::copy_n(as_op(twin.get())->columns[1], TH_DTYPE_COUNT, self->columns[1]);
  }
  Py_CLEAR(self->cuda_loader);
  return true;
}

std::string column_types_text(const OpObject* self, bool cuda) {
  std::string text;
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
    if (!self->columns[cuda][dtype]) continue;
    text += (text.empty() ? "" : " or ") + std::string(THDtype_name(static_cast<THDtype>(dtype)));
  }
  if (text.empty()) return cuda ? "a CPU tensor" : "a CUDA tensor";
  return "a " + text + (cuda ? " CUDA tensor" : " tensor");
}

// The first given tensor of the column's element type picks the column, inputs before results.
const Kernel* dispatch(OpObject* self, PyObject* const* objects, Loans& loans, Loan** leader) {
  const Kernel& any = *self->base.kernel;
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
    if (cuda && self->cuda_loader && !load_cuda_columns(self)) return nullptr;
    if (const Kernel* column = self->columns[cuda][(*leader)->tensor.dtype]) return column;
    match = Match::kWrongType;
  }
  raise_mismatch(match, place, column_types_text(self, cuda), objects[chosen]);
  return nullptr;
}

PyObject* call_op(PyObject* callable, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  PyObject* objects[kMaxParameters];
  if (!bind(as_kernel(callable), {args, PyVectorcall_NARGS(nargsf), kwnames}, objects)) {
    return nullptr;
  }
  Loans loans;
  Loan* leader = nullptr;
  const Kernel* kernel = dispatch(as_op(callable), objects, loans, &leader);
  Value values[kMaxParameters], result;
  result.integer = 0;
  if (!kernel || !call_kernel(*kernel, objects, leader, loans, values, &result)) return nullptr;
  if (!leader) {
    leader = std::find_if(loans.begin(), loans.end(), [](const Loan& loan) { return loan.object; });
    if (leader == loans.end()) leader = nullptr;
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

// Introspection

PyObject* get_name(PyObject* self, void*) {
  return PyUnicode_FromString(name_of(as_kernel(self)).c_str());
}

PyObject* get_qualified_name(PyObject* self, void*) {
  return PyUnicode_FromFormat("%s%s", is_op(as_kernel(self)) ? "ops." : "",
                              name_of(as_kernel(self)).c_str());
}

PyObject* get_doc(PyObject* self, void*) {
  return PyUnicode_FromString(as_kernel(self)->kernel->doc);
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
  return rows ? Py_BuildValue("(sssO)", kernel.column, kernel.name, scalar_type_name(kernel.result),
                              rows.get())
              : nullptr;
}

PyObject* get_attribute(PyObject* self, PyObject* name) {
  // A property of this name would hide the class's own module.
  if (PyUnicode_CompareWithASCIIString(name, "__module__") == 0) {
    return Py_NewRef(as_kernel(self)->module_name);
  }
  return PyObject_GenericGetAttr(self, name);
}

PyObject* kernel_repr(PyObject* self) {
  return PyUnicode_FromFormat("<kernel %U.%s%s>", as_kernel(self)->module_name,
                              is_op(as_kernel(self)) ? "ops." : "",
                              name_of(as_kernel(self)).c_str());
}

// Having __get__ makes inspect and pydoc treat a kernel as a routine. It never binds.
PyObject* get_unbound(PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); }

PyObject* kernel_reduce(PyObject* self, PyObject*) { return get_qualified_name(self, nullptr); }

PyObject* set_cuda_loader(PyObject* self, PyObject* loader) {
  Py_XSETREF(as_op(self)->cuda_loader, Py_NewRef(loader));
  Py_RETURN_NONE;
}

void kernel_dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (type == op_type) Py_XDECREF(as_op(self)->cuda_loader);
  Py_XDECREF(as_kernel(self)->module_name);
  Py_XDECREF(as_kernel(self)->parameter_names);
  type->tp_free(self);
  Py_DECREF(type);
}

PyGetSetDef properties[] = {
    {"__name__", get_name, nullptr, nullptr, nullptr},
    {"__qualname__", get_qualified_name, nullptr, nullptr, nullptr},
    {"__doc__", get_doc, nullptr, nullptr, nullptr},
    {"__signature__", get_from_helper, nullptr, nullptr, const_cast<char*>("signature")},
    {"parameters", get_from_helper, nullptr, "What the header says of each parameter.",
     const_cast<char*>("parameters")},
    {"_descriptor", get_descriptor, nullptr, nullptr, nullptr},
    {}};

PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(KernelObject, vectorcall), READONLY, nullptr},
    {}};

PyMethodDef kernel_methods[] = {{"__reduce__", kernel_reduce, METH_NOARGS, nullptr}, {}};
PyMethodDef op_methods[] = {
    {"__reduce__", kernel_reduce, METH_NOARGS, nullptr},
    {"set_cuda_loader", set_cuda_loader, METH_O,
     "set_cuda_loader($self, loader, /)\n--\n\nAt the first CUDA tensor, take the CUDA columns "
     "from the namespace that `loader()` returns."},
    {}};

PyTypeObject* add_type(PyObject* runtime, const char* name, int size, PyMethodDef* methods) {
  PyType_Slot slots[] = {{Py_tp_call, slot(PyVectorcall_Call)},
                         {Py_tp_dealloc, slot(kernel_dealloc)},
                         {Py_tp_repr, slot(kernel_repr)},
                         {Py_tp_getattro, slot(get_attribute)},
                         {Py_tp_descr_get, slot(get_unbound)},
                         {Py_tp_getset, properties},
                         {Py_tp_members, members},
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec = {name, size, 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                          Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      slots};
  auto* type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return type && PyModule_AddType(runtime, type) == 0 ? type : nullptr;
}

PyObject* new_callable(PyTypeObject* type, const Kernel& kernel, PyObject* module_name) {
  PyObject* object = type->tp_alloc(type, 0);
  if (!object) return nullptr;
  as_kernel(object)->vectorcall = type == op_type ? call_op : call_column;
  as_kernel(object)->kernel = &kernel;
  as_kernel(object)->module_name = Py_NewRef(module_name);
  return object;
}

}  // namespace

bool init_kernel_types(PyObject* runtime) {
  kernel_type = add_type(runtime, "thnn._runtime.Kernel", sizeof(KernelObject), kernel_methods);
  op_type =
      kernel_type ? add_type(runtime, "thnn._runtime.Op", sizeof(OpObject), op_methods) : nullptr;
  return op_type != nullptr;
}

bool add_kernels(PyObject* module, const Module& definition) {
  if (definition.kernel_count == 0) return true;
  Ref module_name(PyModule_GetNameObject(module));
  Ref ops(module_name ? Py_BuildValue("{sOss}", "__module__", module_name.get(), "__doc__",
                                      "Each kernel, dispatching on its tensors.")
                      : nullptr);
  if (!ops) return false;

  for (int i = 0; i < definition.kernel_count; ++i) {
    const Kernel& kernel = definition.kernels[i];
    Ref column(new_callable(kernel_type, kernel, module_name.get()));
    if (!column ||
        PyModule_AddObjectRef(module, name_of(as_kernel(column.get())).c_str(), column.get()) < 0) {
      return false;
    }
    Ref op(Py_XNewRef(PyDict_GetItemString(ops.get(), kernel.name)));
    if (!op || !Py_IS_TYPE(op.get(), op_type)) {
      op = Ref(new_callable(op_type, kernel, module_name.get()));
      if (!op || PyDict_SetItemString(ops.get(), kernel.name, op.get()) < 0) return false;
    }
    as_op(op.get())->columns[kernel.cuda][kernel.dtype] = &kernel;
  }

  // A class of static methods is the one kind of nested namespace that a single stub can describe.
  PyObject *name, *op;
  for (Py_ssize_t position = 0; PyDict_Next(ops.get(), &position, &name, &op);) {
    if (!Py_IS_TYPE(op, op_type)) continue;
    Ref wrapped(PyStaticMethod_New(op));
    if (!wrapped || PyDict_SetItem(ops.get(), name, wrapped.get()) < 0) return false;
  }
  Ref holder(PyObject_CallFunction(as_object(&PyType_Type), "s()O", "ops", ops.get()));
  return PyModule_AddObjectRef(module, "ops", holder.get()) == 0;
}

}  // namespace thnn::python
