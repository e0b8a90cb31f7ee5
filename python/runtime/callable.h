// What kernels, ops and overloaded functions have in common as Python objects.
#ifndef THNN_PYTHON_RUNTIME_CALLABLE_H_
#define THNN_PYTHON_RUNTIME_CALLABLE_H_

#include <exception>
#include <new>
#include <string_view>

#include "python/runtime/device.h"
#include "python/runtime/loan.h"

namespace thnn::python {

struct Callable {
  PyObject base;
  vectorcallfunc vectorcall;
  const char* scope;   // the class that holds it with a dot, or ""
  const char* prefix;  // such as the column
  const char* name;
  const char* doc;
  PyObject* module_name;
  PyObject* cuda_loader;  // returns the namespace that holds `cuda_twin`
  PyObject* cuda_twin;    // the callable of the same name that has the CUDA columns

  std::string full_name() const { return std::string(prefix) + name; }
};

bool init_callable_type(PyObject* runtime);
// The __doc__ property. Each subclass lists it, since none inherits that name.
PyObject* get_doc(PyObject* self, void* unused);
// A subclass whose objects start with a Callable. With `binds` they act as methods.
PyTypeObject* add_callable_type(PyObject* runtime, const char* name, int size,
                                PyGetSetDef* properties, bool binds = false);
Callable* new_callable(PyTypeObject* type, PyObject* module, vectorcallfunc call, const char* scope,
                       const char* prefix, const char* name, const char* doc);
// Adds a class with these members to `module`.
bool add_class(PyObject* module, const char* name, const char* doc, PyObject* members);
// Runs the loader if there is one; false with an exception. `cuda_twin` may stay null.
bool load_cuda_twin(Callable& self);

// The arguments of a vectorcall.
struct Arguments {
  PyObject* const* values;
  Py_ssize_t positional_count;
  PyObject* keywords;  // a tuple of the names of the values after those, or null

  Py_ssize_t keyword_count() const { return keywords ? PyTuple_GET_SIZE(keywords) : 0; }
  std::string_view keyword(Py_ssize_t index) const;
  // Such as "(float32 numpy.ndarray, dim=int)".
  std::string text() const;
};

// Runs C code on the lent arrays, without the GIL if `release`. False, with an exception, if it
// recorded an error.
template <typename Work>
bool run_lent(Loans& loans, bool release, bool auto_gpu, Work work) {
  DeviceScope device;
  if (!device.enter(loans, auto_gpu) || !loans.check()) return false;
  PyThreadState* thread = release ? PyEval_SaveThread() : nullptr;
  try {
    work();
  } catch (const std::bad_alloc&) {
    THSetLastError(TH_MEMORY_ERROR, "out of memory");
  } catch (const std::exception& error) {
    THSetLastError(TH_RUNTIME_ERROR, error.what());
  }
  if (thread) PyEval_RestoreThread(thread);
  if (THGetLastErrorKind() == TH_OK) return true;
  raise_th_error();
  return false;
}

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_CALLABLE_H_
