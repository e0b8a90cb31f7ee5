// The runtime's side of the capsule: turns an extension's descriptors into a module.
#include <new>

#include "python/runtime/objects/descriptors.h"
#include "python/runtime/objects/objects.h"

namespace thnn::python {
namespace {

struct Definition {
  PyModuleDef python;  // first, so that PyModule_GetDef leads back here
  const Module* module;
};

int fill(PyObject* target, const Module& module) {
  const bool added =
      add_kernels(target, module) && (!module.library || add_functions(target, *module.library));
  return added ? 0 : -1;
}

int add_bindings(const Module* built, void* python_module) {
  const Module* module = adopt_descriptors(*built);
  return module ? fill(as_object(python_module), *module) : -1;
}

int fill_module(PyObject* module) {
  return fill(module, *reinterpret_cast<Definition*>(PyModule_GetDef(module))->module);
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, slot(fill_module)}, {}};

void* define_module(const Module* built) {
  const Module* module = adopt_descriptors(*built);
  if (!module) return nullptr;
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
