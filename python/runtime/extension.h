// The runtime's side of the capsule: turns an extension's descriptors into a module.
#ifndef THNN_PYTHON_RUNTIME_EXTENSION_H_
#define THNN_PYTHON_RUNTIME_EXTENSION_H_

#include "python/runtime/support.h"

namespace thnn::python {

bool add_api_capsule(PyObject* runtime);

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_EXTENSION_H_
