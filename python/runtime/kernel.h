// The two ways to call a kernel: one column with every argument, and `ops`, which picks the column
// and supplies results and scratch space.
#ifndef THNN_PYTHON_RUNTIME_KERNEL_H_
#define THNN_PYTHON_RUNTIME_KERNEL_H_

#include <exception>
#include <new>

#include "python/runtime/loan.h"

namespace thnn::python {

bool init_kernel_types(PyObject* runtime);
// Adds each kernel to `module`, and their dispatching forms to `module.ops`.
bool add_kernels(PyObject* module, const Module& definition);

// The arguments of a vectorcall.
struct Arguments {
  PyObject* const* values;
  Py_ssize_t positional_count;
  PyObject* keywords;  // a tuple of the names of the values after those, or null

  Py_ssize_t keyword_count() const { return keywords ? PyTuple_GET_SIZE(keywords) : 0; }
  // Such as "(float32 numpy.ndarray, dim=int)".
  std::string text() const;
};

// Calls a kernel. A null in `objects` stands for what its `ops` form supplies by default; `like`,
// which may be null, gives the device of such tensors.
bool call_kernel(const Kernel& kernel, PyObject* const* objects, const Loan* like, Loans& loans,
                 Value* values, Value* result);

// Such as "float32 tensor", as an error message wants it.
std::string parameter_type_text(const Parameter& parameter);

// Runs C code on the lent arrays, without the GIL if `release`. False, with an exception, if it
// recorded an error.
template <typename Work>
bool run_lent(Loans& loans, bool release, Work work) {
  if (release && !loans.pin()) return false;
  PyThreadState* thread = release ? PyEval_SaveThread() : nullptr;
  try {
    work();
  } catch (const std::bad_alloc&) {
    THSetLastError(TH_MEMORY_ERROR, "out of memory");
  } catch (const std::exception& error) {
    THSetLastError(TH_RUNTIME_ERROR, error.what());
  }
  if (thread) PyEval_RestoreThread(thread);
  if (THGetLastErrorKind() == TH_OK) return loans.settle();
  raise_th_error();
  return false;
}

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_KERNEL_H_
