// Chooses the element type and the device of a call, for kernels and overloads alike.
#pragma once

#include "python/runtime/arrays/loan.h"
#include "python/runtime/call/binding.h"

namespace thnn::python {

// How the objects of kernels, ops and overloaded functions start.
struct Callable {
  PyObject base;
  vectorcallfunc vectorcall;
  const char* scope;   // the class that holds it with a dot, or ""
  const char* prefix;  // such as the column
  const char* name;
  const char* doc;
  PyObject* module;
  PyObject* cuda_loader;  // returns the namespace that holds `cuda_twin`
  PyObject* cuda_twin;    // the callable of the same name that has the CUDA columns

  std::string full_name() const { return std::string(prefix) + name; }
};

struct Column {
  int dtype = TH_FLOAT;
  int device = TH_CPU;

  bool cuda() const { return device != TH_CPU; }
};

// With kCudaTwin, the column is one of the callable's `cuda_twin`.
enum class Fit { kYes, kNo, kRaised, kCudaTwin };

// A bit for each element type whose column on this kind of device passes `exists`.
template <typename Exists>
unsigned column_types(bool cuda, Exists exists) {
  unsigned dtypes = 0;
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
    if (exists(Column{dtype, cuda ? 0 : TH_CPU})) dtypes |= 1u << dtype;
  }
  return dtypes;
}

// These two give false with an exception. The twin may stay null.
bool read_column_keywords(const Binding& binding, Column* column);
bool load_cuda_twin(Callable& self);
// For a call that names no type and has no Float column: the widest of `dtypes`, reals first.
int default_type(unsigned dtypes);

// The column of `leader`, which may be null, unless the keywords `dtype` and `device` say
// otherwise.
template <typename Exists>
Fit choose_column(Callable& self, const Loan* leader, const Binding& binding, Exists exists,
                  Column* column) {
  *column = leader ? Column{leader->tensor.dtype, leader->tensor.device} : Column{};
  if ((binding.dtype || binding.device) && !read_column_keywords(binding, column)) {
    return Fit::kRaised;
  }
  if (column->cuda()) {
    if (self.cuda_loader && !load_cuda_twin(self)) return Fit::kRaised;
    if (self.cuda_twin) return Fit::kCudaTwin;
  }
  if (exists(*column)) return Fit::kYes;
  if (leader || binding.dtype) return Fit::kNo;
  column->dtype = default_type(column_types(column->cuda(), exists));
  return exists(*column) ? Fit::kYes : Fit::kNo;
}

}  // namespace thnn::python
