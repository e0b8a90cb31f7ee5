// The ways to call a kernel: with every argument, in one column or in that of its tensors; and
// `ops`, which picks the column and also supplies results and scratch space.
#pragma once

#include "python/runtime/call/columns.h"
#include "python/runtime/call/plain.h"

namespace thnn::python {

struct KernelObject {
  Callable base;
  const Kernel* kernel;                      // if it dispatches, any one of its columns
  const Kernel* columns[2][TH_DTYPE_COUNT];  // those to dispatch on: CPU, then CUDA
  Signature signature;
  uint8_t order[kMaxParameters];  // of the signature
  PlainForm plain;

  // Sets `kernel`, and the signature of its `ops` form or else that of the header.
  void declare(const Kernel& declared, bool op);
};

inline KernelObject& as_kernel(PyObject* object) {
  return *reinterpret_cast<KernelObject*>(object);
}

// The vectorcalls of a KernelObject.
PyObject* call_column(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames);
PyObject* call_any_column(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames);
PyObject* call_op(PyObject* self, PyObject* const* args, size_t nargsf, PyObject* kwnames);

}  // namespace thnn::python
