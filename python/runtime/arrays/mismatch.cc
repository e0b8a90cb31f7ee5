#include "python/runtime/arrays/mismatch.h"

#include "python/runtime/arrays/tensor.h"

namespace thnn::python {

std::string describe(PyObject* object) {
  std::string text = type_name(object);
  if (!is_array(object)) return text;
  if (!is_tensor(object)) {
    Ref dtype(PyObject_GetAttrString(object, "dtype"));
    if (dtype) text = utf8(Ref(PyObject_Str(dtype.get())).get()) + " " + text;
    PyErr_Clear();
  }
  Ref device(PyObject_GetAttrString(object, "device"));
  PyErr_Clear();
  const std::string where = device ? utf8(Ref(PyObject_Str(device.get())).get()) : "cpu";
  return where == "cpu" ? text : text + " on " + where;
}

std::string tensor_type_text(int dtype, bool cuda) {
  return th::kDtypes[dtype].name + std::string(cuda ? " CUDA tensor" : " tensor");
}

std::string tensor_types_text(unsigned dtypes, bool cuda) {
  if (dtypes == 0) return cuda ? "a CPU tensor" : "a CUDA tensor";
  std::string text = th::kDtypes[*Bits{dtypes}].name[0] == 'i' ? "an " : "a ";
  for (const int dtype : Bits{dtypes}) {
    const int remaining = __builtin_popcount(dtypes >> dtype) - 1;
    if (remaining == 0) return text + tensor_type_text(dtype, cuda);
    text += th::kDtypes[dtype].name + std::string(remaining > 1 ? ", " : " or ");
  }
  return text;
}

void Misfit::note_argument(const char* name, Match outcome, std::string expected,
                           PyObject* object) {
  if (argument) return;
  argument = name;
  match = outcome;
  wanted = std::move(expected);
  given = match == Match::kOutOfRange ? utf8(Ref(PyObject_Str(object)).get()) : describe(object);
}

PyObject* Misfit::raise(const std::string& function, const std::string& arguments,
                        const std::string& signature) const {
  const bool overflows = problem.empty() && match == Match::kOutOfRange;
  std::string text = problem;
  if (overflows) {
    const bool printable = given.size() <= 40 && given != "?";
    text = argument + (printable ? " is " + given + ", which" : "") + " does not fit in " + wanted;
  } else if (problem.empty() && argument) {
    text = argument + (" must be " + wanted) + ", not " + given;
  }
  if (!arguments.empty()) text += "\n  given:    " + arguments + "\n  expected: " + signature;
  return PyErr_Format(overflows ? PyExc_OverflowError : PyExc_TypeError, "%s: %s", function.c_str(),
                      text.c_str());
}

PyObject* raise_mismatch(Match match, const Place& place, const std::string& wanted,
                         PyObject* given) {
  if (match == Match::kRaised) return nullptr;
  Misfit misfit;
  misfit.note_argument(place.argument, match, wanted, given);
  return misfit.raise(std::string(place.prefix) + place.function);
}

}  // namespace thnn::python
