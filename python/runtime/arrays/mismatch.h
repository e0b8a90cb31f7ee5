// How error messages put arguments that do not fit, for kernels and overloads alike.
#pragma once

#include "python/runtime/support.h"

namespace thnn::python {

// Such as "float64 numpy.ndarray" or "str".
std::string describe(PyObject* object);
std::string tensor_type_text(int dtype, bool cuda);
// `dtypes` has a bit for each element type that would do.
std::string tensor_types_text(unsigned dtypes, bool cuda);

// Why a call does not fit a signature. It is worked out only once the call has failed.
struct Misfit {
  static constexpr int kCost = 4;  // of one problem: more than that of any one wrong argument

  // Keeps the first argument that did not convert. `object` is what the message calls given.
  void note_argument(const char* name, Match outcome, std::string expected, PyObject* object);
  // Raises the TypeError or OverflowError, and returns null. Unless they are empty, the call's
  // `arguments` follow, above the `signature` that they should have had.
  PyObject* raise(const std::string& function, const std::string& arguments = "",
                  const std::string& signature = "") const;

  int cost = 0;         // how far off the call is
  std::string problem;  // the first with the list itself, which is reported ahead of any argument
  const char* argument = nullptr;
  Match match = Match::kWrongType;
  std::string wanted;
  std::string given;  // its kind, or for kOutOfRange its digits
};

// Raises the error for one conversion that failed, and returns null.
PyObject* raise_mismatch(Match match, const Place& place, const std::string& wanted,
                         PyObject* given);

}  // namespace thnn::python
