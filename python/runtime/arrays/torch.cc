#include "python/runtime/arrays/torch.h"

#include <cstring>

#include "python/runtime/arrays/dlpack.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/tensor.h"
#include "python/runtime/arrays/torch_storage.h"
#include "th/THCuda.h"

namespace thnn::python {
namespace {

constexpr char kSupport[] = "thnn._tensors.torch_support";

// What the runtime uses of torch. It is looked up at the first torch tensor and kept for good.
struct Torch {
  PyTypeObject* base_type = nullptr;
  const DLPackExchangeAPI* exchange = nullptr;  // null in an older torch
  PyGetSetDef* requires_grad = nullptr;         // set last
  PyObject *is_neg, *level_name;
  // From kSupport.
  PyObject *is_grad_enabled, *to_dlpack, *storage_of, *watchers, *plain_types, *forward_mode,
      *obstacle, *increment_versions;
} torch;

const DLPackExchangeAPI* find_exchange_api(PyObject* type) {
  Ref capsule(PyObject_GetAttrString(type, "__dlpack_c_exchange_api__"));
  const auto* header = static_cast<const DLPackExchangeAPIHeader*>(
      capsule ? PyCapsule_GetPointer(capsule.get(), "dlpack_exchange_api") : nullptr);
  PyErr_Clear();
  while (header && header->version.major != DLPACK_MAJOR_VERSION) header = header->prev_api;
  const auto* exchange = reinterpret_cast<const DLPackExchangeAPI*>(header);
  return exchange && exchange->dltensor_from_py_object_no_sync ? exchange : nullptr;
}

[[gnu::cold]] bool look_up_torch() {
  Ref support(PyImport_ImportModule(kSupport));
  if (!support) return false;
  for (const auto& [member, name] : {std::pair{&torch.is_grad_enabled, "is_grad_enabled"},
                                     {&torch.to_dlpack, "to_dlpack"},
                                     {&torch.storage_of, "storage_of"},
                                     {&torch_data_ptr, "data_ptr"},
                                     {&torch.watchers, "watchers"},
                                     {&torch.plain_types, "plain_types"},
                                     {&torch.forward_mode, "forward_mode"},
                                     {&torch.obstacle, "obstacle"},
                                     {&torch.increment_versions, "increment_versions"}}) {
    if (!(*member = PyObject_GetAttrString(support.get(), name))) return false;
  }
  PyObject* base = as_object(torch.base_type);
  if (!(torch.level_name = PyUnicode_InternFromString("_current_level")) ||
      !(torch.is_neg = PyObject_GetAttrString(base, "is_neg"))) {
    return false;
  }
  torch.exchange = find_exchange_api(PyTuple_GET_ITEM(torch.plain_types, 0));
  Ref requires_grad(PyObject_GetAttrString(base, "requires_grad"));
  if (!requires_grad) return false;
  if (!Py_IS_TYPE(requires_grad.get(), &PyGetSetDescr_Type)) {
    PyErr_SetString(PyExc_TypeError, "its requires_grad is no built-in property");
    return false;
  }
  torch.requires_grad = reinterpret_cast<PyGetSetDescrObject*>(requires_grad.get())->d_getset;
  return true;
}

// 1, 0, or -1 with an exception.
int truth(PyObject* owned) {
  Ref value(owned);
  if (owned == Py_False || owned == small_zero) return 0;
  return owned ? PyObject_IsTrue(owned) : -1;
}

int truth_of_method(PyObject* object, const char* name) {
  return truth(PyObject_CallMethod(object, name, nullptr));
}

// Whether this may be more than a plain tensor that nothing watches: 1, 0, or -1 with an exception.
int is_suspect(PyObject* tensor, bool first) {
  PyObject** plain = PySequence_Fast_ITEMS(torch.plain_types);
  PyObject* type = as_object(Py_TYPE(tensor));
  if (type != plain[0] && type != plain[1]) return 1;
  PyObject* level = PyDict_GetItemWithError(torch.forward_mode, torch.level_name);
  int suspect = !level || PyLong_AsLong(level) >= 0;
  for (Py_ssize_t i = 0; first && !suspect && i < PyTuple_GET_SIZE(torch.watchers); ++i) {
    suspect = truth(PyObject_CallNoArgs(PyTuple_GET_ITEM(torch.watchers, i)));
  }
  return suspect;
}

[[gnu::cold]] Match refuse_any_obstacle(const Loan& loan) {
  Ref problem(PyObject_CallOneArg(torch.obstacle, loan.object));
  if (!problem) return Match::kRaised;
  if (PyUnicode_GetLength(problem.get()) == 0) return Match::kOk;
  return refuse(PyExc_ValueError, loan.place, utf8(problem.get()));
}

// Turns torch's own exception into one that names the argument.
[[gnu::cold]] Match refuse_layout(const Place& place) {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) return Match::kRaised;
  return refuse(PyExc_TypeError, place,
                "is not a strided tensor in memory (" + take_exception_text() +
                    "); pass a plain, dense tensor whose storage is whole, outside any torch.func "
                    "transform such as vmap");
}

[[gnu::cold]] Match refuse_memory(const Place& place) {
  return refuse(PyExc_ValueError, place,
                "has no memory behind some of its elements. If its storage was freed or shrunk, "
                "restore it; under torch.func.functionalize, make this call inside a "
                "torch.library.custom_op");
}

Match read_export(const DLTensor& view, Loan& loan) {
  const Match match = read_dltensor(view, loan);
  return match == Match::kRaised && !view.data ? refuse_memory(loan.place) : match;
}

// Describes `tensor` in the loan. torch's export takes no notice of how much memory there is.
Match borrow(PyObject* tensor, Loan& loan) {
  if (torch.exchange) {
    DLTensor view;
    const int failed = torch.exchange->dltensor_from_py_object_no_sync(tensor, &view);
    return failed ? refuse_layout(loan.place) : read_export(view, loan);
  }
  Ref capsule(PyObject_CallOneArg(torch.to_dlpack, tensor));
  const auto* managed = static_cast<const DLManagedTensor*>(
      capsule ? PyCapsule_GetPointer(capsule.get(), "dltensor") : nullptr);
  return managed ? read_export(managed->dl_tensor, loan) : refuse_layout(loan.place);
}

bool find_stream(Loan& loan) {
  if (torch.exchange) {
    return torch.exchange->current_work_stream(kDLCUDA, loan.tensor.device, &loan.stream) == 0;
  }
  Ref device(PyLong_FromLong(loan.tensor.device));
  Ref stream(device ? call_helper(kSupport, "current_stream", device.get()) : nullptr);
  if (stream) loan.stream = PyLong_AsVoidPtr(stream.get());
  return !PyErr_Occurred();
}

bool check_extent(const Loan& loan) {
  return torch_storage_holds(loan.keeper, loan.tensor) || refuse_memory(loan.place) == Match::kOk;
}

// Why the tensor may not be resized; "" if it may, and null with an exception.
const char* resize_obstacle(Loan& loan) {
  if (th::numel(loan.tensor) == 0) return "";
  const int is_view = truth_of_method(loan.object, "_is_view");
  const int is_offset = is_view == 0 ? truth_of_method(loan.object, "storage_offset") : is_view;
  if (is_offset != 0) return is_offset < 0 ? nullptr : "it is a view";
  const char* start = torch_storage_start(loan.keeper);
  for (Loan& other : *loan.loans) {
    if (&other != &loan && other.source == Source::kTorch &&
        torch_storage_start(other.keeper) == start) {
      return "it shares storage with another argument";
    }
  }
  return "";
}

// The tensor moves to new storage. Growing the old one would write over whatever lies behind it,
// even from an empty view, and would free memory that another thread may be using.
bool resize_torch(THTensor* tensor, int ndim, const int64_t* size) {
  HoldGil gil;
  Loan& loan = Loan::of(tensor);
  const char* obstacle = resize_obstacle(loan);
  if (!obstacle) return fail(TH_RUNTIME_ERROR, take_exception_text());
  if (*obstacle)
    return fail(TH_VALUE_ERROR, std::string("it cannot be resized, since ") + obstacle);
  Ref shape(integer_tuple(ndim, size));
  Ref fresh(shape ? PyObject_CallMethod(loan.object, "new_empty", "(O)", shape.get()) : nullptr);
  if (!fresh) return fail(TH_MEMORY_ERROR, take_exception_text());
  if (!Ref(PyObject_CallMethod(loan.object, "set_", "(O)", fresh.get()))) {
    return fail(TH_VALUE_ERROR, take_exception_text());
  }
  PyObject* storage = call_method(torch.storage_of, fresh.get());
  if (!storage) return fail(TH_MEMORY_ERROR, take_exception_text());
  Py_SETREF(loan.keeper, storage);
  // Borrowed from `fresh`, because another thread may have moved the tensor on by now.
  bool sound = borrow(fresh.get(), loan) == Match::kOk;
  // A subclass's Python code may have run just now, and done anything to any argument.
  for (const Loan& other : *loan.loans) {
    sound = sound && (other.source != Source::kTorch || check_extent(other));
  }
  return sound || fail(TH_VALUE_ERROR, take_exception_text());
}

constexpr THLender kTorchLender = {resize_torch, nullptr, share_memory};

}  // namespace

