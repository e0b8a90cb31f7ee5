// What kernels, ops and overloaded functions have in common as Python objects.
#pragma once

#include "python/runtime/call/columns.h"
#include "python/runtime/objects/objects.h"

namespace thnn::python {

// The __doc__ property. Each subclass lists it, since none inherits that name.
PyObject* get_doc(PyObject* self, void* unused);
// A subclass whose objects start with a Callable. With `binds` they act as methods.
PyTypeObject* add_callable_type(PyObject* runtime, const char* name, int size,
                                PyGetSetDef* properties, bool binds = false);
Callable* new_callable(PyTypeObject* type, PyObject* module, vectorcallfunc call, const char* scope,
                       const char* prefix, const char* name, const char* doc);
// Adds a class with these members to `module`.
bool add_class(PyObject* module, const char* name, const char* doc, PyObject* members);

}  // namespace thnn::python
