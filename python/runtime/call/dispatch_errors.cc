// The error for a call that fits no overload.
#include <algorithm>
#include <cstring>

#include "python/runtime/call/dispatch.h"

namespace thnn::python {

void Dispatch::note_argument(Misfit& misfit, const Overload& overload, int index, Match match,
                             std::string wanted) {
  const Parameter& operand = overload.parameters[index];
  // An array of the wrong type, or a number too large, is nearer than a different kind of thing.
  PyObject* culprit = operands_.culprit;
  const bool takes_arrays = operand.type == Type::kTensor || operand.type == Type::kTensors ||
                            operand.type == Type::kStorage;
  const bool is_part = culprit != binding_.objects[index];
  const bool same_kind = operand.type == Type::kSparse ? is_part
                         : takes_arrays ? is_array(culprit)
                                        : PyNumber_Check(culprit) && !is_array(culprit);
  misfit.cost += match == Match::kOutOfRange ? 1 : same_kind ? 2 : 3;
  if (misfit.argument) return;
  misfit.argument = overload.outputs & bit(index) ? "out" : operand.name;
  misfit.match = match;
  misfit.wanted = std::move(wanted);
  misfit.given = given_text(match, culprit);
  const bool trailing = operand.type == Type::kIntegers && binding_.trailing_start >= 0;
  if (match == Match::kWrongType && (is_part || trailing)) {
    misfit.given.insert(0, "one that holds ");
  }
  if (match == Match::kOutOfRange) {
    misfit.wanted = scalar_type_text(
        operand.type == Type::kIntegers ? Type::kInt64 : concrete_type(operand.type, column_));
  }
}

std::string Dispatch::columns_text(const Overload& overload, bool cuda) const {
  const auto exists = [&](Column column) { return thunk(overload, column); };
  return tensor_types_text(column_types(cuda, exists), cuda);
}

PyObject* Dispatch::raise_no_match() {
  const Function& function = *self_.function;
  std::vector<Misfit> misfits(function.overload_count);
  for (int i = 0; i < function.overload_count; ++i) {
    if (fit(function.overloads[i], true, &misfits[i]) == Fit::kRaised) return nullptr;
  }
  const Misfit& nearest = *std::min_element(misfits.begin(), misfits.end(),
                                            [](auto& a, auto& b) { return a.cost < b.cost; });

  std::string problem = nearest.problem;
  const bool overflows = problem.empty() && nearest.match == Match::kOutOfRange;
  if (problem.empty() && nearest.argument) {
    // Overloads that are just as near and stumble over the same argument add what they would take.
    std::vector<std::string> wanted;
    for (const Misfit& other : misfits) {
      if (other.cost == nearest.cost && other.problem.empty() && other.argument &&
          std::strcmp(other.argument, nearest.argument) == 0 &&
          std::find(wanted.begin(), wanted.end(), other.wanted) == wanted.end()) {
        problem += (wanted.empty() ? "" : " or ") + other.wanted;
        wanted.push_back(other.wanted);
      }
    }
    problem =
        nearest.argument +
        (" " + mismatch_text(nearest.match, overflows ? nearest.wanted : problem, nearest.given));
  }

  const char* marked = function.overloads[&nearest - misfits.data()].text;
  std::string listing;
  for (int i = 0; i < function.overload_count; ++i) {
    const char* signature = function.overloads[i].text;
    const auto same = [&](const Overload& other) { return other.text == signature; };
    if (std::any_of(function.overloads, function.overloads + i, same)) continue;
    listing +=
        (signature == marked ? "\n  > " : "\n    ") + (function.name + std::string(signature));
  }
  return PyErr_Format(overflows ? PyExc_OverflowError : PyExc_TypeError,
                      "%s: %s\n  given: %s\n  overloads, with > at the nearest:%s", function.name,
                      problem.c_str(), arguments_.text().c_str(), listing.c_str());
}

}  // namespace thnn::python