bool is_torch(PyObject* object) {
  if (torch.base_type) {
    return Py_TYPE(object)->tp_base == torch.base_type ||
           PyObject_TypeCheck(object, torch.base_type);
  }
  for (PyTypeObject* type = Py_TYPE(object); type; type = type->tp_base) {
    if (std::strcmp(type->tp_name, "torch._C.TensorBase") == 0 ||
        std::strcmp(type->tp_name, "torch._C._TensorBase") == 0) {  // before torch 2.2
      torch.base_type = type;
      return true;
    }
  }
  return false;
}

Match lend_torch(Loan& loan, bool first) {
  if (!torch.requires_grad && !look_up_torch()) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return Match::kRaised;
    return refuse(PyExc_TypeError, loan.place,
                  "comes from a torch that thnn does not know (" + take_exception_text() +
                      "); pass its numpy()");
  }
  const int suspect = is_suspect(loan.object, first);
  if (suspect < 0 || (suspect && refuse_any_obstacle(loan) != Match::kOk)) return Match::kRaised;
  loan.keeper = call_method(torch.storage_of, loan.object);
  if (!loan.keeper) return refuse_layout(loan.place);
  int tracked = truth(torch.requires_grad->get(loan.object, torch.requires_grad->closure));
  if (tracked > 0) tracked = truth(PyObject_CallNoArgs(torch.is_grad_enabled));
  if (tracked < 0) return Match::kRaised;
  if (tracked) {
    return refuse(PyExc_ValueError, loan.place,
                  "requires grad, and this call would cut its gradient; call it inside a "
                  "torch.autograd.Function or torch.no_grad(), or pass a detached tensor");
  }
  const int negated = truth(call_method(torch.is_neg, loan.object));
  if (negated < 0) return Match::kRaised;
  if (negated) {
    return refuse(PyExc_ValueError, loan.place, "is lazily negated; pass its resolve_neg()");
  }
  loan.source = Source::kTorch;
  loan.tensor.lender = &kTorchLender;
  const Match match = borrow(loan.object, loan);
  if (match != Match::kOk || loan.tensor.device == TH_CPU) return match;
  loan.offers_stream = true;
  return find_stream(loan) ? Match::kOk : Match::kRaised;
}

