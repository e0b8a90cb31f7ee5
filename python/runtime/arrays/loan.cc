#include "python/runtime/arrays/loan.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "python/runtime/arrays/dlpack.h"
#include "python/runtime/arrays/numpy.h"
#include "python/runtime/arrays/tensor.h"
#include "python/runtime/arrays/torch.h"

namespace thnn::python {
namespace {

constexpr THLender kFixedLender = {nullptr, nullptr, share_memory};

// The keeper is the list of all arrays made so far, because their loans last until the call ends.
bool resize_in_library(THTensor* tensor, int ndim, const int64_t* size) {
  HoldGil gil;
  Loan& loan = Loan::of(tensor);
  if (!loan.keeper) loan.keeper = PyList_New(0);
  Ref request(Py_BuildValue("(ONs)", loan.like, integer_tuple(ndim, size),
                            th::kDtypes[tensor->dtype].name));
  Ref array(request && loan.keeper ? call_helper("thnn.cuda", "_allocate_like", request.get())
                                   : nullptr);
  if (!array || PyList_Append(loan.keeper, array.get()) < 0) {
    return fail(TH_MEMORY_ERROR, take_exception_text());
  }
  Loan* made;
  if (loan.loans->lend(array.get(), {"", "allocation", "the result"}, &made) != Match::kOk) {
    return fail(TH_RUNTIME_ERROR, take_exception_text());
  }
  const THLender* lender = tensor->lender;
  THStorage_release(tensor->storage);
  *tensor = made->tensor;
  tensor->lender = lender;
  tensor->flags = TH_RESIZABLE;
  return true;
}

bool alias_fresh(THTensor* tensor, const THTensor* source) {
  const THLender* lender = std::exchange(tensor->lender, nullptr);
  const bool done = THTensor_alias(tensor, const_cast<THTensor*>(source));
  tensor->lender = lender;
  return done;
}

constexpr THLender kLibraryLender = {resize_in_library, alias_fresh, share_memory};

}  // namespace

struct Loans::Overflow {
  std::deque<Loan> loans;
  std::unordered_map<PyObject*, Loan*> by_object;
};

void Loans::release_overflow() {
  for (int i = kOnStack; i < count_; ++i) overflow_at(i).release();
  delete overflow_;
}

Loan& Loans::overflow_at(int index) { return overflow_->loans[index - kOnStack]; }

Loan& Loans::next_in_overflow() {
  if (!overflow_) overflow_ = new Overflow;
  overflow_->loans.resize(count_ - kOnStack + 1);
  return overflow_->loans.back();
}

bool Loans::holds(const THTensor* tensor) {
  for (const Loan& loan : *this) {
    if (&loan.tensor == tensor) return true;
  }
  return false;
}

Match Loans::lend_anew(PyObject* object, const Place& place, Loan** lent) {
  if (PyFloat_CheckExact(object) || PyLong_CheckExact(object)) return Match::kWrongType;
  if (overflow_ && overflow_->by_object.count(object)) {
    *lent = overflow_->by_object[object];
    return Match::kOk;
  }
  Loan& loan = next();
  loan.tensor.storage = nullptr;
  loan.tensor.lender = &kFixedLender;
  loan.object = object;
  loan.keeper = nullptr;
  loan.loans = this;
  loan.place = place;
  loan.written = loan.unread = loan.offers_stream = false;

  Match match;
  if (Py_TYPE(object) == ndarray_type) {
    match = lend_numpy(loan);
  } else if (Py_TYPE(object)->tp_base == tensor_type) {
    match = lend_tensor(loan);
  } else if (is_torch(object)) {
    match = lend_torch(loan, /*first=*/!std::exchange(has_torch_, true));
  } else if (is_tensor(object)) {
    match = lend_tensor(loan);
  } else if (PyObject_TypeCheck(object, ndarray_type)) {
    match = lend_numpy(loan);
  } else {
    match = lend_dlpack(loan);
  }
  if (match != Match::kOk) {
    Py_XDECREF(loan.keeper);
    return match;
  }
  has_cuda_ |= loan.tensor.device != TH_CPU;
  elements_ += std::min(th::numel(loan.tensor), kElementsWorthReleasing);
  if (++count_ > kOnStack) overflow_->by_object.emplace(object, &loan);
  *lent = &loan;
  return Match::kOk;
}

Loan& Loans::fresh(int dtype, int device, const Loan* like) {
  Loan& loan = next();
  ++count_;
  THTensor_init(&loan.tensor, static_cast<THDtype>(dtype), device);
  loan.object = loan.keeper = nullptr;
  loan.source = Source::kFresh;
  if (like && like->offers_stream && like->tensor.device == device) {
    loan.tensor.lender = &kLibraryLender;
    loan.like = like->object;
    loan.loans = this;
  }
  loan.offers_stream = false;
  has_cuda_ |= device != TH_CPU;
  loan.written = true;
  return loan;
}

bool Loans::refuse_write(const Place& place) {
  refuse(PyExc_ValueError, place,
         "cannot be written, because its strides are no multiple of its item size");
  return false;
}

bool Loans::check_torch_memory() {
  for (const Loan& loan : *this) {
    if (loan.source == Source::kTorch && !check_torch(loan)) return false;
    if (loan.source == Source::kOwn && !loan.unread && !check_torch_view(loan.tensor, loan.place)) {
      return false;
    }
  }
  return true;
}

bool Loans::settle() { return !has_torch_ || bump_torch_versions(*this); }

PyObject* Loans::result(Loan& loan, const Loan* like) {
  if (loan.object) return Py_NewRef(loan.object);
  if (loan.tensor.flags & TH_ALIASED) {
    // The input itself is a better alias than a second array, which autograd would not know of.
    for (const Loan& input : *this) {
      if (input.object && input.written && th::same_elements(input.tensor, loan.tensor)) {
        return Py_NewRef(input.object);
      }
    }
  }
  if (loan.keeper && !loan.tensor.storage) return PySequence_GetItem(loan.keeper, -1);
  return to_kind_of(like, loan.tensor);
}

bool is_array(PyObject* object) {
  // Overloads ask this of most arguments, and looking for an attribute that is absent is slow.
  if (PyFloat_CheckExact(object) || PyLong_Check(object) || PyTuple_Check(object) ||
      PyList_Check(object) || object == Py_None) {
    return false;
  }
  return PyObject_HasAttrString(as_object(Py_TYPE(object)), "__dlpack__");
}

THStorage* share_memory(THTensor* lent) {
  HoldGil gil;
  Loan& loan = Loan::of(lent);
  if (loan.source == Source::kTorch) return share_torch(loan);
  return storage_owned_by(Py_NewRef(loan.keeper ? loan.keeper : loan.object), *lent);
}

PyObject* to_kind_of(const Loan* like, const THTensor& tensor) {
  switch (like ? like->source : Source::kOwn) {
    case Source::kNumpy:
    case Source::kNumpyCopy:
      return tensor.device == TH_CPU ? to_numpy(tensor) : to_tensor(tensor);
    case Source::kTorch:
      return to_torch(tensor);
    case Source::kDlpack: {
      Ref own(to_tensor(tensor));
      Ref pair(own ? PyTuple_Pack(2, own.get(), like->object) : nullptr);
      return pair ? call_helper("thnn._tensors.interop", "convert_like", pair.get()) : nullptr;
    }
    default:
      return to_tensor(tensor);
  }
}

}  // namespace thnn::python
