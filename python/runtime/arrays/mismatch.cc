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

std::string given_text(Match match, PyObject* given) {
  if (match != Match::kOutOfRange) return describe(given);
  const std::string digits = utf8(Ref(PyObject_Str(given)).get());
  return digits.size() <= 40 && digits != "?" ? digits : "";
}

std::string mismatch_text(Match match, const std::string& wanted, const std::string& given) {
  if (match != Match::kOutOfRange) return "must be " + wanted + ", not " + given;
  return (given.empty() ? "" : "is " + given + ", which ") + "does not fit in " + wanted;
}

PyObject* raise_mismatch(Match match, const Place& place, const std::string& wanted,
                         PyObject* given, const std::string& postscript) {
  if (match == Match::kRaised) return nullptr;
  const bool overflows = match == Match::kOutOfRange;
  refuse(overflows ? PyExc_OverflowError : PyExc_TypeError, place,
         mismatch_text(match, wanted, given_text(match, given)) + (overflows ? "" : postscript));
  return nullptr;
}

}  // namespace thnn::python
