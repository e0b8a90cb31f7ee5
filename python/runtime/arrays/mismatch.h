// How error messages put an argument that does not convert.
#pragma once

#include "python/runtime/support.h"

namespace thnn::python {

// Such as "float64 numpy.ndarray" or "str".
std::string describe(PyObject* object);
std::string tensor_type_text(int dtype, bool cuda);
// `dtypes` has a bit for each element type that would do.
std::string tensor_types_text(unsigned dtypes, bool cuda);

// What was given: its kind, or for kOutOfRange its digits, unless those are too many to print.
std::string given_text(Match match, PyObject* given);
// Such as "must be int32, not str", from `given_text`.
std::string mismatch_text(Match match, const std::string& wanted, const std::string& given);
// Raises the TypeError or OverflowError for a conversion that failed, and returns null.
PyObject* raise_mismatch(Match match, const Place& place, const std::string& wanted,
                         PyObject* given, const std::string& postscript = "");

}  // namespace thnn::python
