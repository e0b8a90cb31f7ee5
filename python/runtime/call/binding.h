// Puts the arguments of a call at their parameters, for kernels and overloads alike.
#pragma once

#include <algorithm>
#include <string_view>

#include "python/runtime/arrays/mismatch.h"

namespace thnn::python {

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

// Returns false. `text` is a function so that a call that goes on to succeed builds no strings.
template <typename Text>
bool note_problem(Misfit* misfit, Text text) {
  if (!misfit) return false;
  misfit->cost += Misfit::kCost;
  if (misfit->problem.empty()) misfit->problem = text();
  return false;
}

class Binding {
 public:
  // It goes on after a problem, so that a `misfit` hears of them all.
  bool bind(const Signature& signature, const Arguments& arguments, Misfit* misfit) {
    const Py_ssize_t count = arguments.positional_count;
    const int taken = static_cast<int>(std::min<Py_ssize_t>(count, signature.positional_count));
    uint64_t bits = 0;
    for (int i = 0; i < taken; ++i) {
      objects[signature.order[i]] = arguments.values[i];
      bits |= bit(signature.order[i]);
    }
    given = bits;
    dtype = device = nullptr;
    const bool gathers = signature.long_args && taken == signature.positional_count &&
                         (count > taken || !PySequence_Check(arguments.values[taken - 1]));
    trailing_start = gathers ? taken - 1 : -1;
    const bool complete = taken == signature.count && (count == taken || gathers);
    return (complete && !arguments.keywords && !signature.outputs) ||
           bind_rest(signature, arguments, taken, misfit);
  }

  PyObject* objects[kMaxParameters];  // by parameter, where `given` has its bit
  uint64_t given;
  int trailing_start;  // of the integers that long_args gathers, or -1
  PyObject* dtype;     // null if left out, like `device`
  PyObject* device;

 private:
  bool bind_rest(const Signature& signature, const Arguments& arguments, int taken, Misfit* misfit);
  bool bind_keyword(const Signature& signature, std::string_view name, PyObject* value,
                    Misfit* misfit);
  bool bind_outputs(uint64_t outputs, PyObject* out, Misfit* misfit);
};

}  // namespace thnn::python
