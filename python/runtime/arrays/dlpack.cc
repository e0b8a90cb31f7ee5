#include "python/runtime/arrays/dlpack.h"

#include <algorithm>
#include <new>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/tensor.h"
#include "python/runtime/arrays/torch_storage.h"
#include "th/THCuda.h"
#include "th/device.h"

namespace thnn::python {
namespace {

constexpr auto kDataTypes = by_dtype([](const THDtypeInfo& row) {
  return DLDataType{static_cast<uint8_t>(row.dlpack_code), static_cast<uint8_t>(8 * row.size), 1};
});
constexpr DLDataType kBooleanType = {kDLBool, 8, 1};

// The protocol has two generations of managed tensor, each with its own capsule names.
template <typename Managed>
struct Names;
template <>
struct Names<DLManagedTensor> {
  static constexpr char kFresh[] = "dltensor";
  static constexpr char kUsed[] = "used_dltensor";
};
template <>
struct Names<DLManagedTensorVersioned> {
  static constexpr char kFresh[] = "dltensor_versioned";
  static constexpr char kUsed[] = "used_dltensor_versioned";
};

template <typename Managed>
void delete_unless_used(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, Names<Managed>::kFresh)) return;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Names<Managed>::kFresh));
  // A producer's deleter may run Python code while a failed call's exception is pending.
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  if (managed->deleter) managed->deleter(managed);
  PyErr_Restore(type, value, traceback);
}

template <typename Managed>
PyObject* new_capsule(Managed* managed) {
  if (!managed) return nullptr;
  PyObject* capsule = PyCapsule_New(managed, Names<Managed>::kFresh, delete_unless_used<Managed>);
  if (!capsule && managed->deleter) managed->deleter(managed);
  return capsule;
}

// Moves the capsule's tensor into the loan's keeper.
template <typename Managed>
Managed* consume(PyObject* capsule, Loan& loan) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Names<Managed>::kFresh));
  PyCapsule_SetName(capsule, Names<Managed>::kUsed);
  loan.keeper = new_capsule(managed);
  return loan.keeper ? managed : nullptr;
}

// The protocol spells the legacy default stream 1, and forbids 0.
constexpr long kLegacyStream = 1, kNoStream = -1;

// Settles on which stream a CUDA array is to be ready, and adds that to `keywords`.
bool choose_stream(Loan& loan, PyObject* keywords) {
  if (!PyObject_HasAttrString(loan.object, "__dlpack_device__")) return true;
  Ref where(PyObject_CallMethod(loan.object, "__dlpack_device__", nullptr));
  Ref pair(where ? PySequence_Tuple(where.get()) : nullptr);
  int type, device;
  if (!pair || !PyArg_ParseTuple(pair.get(), "ii", &type, &device)) return false;
  if (type != kDLCUDA && type != kDLCUDAManaged) return true;

  Ref offered(call_helper("thnn.cuda", "_stream_of_library", loan.object));
  if (!offered) return false;
  loan.offers_stream = offered.get() != Py_None;
  loan.stream = loan.offers_stream ? PyLong_AsVoidPtr(offered.get()) : current_stream(device);
  if (PyErr_Occurred()) return false;
  Ref handle(loan.stream ? PyLong_FromVoidPtr(loan.stream) : PyLong_FromLong(kLegacyStream));
  return handle && PyDict_SetItemString(keywords, "stream", handle.get()) == 0;
}

PyObject* request_capsule(Loan& loan) {
  loan.stream = nullptr;
  if (PyCapsule_CheckExact(loan.object)) return Py_NewRef(loan.object);
  Ref exporter(PyObject_GetAttrString(loan.object, "__dlpack__"));
  Ref keywords(Py_BuildValue("{s(ii)}", "max_version", DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION));
  if (!exporter || !keywords || !choose_stream(loan, keywords.get())) return nullptr;
  PyObject* capsule = PyObject_VectorcallDict(exporter.get(), nullptr, 0, keywords.get());
  if (capsule || !PyErr_ExceptionMatches(PyExc_TypeError)) return capsule;
  PyErr_Clear();  // a producer from before DLPack 1.0
  if (PyDict_DelItemString(keywords.get(), "max_version") < 0) return nullptr;
  return PyObject_VectorcallDict(exporter.get(), nullptr, 0, keywords.get());
}

