// A hand-written module that takes in bindings generated without StandaloneExtension.
#include <Python.h>

extern "C" int add_embedded_bindings(PyObject* module);

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "embedding"};

PyMODINIT_FUNC PyInit_embedding() {
  PyObject* module = PyModule_Create(&definition);
  if (module && add_embedded_bindings(module) < 0) Py_CLEAR(module);
  return module;
}
