// One call of a method or a function that has overloads.
#pragma once

#include "python/runtime/call/operands.h"
#include "python/runtime/call/steps.h"

namespace thnn::python {

struct FunctionObject {
  Callable base;
  const Library* library;
  const Function* function;
};

class Dispatch {
 public:
  Dispatch(FunctionObject& self, const Arguments& arguments)
      : self_(self), arguments_(arguments), operands_(self.base.name), call_(self.base.name) {}

  PyObject* run();

 private:
  const Option& option(const Overload& overload) const {
    return self_.library->options[overload.option];
  }
  Thunk thunk(const Overload& overload, Column column) const;

  // dispatch.cc: finds the overload.
  bool is_worth_trying(const Overload& overload, bool numbers) const;
  Fit fit(const Overload& overload, bool numbers, Misfit* misfit);
  Fit fit_column(const Overload& overload, Misfit* misfit);
  Fit follow_twin(const Overload& overload);
  Fit convert(const Overload& overload, bool numbers, Misfit* misfit);

  // dispatch_errors.cc
  void note_argument(Misfit& misfit, const Overload& overload, int index, Match match,
                     std::string wanted);
  std::string columns_text(const Overload& overload, bool cuda) const;
  PyObject* raise_no_match();

  // dispatch_results.cc: calls it.
  PyObject* invoke(const Overload& overload);
  bool is_given_masks(const Overload& overload, bool (*is_mask)(const THTensor&)) const;
  bool prepare(const Overload& overload);
  PyObject* own_result(const Overload& overload);
  PyObject* returned_operands(const Overload& overload);

  FunctionObject& self_;
  const Arguments arguments_;
  Operands operands_;
  Steps call_;
  Binding binding_;
  Column column_;
  Loan* leader_;
  const Overload* chosen_ = nullptr;
};

}  // namespace thnn::python
