// The Python objects for methods and functions that have overloads.
#include "python/runtime/call/dispatch.h"
#include "python/runtime/objects/callable.h"

namespace thnn::python {
namespace {

PyTypeObject* function_type;
PyTypeObject* method_type;

FunctionObject& as_function(PyObject* object) { return *reinterpret_cast<FunctionObject*>(object); }

PyObject* call(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames) {
  try {
    return Dispatch(as_function(self), {args, PyVectorcall_NARGS(nargsf), kwnames}).run();
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

PyObject* get_text_signature(PyObject* self, void*) {
  return PyUnicode_FromString(as_function(self).function->text_signature);
}

PyGetSetDef properties[] = {{"__doc__", get_doc, nullptr, nullptr, nullptr},
                            {"__text_signature__", get_text_signature, nullptr, nullptr, nullptr},
                            {}};

}  // namespace

bool init_function_types(PyObject* runtime) {
  constexpr int kSize = sizeof(FunctionObject);
  return (function_type =
              add_callable_type(runtime, "thnn._runtime.Function", kSize, properties)) &&
         (method_type =
              add_callable_type(runtime, "thnn._runtime.Method", kSize, properties, true));
}

bool add_functions(PyObject* module, const Library& library) {
  Ref methods(PyDict_New());
  if (!methods) return false;
  for (int i = 0; i < library.function_count; ++i) {
    const Function& function = library.functions[i];
    Ref object(as_object(new_callable(function.method ? method_type : function_type, module, call,
                                      function.method ? "TensorMethods." : "", "", function.name,
                                      function.doc)));
    if (!object) return false;
    as_function(object.get()).library = &library;
    as_function(object.get()).function = &function;
    PyObject* holder = function.method ? methods.get() : PyModule_GetDict(module);
    if (PyDict_SetItemString(holder, function.name, object.get()) < 0) return false;
  }
  return PyDict_GET_SIZE(methods.get()) == 0 ||
         add_class(module, "TensorMethods", "Methods for tensor classes.", methods.get());
}

}  // namespace thnn::python