// Makes the consumer's stream wait for the work that fills the tensor.
bool hand_over(const THTensor& tensor, PyObject* stream) {
  if (stream != Py_None && (!PyLong_Check(stream) || PyBool_Check(stream))) {
    PyErr_SetString(PyExc_TypeError, "__dlpack__: stream must be an int or None");
    return false;
  }
  const long handle = stream == Py_None ? kLegacyStream : PyLong_AsLong(stream);
  if (PyErr_Occurred()) return false;
  if (handle <= 0 && handle != kNoStream) {
    PyErr_Format(PyExc_ValueError, "__dlpack__: %ld is no stream; the default stream is 1", handle);
    return false;
  }
  void* consumer = handle == kLegacyStream ? nullptr : reinterpret_cast<void*>(handle);
  void* producer = current_stream(tensor.device);
  th::note_use(tensor.storage, consumer ? th::Use::kOnAnyStream : th::Use::kOnDefaultStream);
  if (producer == consumer) return true;
  return handle == kNoStream || THCuda_orderStreams(tensor.device, producer, consumer) ||
         raise_th_error();
}

int dtype_of(DLDataType type) {
  if (type.lanes != 1) return -1;
  if (type.code == kDLBool && type.bits == 8) return TH_BYTE;
  for (int dtype = TH_DTYPE_COUNT - 1; dtype >= 0; --dtype) {
    if (kDataTypes[dtype].code == type.code && kDataTypes[dtype].bits == type.bits) return dtype;
  }
  return -1;
}

DLDevice device_of(const THTensor& tensor) {
  return tensor.device == TH_CPU ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, tensor.device};
}

template <typename Managed>
struct Export {
  Managed managed;
  THTensor tensor;
};

template <typename Managed>
Managed* new_export(const THTensor& tensor) {
  auto* exported = new (std::nothrow) Export<Managed>{{}, tensor};
  if (!exported) {
    PyErr_NoMemory();
    return nullptr;
  }
  if (tensor.storage) THStorage_retain(tensor.storage);
  THTensor& kept = exported->tensor;
  for (int axis = 0; axis < kept.ndim; ++axis) {
    if (kept.size[axis] <= 1 || th::numel(kept) == 0) {
      kept.stride[axis] = std::abs(kept.stride[axis]);
    }
  }
  const DLDataType type = exports_as_bool(kept) ? kBooleanType : kDataTypes[kept.dtype];
  exported->managed.dl_tensor = {kept.data, device_of(kept), kept.ndim, type,
                                 kept.size, kept.stride,     0};
  exported->managed.manager_ctx = exported;
  exported->managed.deleter = [](Managed* self) {
    auto* finished = static_cast<Export<Managed>*>(self->manager_ctx);
    THStorage_release(finished->tensor.storage);
    delete finished;
  };
  return &exported->managed;
}

bool parse_pair(PyObject* pair, const char* name, int* first, int* second) {
  if (pair == Py_None) return true;
  if (PyTuple_Check(pair) && PyArg_ParseTuple(pair, "ii", first, second)) return true;
  PyErr_Format(PyExc_TypeError, "__dlpack__: %s must be a pair of integers or None", name);
  return false;
}

}  // namespace

bool is_reversed(const THTensor& tensor) {
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    if (tensor.stride[axis] < 0 && tensor.size[axis] > 1) return th::numel(tensor) > 0;
  }
  return false;
}

Match read_dltensor(const DLTensor& from, Loan& loan) {
  THTensor& tensor = loan.tensor;
  tensor.dtype = dtype_of(from.dtype);
  if (tensor.dtype < 0) return Match::kWrongType;
  switch (from.device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
      tensor.device = TH_CPU;
      break;
    case kDLCUDA:
    case kDLCUDAManaged:
      tensor.device = from.device.device_id;
      break;
    default:
      return Match::kWrongType;
  }
  if (from.ndim < 0 || from.ndim > TH_MAX_DIMS) {
    return refuse(PyExc_ValueError, loan.place,
                  "has more than " + std::to_string(TH_MAX_DIMS) + " dimensions");
  }
  tensor.ndim = from.ndim;
  tensor.flags = from.dtype.code == kDLBool ? boolean_flags(/*writable=*/true) : 0;
  uint64_t row_major = 1;
  for (int axis = from.ndim - 1; axis >= 0; --axis) {
    tensor.size[axis] = from.shape[axis];
    tensor.stride[axis] = from.strides ? from.strides[axis] : static_cast<int64_t>(row_major);
    row_major *= from.shape[axis];
  }
  if (!from.data && row_major != 0) return refuse(PyExc_ValueError, loan.place, "has no memory");
  tensor.data = from.data ? static_cast<char*>(from.data) + from.byte_offset : nullptr;
  return Match::kOk;
}

