// torch tensors, through DLPack's C exchange API or, before torch 2.10, its capsules. The runtime
// never links torch, and leaves what differs between versions to thnn._tensors.torch_support.
#pragma once

#include "python/runtime/arrays/loan.h"

namespace thnn::python {

bool is_torch(PyObject* object);
// The loan keeps the tensor's storage, so that the memory outlives a move to other storage.
// `first` is for a call's first torch tensor, at which it asks whether torch is watching.
Match lend_torch(Loan& loan, bool first);
// False, with an exception, unless the tensor is still as it was lent and lies in its storage.
// It runs no Python code.
bool check_torch(const Loan& loan);
// share_memory for a torch tensor.
THStorage* share_torch(const Loan& loan);
// Lets autograd see the writes, so that it raises instead of using a stale saved tensor.
bool bump_torch_versions(Loans& loans);
// Only after a torch tensor has been lent.
PyObject* to_torch(const THTensor& tensor);

}  // namespace thnn::python
