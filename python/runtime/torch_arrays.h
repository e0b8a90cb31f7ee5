// torch tensors, through DLPack's C exchange API. The runtime never imports or links torch.
#ifndef THNN_PYTHON_RUNTIME_TORCH_ARRAYS_H_
#define THNN_PYTHON_RUNTIME_TORCH_ARRAYS_H_

#include "python/runtime/loan.h"

namespace thnn::python {

bool is_torch(PyObject* object);
Match lend_torch(Loan& loan);
// Keeps the tensor's storage in the loan, so that the memory outlives a resize.
bool pin_torch(Loan& loan);
// Lets autograd see the writes, so that it raises instead of using a stale saved tensor.
bool bump_torch_versions(Loans& loans);
// Only after a torch tensor has been lent.
PyObject* to_torch(const THTensor& tensor);

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_TORCH_ARRAYS_H_
