#include "python/runtime/torch_arrays.h"

#include <cstring>

#include "python/runtime/dlpack_arrays.h"
#include "python/runtime/tensor.h"
#include "th/THCuda.h"

namespace thnn::python {
namespace {

// What the runtime uses of torch. It is looked up at the first torch tensor and kept for good.
struct Torch {
  PyTypeObject* base_type = nullptr;
  const DLPackExchangeAPI* exchange = nullptr;
  PyGetSetDef* requires_grad = nullptr;
  PyObject* is_neg = nullptr;
  PyObject* is_grad_enabled = nullptr;
  PyObject* increment_version = nullptr;
} torch;

PyObject* attribute(const char* module, const char* name) {
  Ref imported(PyImport_ImportModule(module));
  return imported ? PyObject_GetAttrString(imported.get(), name) : nullptr;
}

bool look_up_torch(PyObject* tensor) {
  PyObject* base = as_object(torch.base_type);
  Ref capsule(PyObject_GetAttrString(as_object(Py_TYPE(tensor)), "__dlpack_c_exchange_api__"));
  const auto* header = static_cast<const DLPackExchangeAPIHeader*>(
      capsule ? PyCapsule_GetPointer(capsule.get(), "dlpack_exchange_api") : nullptr);
  while (header && header->version.major != DLPACK_MAJOR_VERSION) header = header->prev_api;
  const auto* exchange = reinterpret_cast<const DLPackExchangeAPI*>(header);
  if (!exchange || !exchange->dltensor_from_py_object_no_sync) return false;

  Ref requires_grad(PyObject_GetAttrString(base, "requires_grad"));
  if (!requires_grad || !Py_IS_TYPE(requires_grad.get(), &PyGetSetDescr_Type)) return false;
  torch.requires_grad = reinterpret_cast<PyGetSetDescrObject*>(requires_grad.get())->d_getset;
  if (!(torch.is_neg = PyObject_GetAttrString(base, "is_neg")) ||
      !(torch.is_grad_enabled = attribute("torch", "is_grad_enabled")) ||
      !(torch.increment_version = attribute("torch._C", "_increment_version"))) {
    return false;
  }
  torch.exchange = exchange;
  return true;
}

// 1, 0, or -1 with an exception.
int truth(PyObject* owned) {
  Ref value(owned);
  if (owned == Py_False) return 0;
  return owned ? PyObject_IsTrue(owned) : -1;
}

int truth_of_method(PyObject* object, const char* name) {
  return truth(PyObject_CallMethod(object, name, nullptr));
}

Match borrow(Loan& loan) {
  DLTensor view;
  if (torch.exchange->dltensor_from_py_object_no_sync(loan.object, &view) != 0) {
    return refuse(PyExc_TypeError, loan.place,
                  "is not a strided tensor in memory: " + take_exception_text());
  }
  return read_dltensor(view, loan);
}

// Why the tensor may not be resized; "" if it may, and null with an exception.
const char* resize_obstacle(Loan& loan) {
  if (count_elements(loan.tensor) == 0) return "";
  const int is_view = truth_of_method(loan.object, "_is_view");
  const int is_offset = is_view == 0 ? truth_of_method(loan.object, "storage_offset") : is_view;
  if (is_offset != 0) return is_offset < 0 ? nullptr : "it is a view";
  for (Loan& other : *loan.loans) {
    // torch keeps one Python object for each storage.
    if (&other != &loan && other.source == Source::kTorch && other.keeper == loan.keeper) {
      return "it shares storage with another argument";
    }
  }
  return "";
}

bool fail(THErrorKind kind, const std::string& message) {
  THSetLastError(kind, message.c_str());
  return false;
}

// The tensor moves to new storage. Growing the old one would write over whatever lies behind it,
// even from an empty view, and would free memory that another thread may be using.
bool resize_torch(THTensor* tensor, int ndim, const int64_t* size) {
  HoldGil gil;
  Loan& loan = Loan::of(tensor);
  const char* obstacle = loan.loans->pin() ? resize_obstacle(loan) : nullptr;
  if (!obstacle) return fail(TH_RUNTIME_ERROR, take_exception_text());
  if (*obstacle)
    return fail(TH_VALUE_ERROR, std::string("it cannot be resized, since ") + obstacle);
  Ref shape(integer_tuple(ndim, size));
  Ref fresh(shape ? PyObject_CallMethod(loan.object, "new_empty", "(O)", shape.get()) : nullptr);
  if (!fresh) return fail(TH_MEMORY_ERROR, take_exception_text());
  if (!Ref(PyObject_CallMethod(loan.object, "set_", "(O)", fresh.get()))) {
    return fail(TH_VALUE_ERROR, take_exception_text());
  }
  PyObject* storage = PyObject_CallMethod(fresh.get(), "untyped_storage", nullptr);
  if (!storage) return fail(TH_MEMORY_ERROR, take_exception_text());
  Py_SETREF(loan.keeper, storage);
  // Borrowed from `fresh`, because another thread may have moved the tensor on by now.
  PyObject* object = std::exchange(loan.object, fresh.get());
  const Match match = borrow(loan);
  loan.object = object;
  return match == Match::kOk || fail(TH_RUNTIME_ERROR, take_exception_text());
}

constexpr THLender kTorchLender = {resize_torch, nullptr, share_memory};

}  // namespace

bool is_torch(PyObject* object) {
  if (torch.base_type) {
    return Py_TYPE(object)->tp_base == torch.base_type ||
           PyObject_TypeCheck(object, torch.base_type);
  }
  for (PyTypeObject* type = Py_TYPE(object); type; type = type->tp_base) {
    if (std::strcmp(type->tp_name, "torch._C.TensorBase") == 0) {
      torch.base_type = type;
      return true;
    }
  }
  return false;
}

Match lend_torch(Loan& loan) {
  if (!torch.exchange && !look_up_torch(loan.object)) {
    PyErr_Clear();
    return refuse(PyExc_TypeError, loan.place,
                  "comes from a torch that lacks DLPack's C exchange API; upgrade torch");
  }
  int tracked = truth(torch.requires_grad->get(loan.object, torch.requires_grad->closure));
  if (tracked > 0) tracked = truth(PyObject_CallNoArgs(torch.is_grad_enabled));
  if (tracked < 0) return Match::kRaised;
  if (tracked) {
    return refuse(PyExc_ValueError, loan.place,
                  "requires grad, and this call would cut its gradient; call it inside a "
                  "torch.autograd.Function or torch.no_grad(), or pass a detached tensor");
  }
  const int negated = truth(PyObject_Vectorcall(torch.is_neg, &loan.object, 1, nullptr));
  if (negated < 0) return Match::kRaised;
  if (negated) {
    return refuse(PyExc_ValueError, loan.place, "is lazily negated; pass its resolve_neg()");
  }
  loan.source = Source::kTorch;
  loan.tensor.lender = &kTorchLender;
  const Match match = borrow(loan);
  if (match != Match::kOk || loan.tensor.device == TH_CPU) return match;
  loan.offers_stream = true;
  const int failed = torch.exchange->current_work_stream(kDLCUDA, loan.tensor.device, &loan.stream);
  return failed ? Match::kRaised : Match::kOk;
}

bool pin_torch(Loan& loan) {
  loan.keeper = PyObject_CallMethod(loan.object, "untyped_storage", nullptr);
  return loan.keeper != nullptr;
}

bool bump_torch_versions(Loans& loans) {
  PyObject* written[kMaxParameters];
  int count = 0;
  for (const Loan& loan : loans) {
    if (loan.source == Source::kTorch && loan.written) written[count++] = loan.object;
  }
  if (count == 0) return true;
  Ref tensors(PyTuple_New(count));
  if (!tensors) return false;
  for (int i = 0; i < count; ++i) PyTuple_SET_ITEM(tensors.get(), i, Py_NewRef(written[i]));
  return static_cast<bool>(Ref(PyObject_CallOneArg(torch.increment_version, tensors.get())));
}

PyObject* to_torch(const THTensor& tensor) {
  if (is_reversed(tensor) || (tensor.flags & TH_READ_ONLY)) {  // torch can express neither
    Ref view(to_tensor(tensor));
    Ref copy(view ? copy_to_tensor(view.get(), tensor.dtype, tensor.device) : nullptr);
    return copy ? to_torch(tensor_of(copy.get())) : nullptr;
  }
  if (tensor.device != TH_CPU) THCuda_shareWithOtherStreams(tensor.storage);
  DLManagedTensorVersioned* managed = to_dlpack(tensor);
  void* result = nullptr;
  if (managed && torch.exchange->managed_tensor_to_py_object_no_sync(managed, &result) != 0) {
    return nullptr;
  }
  return as_object(result);
}

}  // namespace thnn::python