Match lend_dlpack(Loan& loan) {
  if (!PyCapsule_CheckExact(loan.object) && !is_array(loan.object)) return Match::kWrongType;
  loan.source = Source::kDlpack;
  Ref capsule(request_capsule(loan));
  if (!capsule) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return Match::kRaised;
    return refuse(PyExc_TypeError, loan.place, "refused a DLPack export: " + take_exception_text());
  }

  const DLTensor* source;
  bool read_only = true;  // the older generation cannot say, and immutable arrays use it
  if (PyCapsule_IsValid(capsule.get(), Names<DLManagedTensorVersioned>::kFresh)) {
    const auto* managed = consume<DLManagedTensorVersioned>(capsule.get(), loan);
    if (!managed) return Match::kRaised;
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
      return refuse(PyExc_TypeError, loan.place,
                    "has unknown DLPack version " + std::to_string(managed->version.major));
    }
    source = &managed->dl_tensor;
    read_only = managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED);
  } else if (PyCapsule_IsValid(capsule.get(), Names<DLManagedTensor>::kFresh)) {
    const auto* managed = consume<DLManagedTensor>(capsule.get(), loan);
    if (!managed) return Match::kRaised;
    source = &managed->dl_tensor;
  } else {
    return refuse(PyExc_TypeError, loan.place, "did not give an unused DLPack capsule");
  }
  const Match match = read_dltensor(*source, loan);
  if (match == Match::kOk && read_only) {
    loan.tensor.flags = (loan.tensor.flags & ~th::kTakesMasks) | TH_READ_ONLY;
  }
  return match;
}

DLManagedTensorVersioned* to_dlpack(const THTensor& tensor) {
  auto* managed = new_export<DLManagedTensorVersioned>(tensor);
  if (!managed) return nullptr;
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = exports_as_read_only(tensor) ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  return managed;
}

PyObject* tensor_dlpack(PyObject* self, PyObject* args, PyObject* kwargs) {
  static const char* names[] = {"stream", "max_version", "dl_device", "copy", nullptr};
  PyObject *stream = Py_None, *max_version = Py_None, *dl_device = Py_None, *copy = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$OOOO:__dlpack__", const_cast<char**>(names),
                                   &stream, &max_version, &dl_device, &copy)) {
    return nullptr;
  }
  const THTensor& tensor = tensor_of(self);
  if (!check_torch_view(tensor, {"", "__dlpack__", "self"})) return nullptr;
  int major = 0, minor = 0;
  int device_type = device_of(tensor).device_type, device_id = device_of(tensor).device_id;
  if (!parse_pair(max_version, "max_version", &major, &minor) ||
      !parse_pair(dl_device, "dl_device", &device_type, &device_id)) {
    return nullptr;
  }
  if (device_type != kDLCPU && device_type != kDLCUDA) {
    return PyErr_Format(PyExc_BufferError, "cannot export to DLPack device type %d", device_type);
  }
  const int device = device_type == kDLCPU ? TH_CPU : device_id;
  if (device == TH_CPU && stream != Py_None) {
    return PyErr_Format(PyExc_ValueError, "__dlpack__: stream must be None for a CPU tensor");
  }
  const int wants_copy = copy == Py_None ? 0 : PyObject_IsTrue(copy);
  if (wants_copy < 0) return nullptr;

  const char* obstacle = nullptr;
  if (device != tensor.device) {
    obstacle = "is on another device";
  } else if (is_reversed(tensor)) {
    obstacle = "has negative strides, on which some consumers abort";
  } else if (major < 1 && exports_as_read_only(tensor)) {
    obstacle = "is read-only, which DLPack before 1.0 cannot say";
  }
  if (obstacle && copy != Py_None && !wants_copy) {
    return PyErr_Format(PyExc_BufferError, "cannot export without a copy: the tensor %s", obstacle);
  }
  const bool copied = obstacle || wants_copy;
  Ref exported(copied ? copy_to_tensor(self, tensor.dtype, device) : Py_NewRef(self));
  if (!exported || (device != TH_CPU && !hand_over(tensor_of(exported.get()), stream)))
    return nullptr;
  if (major < 1) return new_capsule(new_export<DLManagedTensor>(tensor_of(exported.get())));
  DLManagedTensorVersioned* managed = to_dlpack(tensor_of(exported.get()));
  if (managed && copied) managed->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return new_capsule(managed);
}

PyObject* tensor_dlpack_device(PyObject* self, PyObject*) {
  const DLDevice device = device_of(tensor_of(self));
  return Py_BuildValue("(ii)", static_cast<int>(device.device_type), device.device_id);
}

}  // namespace thnn::python
