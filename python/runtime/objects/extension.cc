// The runtime's side of the capsule: turns an extension's descriptors into a module.
#include <new>

#include "python/runtime/objects/objects.h"

namespace thnn::python {
namespace {

struct Definition {
  PyModuleDef python;  // first, so that PyModule_GetDef leads back here
  const Module* module;
};

bool check_version(const Module* module) {
  if (module->abi_version == kAbiVersion) return true;
  PyErr_Format(PyExc_ImportError,
               "%s was generated for version %u of thnn's binding runtime, but version %u is "
               "installed; rebuild it",
               module->name, module->abi_version, kAbiVersion);
  return false;
}

int add_bindings(const Module* module, void* python_module) {
  PyObject* target = as_object(python_module);
  const bool added = check_version(module) && add_kernels(target, *module) &&
                     (!module->library || add_functions(target, *module->library));
  return added ? 0 : -1;
}

int fill_module(PyObject* module) {
  return add_bindings(reinterpret_cast<Definition*>(PyModule_GetDef(module))->module, module);
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, slot(fill_module)}, {}};

void* define_module(const Module* module) {
  if (!check_version(module)) return nullptr;
  // Never freed, like the static definition of any other extension.
  auto* definition =
      new (std::nothrow) Definition{{PyModuleDef_HEAD_INIT, module->name, module->doc, 0, nullptr,
                                     slots, nullptr, nullptr, nullptr},
                                    module};
  return definition ? PyModuleDef_Init(&definition->python) : PyErr_NoMemory();
}

Api api = {define_module, add_bindings};

}  // namespace

bool add_api_capsule(PyObject* runtime) {
  Ref capsule(PyCapsule_New(&api, kCapsuleName, nullptr));
  return capsule && PyModule_AddObjectRef(runtime, "_C_API", capsule.get()) == 0;
}

}  // namespace thnn::python
