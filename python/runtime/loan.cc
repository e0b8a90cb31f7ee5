#include "python/runtime/loan.h"

#include <algorithm>

#include "python/runtime/dlpack_arrays.h"
#include "python/runtime/numpy_arrays.h"
#include "python/runtime/tensor.h"
#include "python/runtime/torch_arrays.h"

namespace thnn::python {
namespace {

// Releasing and retaking the GIL costs about as much as an activation does on this many elements
// when another thread is waiting for it, and nothing noticeable when none is.
constexpr int64_t kElementsWorthReleasing = 8192;

constexpr THLender kFixedLender = {nullptr, nullptr, share_memory};

bool same_view(const THTensor& a, const THTensor& b) {
  return a.data == b.data && a.dtype == b.dtype && a.ndim == b.ndim &&
         std::equal(a.size, a.size + a.ndim, b.size) &&
         std::equal(a.stride, a.stride + a.ndim, b.stride);
}

}  // namespace

Loans::~Loans() {
  for (Loan& loan : *this) {
    if (loan.tensor.storage) THStorage_release(loan.tensor.storage);
    Py_XDECREF(loan.keeper);
  }
}

Match Loans::lend(PyObject* object, const Place& place, Loan** lent) {
  for (Loan& earlier : *this) {
    if (earlier.object == object) {
      *lent = &earlier;
      return Match::kOk;
    }
  }
  if (count_ == kMaxParameters) return refuse(PyExc_TypeError, place, "is one array too many");
  Loan& loan = loans_[count_];
  loan.tensor.storage = nullptr;
  loan.tensor.lender = &kFixedLender;
  loan.object = object;
  loan.keeper = nullptr;
  loan.loans = this;
  loan.place = place;
  loan.written = false;

  Match match;
  if (Py_TYPE(object) == ndarray_type) {
    match = lend_numpy(loan);
  } else if (is_tensor(object)) {
    match = lend_tensor(loan);
  } else if (is_torch(object)) {
    has_torch_ = true;
    match = lend_torch(loan);
  } else if (PyObject_TypeCheck(object, ndarray_type)) {
    match = lend_numpy(loan);
  } else {
    match = lend_dlpack(loan);
  }
  if (match != Match::kOk) {
    Py_XDECREF(loan.keeper);
    return match;
  }
  ++count_;
  *lent = &loan;
  return Match::kOk;
}

Loan* Loans::fresh(int dtype, int device) {
  if (count_ == kMaxParameters) {
    PyErr_SetString(PyExc_TypeError, "the call has too many arrays");
    return nullptr;
  }
  Loan& loan = loans_[count_++];
  THTensor_init(&loan.tensor, static_cast<THDtype>(dtype), device);
  loan.object = loan.keeper = nullptr;
  loan.source = Source::kFresh;
  loan.written = true;
  return &loan;
}

bool Loans::mark_written(Loan& loan, const Place& place) {
  loan.written = true;
  loan.place = place;
  if (loan.source != Source::kNumpyCopy) return true;
  refuse(PyExc_ValueError, place,
         "cannot be written, because its strides are no multiple of its item size");
  return false;
}

bool Loans::is_large() const {
  for (int i = 0; i < count_; ++i) {
    if (count_elements(loans_[i].tensor) >= kElementsWorthReleasing) return true;
  }
  return false;
}

bool Loans::pin() {
  for (Loan& loan : *this) {
    if (loan.source == Source::kTorch && !loan.keeper && !pin_torch(loan)) return false;
  }
  return true;
}

bool Loans::settle() { return !has_torch_ || bump_torch_versions(*this); }

PyObject* Loans::result(Loan& loan, const Loan* like) {
  if (loan.object) return Py_NewRef(loan.object);
  if (loan.tensor.flags & TH_ALIASED) {
    // The input itself is a better alias than a second array, which autograd would not know of.
    for (const Loan& input : *this) {
      if (input.object && input.written && same_view(input.tensor, loan.tensor)) {
        return Py_NewRef(input.object);
      }
    }
  }
  return to_kind_of(like, loan.tensor);
}

bool is_array(PyObject* object) {
  return PyObject_HasAttrString(as_object(Py_TYPE(object)), "__dlpack__");
}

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

THStorage* share_memory(THTensor* lent) {
  HoldGil gil;
  Loan& loan = Loan::of(lent);
  if (loan.source == Source::kTorch && !loan.keeper && !pin_torch(loan)) {
    THSetLastError(TH_RUNTIME_ERROR, take_exception_text().c_str());
    return nullptr;
  }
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
      return pair ? call_helper("thnn._interop", "convert_like", pair.get()) : nullptr;
    }
    default:
      return to_tensor(tensor);
  }
}

}  // namespace thnn::python
