#include "python/runtime/call/binding.h"

namespace thnn::python {

std::string_view Arguments::keyword(Py_ssize_t index) const {
  Py_ssize_t size;
  const char* bytes = PyUnicode_AsUTF8AndSize(PyTuple_GET_ITEM(keywords, index), &size);
  if (bytes) return {bytes, static_cast<size_t>(size)};
  PyErr_Clear();
  return "?";
}

std::string Arguments::text() const {
  std::string text = "(";
  for (Py_ssize_t i = 0; i < positional_count + keyword_count(); ++i) {
    if (i > 0) text += ", ";
    if (i >= positional_count) text.append(keyword(i - positional_count)).append("=");
    text += describe(values[i]);
  }
  return text + ")";
}

bool Binding::bind_rest(const Signature& signature, const Arguments& arguments, int taken,
                        Misfit* misfit) {
  const Py_ssize_t count = arguments.positional_count;
  bool fits = true;
  if (count > taken && !signature.long_args) {
    if (misfit) misfit->cost += Misfit::kCost * static_cast<int>(count - taken - 1);
    fits = note_problem(misfit, [&] {
      return "takes " + std::to_string(taken - signature.method) + " positional arguments, not " +
             std::to_string(count - signature.method);
    });
  }
  for (Py_ssize_t k = 0; k < arguments.keyword_count(); ++k) {
    fits &= bind_keyword(signature, arguments.keyword(k), arguments.values[count + k], misfit);
  }
  for (int i = taken; i < signature.count; ++i) {
    if ((given | signature.optional) & bit(signature.order[i])) continue;
    const char* name = signature.parameters[signature.order[i]].name;
    fits = note_problem(misfit, [&] { return name + std::string(" is missing"); });
  }
  if (signature.outputs & ~given) fits = note_problem(misfit, [] { return "out is missing"; });
  return fits;
}

bool Binding::bind_keyword(const Signature& signature, std::string_view name, PyObject* value,
                           Misfit* misfit) {
  for (int i = 0; i < signature.count; ++i) {
    const int index = signature.order[i];
    const char* declared = signature.parameters[index].name;
    if (*name.data() != *declared || name != declared) continue;  // the first test spares a strlen
    if (given & bit(index)) {
      return note_problem(misfit, [&] { return std::string(name) + " is given twice"; });
    }
    if (value != Py_None || i < signature.positional_count || !(signature.optional & bit(index))) {
      objects[index] = value;
      given |= bit(index);
    }
    return true;
  }
  if (signature.takes_out && name == "out") {
    if (value == Py_None) return true;
    if (signature.outputs) return bind_outputs(signature.outputs, value, misfit);
  }
  if (signature.takes_column && (name == "dtype" || name == "device")) {
    (name == "dtype" ? dtype : device) = value == Py_None ? nullptr : value;
    return true;
  }
  return note_problem(misfit, [&] { return "has no parameter named " + std::string(name); });
}

bool Binding::bind_outputs(uint64_t outputs, PyObject* out, Misfit* misfit) {
  const bool several = PyTuple_Check(out);
  const int count = __builtin_popcountll(outputs);
  if ((several ? PyTuple_GET_SIZE(out) : 1) != count) {
    if (misfit) misfit->cost -= Misfit::kCost + 1;  // it is also noted as missing
    return note_problem(
        misfit, [&] { return "out must be a tuple of " + std::to_string(count) + " tensors"; });
  }
  PyObject* const* item = several ? PySequence_Fast_ITEMS(out) : &out;
  for (const int index : Bits{outputs}) objects[index] = *item++;
  given |= outputs;
  return true;
}

}  // namespace thnn::python
