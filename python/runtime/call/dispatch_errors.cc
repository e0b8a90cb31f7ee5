// The error for a call that fits no overload.
#include <algorithm>
#include <cstring>
#include <set>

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
  const char* name = overload.outputs & bit(index) ? "out" : operand.name;
  misfit.note_argument(name, match, std::move(wanted), culprit);
  const bool trailing = operand.type == Type::kIntegers && binding_.trailing_start >= 0;
  if (match == Match::kWrongType && (is_part || trailing)) {
    misfit.given.insert(0, "one that holds ");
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
  const auto nearest = std::min_element(misfits.begin(), misfits.end(),
                                        [](auto& a, auto& b) { return a.cost < b.cost; });

  // Overloads that are just as near and stumble over the same argument add what they would take.
  if (nearest->argument && nearest->match == Match::kWrongType) {
    std::set<std::string> wanted = {nearest->wanted};
    for (auto other = nearest + 1; other != misfits.end(); ++other) {
      if (other->cost == nearest->cost && other->problem.empty() && other->argument &&
          std::strcmp(other->argument, nearest->argument) == 0 &&
          wanted.insert(other->wanted).second) {
        nearest->wanted += " or " + other->wanted;
      }
    }
  }

  const char* marked = function.overloads[nearest - misfits.begin()].text;
  std::string listing = "one of these overloads, with > at the nearest";
  for (int i = 0; i < function.overload_count; ++i) {
    const char* signature = function.overloads[i].text;
    const auto same = [&](const Overload& other) { return other.text == signature; };
    if (std::any_of(function.overloads, function.overloads + i, same)) continue;
    listing +=
        (signature == marked ? "\n  > " : "\n    ") + (function.name + std::string(signature));
  }
  return nearest->raise(function.name, arguments_.text(), listing);
}

}  // namespace thnn::python
