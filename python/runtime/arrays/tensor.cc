#include "python/runtime/arrays/tensor.h"

#include <cstddef>
#include <cstring>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/mismatch.h"
#include "python/runtime/arrays/numpy.h"

namespace thnn::python {

namespace {

// Overwrites `to`, which holds no storage.
void copy_view(const THTensor& from, THTensor& to) {
  std::memcpy(&to, &from, offsetof(THTensor, size));
  to.lender = nullptr;
  to.flags &= ~kFreshMask;
  for (int axis = 0, ndim = from.ndim; axis < ndim; ++axis) {
    to.size[axis] = from.size[axis];
    to.stride[axis] = from.stride[axis];
  }
  if (to.storage) THStorage_retain(to.storage);
}

// Changes the object behind a snapshot, then takes the snapshot again.
template <typename Change>
bool change_lent(THTensor* snapshot, Change change) {
  HoldGil gil;
  Loan& loan = Loan::of(snapshot);
  TensorObject* owner = as_tensor(loan.object);
  THStorage* old = snapshot->storage;
  // Storage that the call allocated or the object owns can be reused if no one else holds it, so
  // the snapshot lets go first. An alias's storage may run Python code when it dies: that waits.
  const bool reusable = old == owner->tensor.storage && !(owner->tensor.flags & TH_ALIASED);
  if (reusable) THStorage_release(std::exchange(old, nullptr));
  const bool changed = change(&owner->tensor);
  ++owner->revision;
  lend_tensor(loan);
  THStorage_release(old);
  return changed;
}

bool resize_lent(THTensor* snapshot, int ndim, const int64_t* size) {
  return change_lent(snapshot, [&](THTensor* own) { return THTensor_resize(own, ndim, size); });
}

bool alias_lent(THTensor* snapshot, const THTensor* source) {
  return change_lent(
      snapshot, [&](THTensor* own) { return THTensor_alias(own, const_cast<THTensor*>(source)); });
}

constexpr THLender kOwnerLender = {resize_lent, alias_lent, nullptr};

}  // namespace

PyObject* empty_tensor(PyTypeObject* type, int dtype, int device) {
  PyObject* object = type->tp_alloc(type, 0);
  if (object) THTensor_init(&tensor_of(object), static_cast<THDtype>(dtype), device);
  return object;
}

PyObject* copy_as(PyTypeObject* type, PyObject* data, int dtype, int device, bool keep_mask) {
  const Place place = {"", type ? type->tp_name : "thnn.tensor", "data"};
  Ref converted;
  if (PyObject_TypeCheck(data, ndarray_type) || !is_array(data)) {
    converted = Ref(lendable_numpy(data, dtype, place));
    if (!converted) return nullptr;
    data = converted.get();
  }
  Loans loans;
  Loan* loan;
  const Match match = loans.lend(data, place, &loan);
  if (match == Match::kWrongType) {
    refuse(PyExc_TypeError, place, "has an element type that no tensor has: " + describe(data));
  }
  if (match != Match::kOk) return nullptr;

  const THTensor& source = loan->tensor;
  if (dtype < 0) dtype = source.dtype;
  if (device == kSameDevice) device = source.device;
  THTensor& target = loans.fresh(dtype, device).tensor;
  loans.keep_results();
  THClearLastError();
  const bool done = run_lent(loans, loans.is_large() || loans.has_cuda(), false, [&] {
    if (THTensor_resize(&target, source.ndim, source.size)) THTensor_copy(&target, &source);
  });
  if (!done || (keep_mask && th::is_mask(source) && !note_mask(target))) return nullptr;
  Ref copy(empty_tensor(type ? type : tensor_class(dtype, device != TH_CPU), dtype, device));
  if (copy) copy_view(target, tensor_of(copy.get()));
  return copy.release();
}

Match lend_tensor(Loan& loan) {
  const TensorObject* owner = as_tensor(loan.object);
  copy_view(owner->tensor, loan.tensor);
  if (loan.tensor.flags & TH_RESIZABLE) loan.tensor.lender = &kOwnerLender;
  loan.revision = owner->revision;
  loan.source = Source::kOwn;
  return Match::kOk;
}

void commit_view(Loan& loan) {
  if (loan.source != Source::kOwn) return;
  TensorObject* owner = as_tensor(loan.object);
  const THTensor& lent = loan.tensor;
  // The stride of an axis of size 1 moves no element, but stride() shows it.
  const bool unchanged = th::same_elements(owner->tensor, lent) &&
                         std::equal(lent.stride, lent.stride + lent.ndim, owner->tensor.stride);
  // A later revision is another thread's, and stands.
  if (owner->revision != loan.revision || unchanged || owner->tensor.dtype != loan.tensor.dtype ||
      owner->tensor.device != loan.tensor.device) {
    return;
  }
  THStorage* old = owner->tensor.storage;
  copy_view(loan.tensor, owner->tensor);
  loan.revision = ++owner->revision;
  THStorage_release(old);
}

PyObject* to_tensor(const THTensor& tensor) {
  PyTypeObject* type = tensor_class(tensor.dtype, tensor.device != TH_CPU);
  TensorObject* object = PyObject_New(TensorObject, type);
  if (!object) return nullptr;
  object->weak_references = nullptr;
  object->revision = 0;
  copy_view(tensor, object->tensor);
  return as_object(object);
}

PyObject* copy_to_tensor(PyObject* data, int dtype, int device) {
  return copy_as(nullptr, data, dtype, device, /*keep_mask=*/true);
}

PyObject* view_as_tensor(PyObject* array) {
  const Place place = {"", "thnn.from_dlpack", "array"};
  Loans loans;
  Loan* loan;
  const Match match = loans.lend(array, place, &loan);
  if (match != Match::kOk) {
    return raise_mismatch(match, place, "a DLPack array of an element type that tensors have",
                          array);
  }
  if (loan->source == Source::kNumpyCopy) {
    refuse(PyExc_ValueError, place,
           "cannot be viewed, because its strides are no multiple of its item size");
    return nullptr;
  }
  loans.keep_results();
  if (!DeviceScope().enter(loans, false)) return nullptr;  // orders the streams
  THTensor& view = loan->tensor;
  if (loan->source != Source::kOwn) {
    const bool is_mask = th::is_mask(view);
    if (!(view.storage = share_memory(&view)) || (is_mask && !th::mark_as_mask(view))) {
      return raise_th_error();
    }
  }
  view.flags &= th::kViewFlags;
  return to_tensor(view);
}

bool fill_with_zeros(THTensor* tensor) {
  static int64_t zero = 0;
  THTensor source = th::row_major(&zero, tensor->dtype, TH_CPU, th::Shape(*tensor));
  std::memset(source.stride, 0, sizeof source.stride);
  return THTensor_copy(tensor, &source);
}

}  // namespace thnn::python
