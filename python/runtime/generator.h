// thnn.Generator.
#ifndef THNN_PYTHON_RUNTIME_GENERATOR_H_
#define THNN_PYTHON_RUNTIME_GENERATOR_H_

#include "python/runtime/support.h"

namespace thnn::python {

bool init_generator_type(PyObject* runtime);
// Null unless `object` is a thnn.Generator.
THGenerator* generator_of(PyObject* object);

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_GENERATOR_H_
