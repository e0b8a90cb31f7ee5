// The runtime's Python classes, and the modules that it makes of extensions' descriptors.
#pragma once

#include "python/runtime/support.h"

namespace thnn::python {

// Each adds its classes to thnn._runtime, and gives false with an exception.
bool init_tensor_types(PyObject* runtime);
bool init_generator_type(PyObject* runtime);
bool init_callable_type(PyObject* runtime);
bool init_kernel_types(PyObject* runtime);
bool init_function_types(PyObject* runtime);
// The capsule through which an extension reaches the two below.
bool add_api_capsule(PyObject* runtime);

// Adds each kernel to `module`, and their dispatching forms to `module.ops` and `module._backend`.
bool add_kernels(PyObject* module, const Module& definition);
// Adds the functions to `module`, and the methods to the class `module.TensorMethods`.
bool add_functions(PyObject* module, const Library& library);

}  // namespace thnn::python
