// DLPack in both directions.
#pragma once

#include <dlpack/dlpack.h>

#include "python/runtime/arrays/loan.h"

namespace thnn::python {

// Lends any object that has `__dlpack__`, or a capsule that one returned.
Match lend_dlpack(Loan& loan);
// Fills in all of the loan's tensor but its storage and lender.
Match read_dltensor(const DLTensor& from, Loan& loan);

// Whether a stride that matters is negative. Importing such a tensor aborts torch.
bool is_reversed(const THTensor& tensor);
// An export that keeps the tensor's storage alive, or null with an exception.
DLManagedTensorVersioned* to_dlpack(const THTensor& tensor);

// Tensor.__dlpack__ and Tensor.__dlpack_device__.
PyObject* tensor_dlpack(PyObject* self, PyObject* args, PyObject* kwargs);
PyObject* tensor_dlpack_device(PyObject* self, PyObject* unused);

}  // namespace thnn::python