bool check_torch(const Loan& loan) {
  Loan now;
  now.place = loan.place;
  const Match match = borrow(loan.object, now);
  if (match == Match::kRaised) return false;
  if (match == Match::kOk && th::same_elements(now.tensor, loan.tensor)) return check_extent(loan);
  refuse(PyExc_ValueError, loan.place,
         "was resized or moved while the other arguments were converted; convert those first");
  return false;
}

THStorage* share_torch(const Loan& loan) {
  if (check_extent(loan)) return share_torch_storage(loan.keeper, loan.tensor);
  fail(TH_VALUE_ERROR, take_exception_text());
  return nullptr;
}

bool bump_torch_versions(Loans& loans) {
  PyObject* written[kMaxParameters];
  int count = 0;
  for (const Loan& loan : loans) {
    if (loan.source == Source::kTorch && loan.written) written[count++] = loan.object;
  }
  if (count == 0) return true;
  Ref tensors(make_tuple(count, [&](int64_t i) { return Py_NewRef(written[i]); }));
  return tensors && Ref(PyObject_CallOneArg(torch.increment_versions, tensors.get()));
}

PyObject* to_torch(const THTensor& tensor) {
  if (is_reversed(tensor) || exports_as_read_only(tensor)) {  // torch can express neither
    Ref view(to_tensor(tensor));
    Ref copy(view ? copy_to_tensor(view.get(), tensor.dtype, tensor.device) : nullptr);
    return copy ? to_torch(tensor_of(copy.get())) : nullptr;
  }
  if (tensor.device != TH_CPU) THCuda_shareWithOtherStreams(tensor.storage);
  if (!torch.exchange) {
    Ref own(to_tensor(tensor));
    return own ? call_helper(kSupport, "from_tensor", own.get()) : nullptr;
  }
  DLManagedTensorVersioned* managed = to_dlpack(tensor);
  void* result = nullptr;
  if (managed && torch.exchange->managed_tensor_to_py_object_no_sync(managed, &result) != 0) {
    return nullptr;
  }
  return as_object(result);
}

}  // namespace thnn::python
