// The Python objects for kernels and their `ops` forms.
#include "python/runtime/call/kernel.h"

#include <unordered_map>

#include "python/runtime/call/scalar.h"
#include "python/runtime/objects/callable.h"

namespace thnn::python {
namespace {

PyTypeObject* kernel_type;
PyTypeObject* op_type;

PyObject* get_from_helper(PyObject* self, void* function) {
  return call_helper("thnn._signatures", static_cast<const char*>(function), self);
}

// The first fields of thnn._signatures.Parameter, and its last.
PyObject* parameter_row(const Kernel& kernel, const Parameter& p) {
  const auto flag = [&](int mask) { return PyBool_FromLong(p.flags & mask); };
  return Py_BuildValue(
      "(sszsNNNNzsNN)", p.name, scalar_type_name(p.type),
      p.type == Type::kTensor || p.type == Type::kTensors ? th::kDtypes[p.dtype].name : nullptr,
      kRoleNames[static_cast<int>(p.role)], flag(kOptional), flag(kSaved), flag(kGeneric),
      flag(kCuda), p.condition < 0 ? nullptr : kernel.parameters[p.condition].name,
      kSupplyNames[static_cast<int>(p.supply)], PyBool_FromLong(p.returned), flag(kBoolean));
}

// The descriptor as plain data, for thnn._signatures.
PyObject* get_descriptor(PyObject* self, void*) {
  const Kernel& kernel = *as_kernel(self).kernel;
  const auto row = [&](int64_t i) { return parameter_row(kernel, kernel.parameters[i]); };
  return Py_BuildValue("(sssNs)", kernel.column, kernel.name, scalar_type_name(kernel.result),
                       make_tuple(kernel.parameter_count, row), kernel.marks);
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
  std::unordered_map<std::string_view, KernelObject*> forms;
  for (int i = 0; i < definition.kernel_count; ++i) {
    const Kernel& kernel = definition.kernels[i];
    KernelObject*& form = forms[kernel.name];
    if (!form) {
      Ref made(as_object(
          new_callable(space.type, module, space.call, space.scope, "", kernel.name, kernel.doc)));
      // A class of static methods is the one kind of nested namespace that one stub can describe.
      Ref member(made ? PyStaticMethod_New(made.get()) : nullptr);
      if (!member || PyDict_SetItemString(members.get(), kernel.name, member.get()) < 0) {
        return false;
      }
      form = &as_kernel(made.get());
      form->declare(kernel, space.type == op_type);
    }
    form->columns[kernel.cuda][kernel.dtype] = &kernel;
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
  if (definition.enums) {
    Ref request(Py_BuildValue("(Os)", module, definition.enums));
    if (!request || !Ref(call_helper("thnn._signatures", "add_enums", request.get()))) return false;
  }
  for (int i = 0; i < definition.kernel_count; ++i) {
    const Kernel& kernel = definition.kernels[i];
    Ref column(as_object(new_callable(kernel_type, module, call_column, "", kernel.column,
                                      kernel.name, kernel.doc)));
    const std::string name = std::string(kernel.column) + kernel.name;
    if (PyModule_AddObjectRef(module, name.c_str(), column.get()) < 0) return false;
    as_kernel(column.get()).declare(kernel, /*op=*/false);
  }
  return add_namespace(
             module, definition,
             {"ops", "ops.", "Each kernel, dispatching on its tensors.", op_type, call_op}) &&
         add_namespace(module, definition,
                       {"_backend", "_backend.", "The same, with all of the header's arguments.",
                        kernel_type, call_any_column});
}

}  // namespace thnn::python
