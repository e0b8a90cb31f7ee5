#include "python/runtime/objects/callable.h"

#include <structmember.h>

#include <cstddef>

namespace thnn::python {
namespace {

PyTypeObject* callable_type;

Callable& as_callable(PyObject* object) { return *reinterpret_cast<Callable*>(object); }

PyObject* get_name(PyObject* self, void*) {
  return PyUnicode_FromFormat("%s%s", as_callable(self).prefix, as_callable(self).name);
}

PyObject* get_qualified_name(PyObject* self, void*) {
  const Callable& callable = as_callable(self);
  return PyUnicode_FromFormat("%s%s%s", callable.scope, callable.prefix, callable.name);
}

// A property of this name would hide the class's own module.
PyObject* get_attribute(PyObject* self, PyObject* name) {
  if (PyUnicode_CompareWithASCIIString(name, "__module__") == 0) {
    return PyModule_GetNameObject(as_callable(self).module);
  }
  return PyObject_GenericGetAttr(self, name);
}

PyObject* represent(PyObject* self) {
  const Callable& callable = as_callable(self);
  const char* module = PyModule_GetName(callable.module);
  if (!module) return nullptr;
  return PyUnicode_FromFormat("<function %s.%s%s%s>", module, callable.scope, callable.prefix,
                              callable.name);
}

// Having __get__ at all makes inspect and pydoc treat the object as a routine.
PyObject* get_unbound(PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); }

PyObject* get_bound(PyObject* self, PyObject* instance, PyObject*) {
  return instance ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* reduce(PyObject* self, PyObject*) { return get_qualified_name(self, nullptr); }

PyObject* set_cuda_loader(PyObject* self, PyObject* loader) {
  Py_XSETREF(as_callable(self).cuda_loader, Py_NewRef(loader));
  Py_RETURN_NONE;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_XDECREF(as_callable(self).module);
  Py_XDECREF(as_callable(self).cuda_loader);
  Py_XDECREF(as_callable(self).cuda_twin);
  type->tp_free(self);
  Py_DECREF(type);
}

PyGetSetDef names[] = {{"__name__", get_name, nullptr, nullptr, nullptr},
                       {"__qualname__", get_qualified_name, nullptr, nullptr, nullptr},
                       {}};

PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Callable, vectorcall), READONLY, nullptr},
    // Its name would not do, since thnn.build loads many modules of one name.
    {"_module", T_OBJECT, offsetof(Callable, module), READONLY, nullptr},
    {}};

PyMethodDef methods[] = {
    {"__reduce__", reduce, METH_NOARGS, nullptr},
    {"set_cuda_loader", set_cuda_loader, METH_O,
     "set_cuda_loader($self, loader, /)\n--\n\nAt the first CUDA tensor, take the CUDA columns "
     "from the namespace that `loader()` returns."},
    {}};

PyTypeObject* add_type(PyObject* runtime, const char* name, int size, unsigned flags,
                       PyType_Slot* slots) {
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
           Py_TPFLAGS_DISALLOW_INSTANTIATION;
  PyType_Spec spec = {name, size, 0, flags, slots};
  auto* type =
      reinterpret_cast<PyTypeObject*>(PyType_FromSpecWithBases(&spec, as_object(callable_type)));
  return type && PyModule_AddType(runtime, type) == 0 ? type : nullptr;
}

}  // namespace

PyObject* get_doc(PyObject* self, void*) { return PyUnicode_FromString(as_callable(self).doc); }

bool init_callable_type(PyObject* runtime) {
  PyType_Slot slots[] = {{Py_tp_call, slot(PyVectorcall_Call)},
                         {Py_tp_dealloc, slot(deallocate)},
                         {Py_tp_repr, slot(represent)},
                         {Py_tp_getattro, slot(get_attribute)},
                         {Py_tp_getset, names},
                         {Py_tp_members, members},
                         {Py_tp_methods, methods},
                         {}};
  callable_type =
      add_type(runtime, "thnn._runtime.Callable", sizeof(Callable), Py_TPFLAGS_BASETYPE, slots);
  return callable_type != nullptr;
}

PyTypeObject* add_callable_type(PyObject* runtime, const char* name, int size,
                                PyGetSetDef* properties, bool binds) {
  PyType_Slot slots[] = {{Py_tp_call, slot(PyVectorcall_Call)},
                         {Py_tp_descr_get, slot(binds ? get_bound : get_unbound)},
                         {Py_tp_getset, properties},
                         {Py_tp_members, members},
                         {}};
  return add_type(runtime, name, size, binds ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0, slots);
}

Callable* new_callable(PyTypeObject* type, PyObject* module, vectorcallfunc call, const char* scope,
                       const char* prefix, const char* name, const char* doc) {
  PyObject* object = type->tp_alloc(type, 0);
  if (!object) return nullptr;
  Callable& callable = as_callable(object);
  callable.vectorcall = call;
  callable.scope = scope;
  callable.prefix = prefix;
  callable.name = name;
  callable.doc = doc;
  callable.module = Py_NewRef(module);
  return &callable;
}

bool add_class(PyObject* module, const char* name, const char* doc, PyObject* members) {
  Ref body(Py_BuildValue("{sNsss()}", "__module__", PyModule_GetNameObject(module), "__doc__", doc,
                         "__slots__"));
  if (!body || PyDict_Update(body.get(), members) < 0) return false;
  Ref holder(PyObject_CallFunction(as_object(&PyType_Type), "s()O", name, body.get()));
  return PyModule_AddObjectRef(module, name, holder.get()) == 0;
}

}  // namespace thnn::python
