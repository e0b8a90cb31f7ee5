// One call of a method or a function that has overloads.
#ifndef THNN_PYTHON_RUNTIME_DISPATCH_H_
#define THNN_PYTHON_RUNTIME_DISPATCH_H_

#include "python/runtime/callable.h"
#include "python/runtime/operands.h"
#include "python/runtime/steps.h"

namespace thnn::python {

struct FunctionObject {
  Callable base;
  const Library* library;
  const Function* function;
};

bool init_function_types(PyObject* runtime);
// Adds the functions to `module`, and the methods to the class `module.TensorMethods`.
bool add_functions(PyObject* module, const Library& library);

// Why an overload does not fit. It is filled in only after every overload has failed.
struct Misfit {
  int cost = 0;  // the nearest overload has the lowest
  Match match = Match::kWrongType;
  std::string problem;  // with the argument list as a whole; or else the next three
  const char* argument = nullptr;
  std::string wanted;
  std::string given;
};

class Dispatch {
 public:
  Dispatch(FunctionObject& self, const Arguments& arguments)
      : self_(self), arguments_(arguments), operands_(self.base.name), call_(self.base.name) {}

  PyObject* run();

 private:
  enum class Fit { kYes, kNo, kRaised, kCudaTwin };

  const Option& option(const Overload& overload) const {
    return self_.library->options[overload.option];
  }
  Thunk thunk(const Overload& overload, Column column) const;

  // dispatch.cc: finds the overload.
  bool is_worth_trying(const Overload& overload, bool numbers) const;
  Fit fit(const Overload& overload, bool numbers, Misfit* misfit);
  bool bind(const Overload& overload, Misfit* misfit);
  bool bind_keyword(const Overload& overload, std::string_view name, PyObject* value,
                    Misfit* misfit);
  bool bind_outputs(const Overload& overload, PyObject* out);
  Fit choose_column(const Overload& overload, Misfit* misfit);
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
  PyObject* objects_[kMaxParameters];  // by operand, where `call_.given` has its bit
  Py_ssize_t trailing_start_;          // of the integers that long_args gathers, or -1
  PyObject* dtype_;
  PyObject* device_;
  Column column_;
  Loan* leader_;
  const Overload* chosen_ = nullptr;
};

inline uint64_t bit(int index) { return uint64_t{1} << index; }
inline int lowest_bit(uint64_t mask) { return __builtin_ctzll(mask); }

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_DISPATCH_H_
