// Kernels as custom calls of XLA. A call is prepared while JAX traces, and then found by its name.
#pragma once

#include <string>
#include <vector>

#include "python/runtime/call/kernel.h"

namespace thnn::python::xla {

// A buffer's place among the operands and then the results, and its THDtype.
struct Buffer {
  int place, dtype;
};

// For each parameter of one column, `objects` has its number, text or list of integers, and
// `buffers` what XLA passes for it. A generator's is the two halves of a seed. A returned number
// is the first result, of `number_size` bytes. False with an exception.
bool prepare(const std::string& name, const Kernel& kernel, PyObject* const* objects,
             std::vector<std::vector<Buffer>> buffers, int number_size);

// An XLA_FFI_Handler.
void* handler(bool cuda);

}  // namespace thnn::python::xla
