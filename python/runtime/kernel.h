// The ways to call a kernel: with every argument, in one column or in that of its tensors; and
// `ops`, which picks the column and also supplies results and scratch space.
#ifndef THNN_PYTHON_RUNTIME_KERNEL_H_
#define THNN_PYTHON_RUNTIME_KERNEL_H_

#include "python/runtime/callable.h"

namespace thnn::python {

bool init_kernel_types(PyObject* runtime);
// Adds each kernel to `module`, and their dispatching forms to `module.ops` and `module._backend`.
bool add_kernels(PyObject* module, const Module& definition);

// Calls a kernel if its arrays are all small, plain NumPy arrays and everything converts. Otherwise
// it returns false having done nothing, and call_kernel knows what to do or say.
bool call_kernel_on_numpy(const Kernel& kernel, PyObject* const* objects, PyObject** result);

// Calls a kernel. A null in `objects` stands for what its `ops` form supplies by default; `like`,
// which may be null, gives the device of such tensors.
bool call_kernel(const Kernel& kernel, PyObject* const* objects, const Loan* like, Loans& loans,
                 Value* values, Value* result);

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_KERNEL_H_
