// thnn.Tensor and its subclass for each device and element type.
#include "python/runtime/arrays/tensor.h"

#include <structmember.h>

#include <cstddef>
#include <cstring>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/dlpack.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/numpy.h"
#include "python/runtime/call/scalar.h"
#include "python/runtime/objects/objects.h"
#include "th/THCuda.h"

namespace thnn::python {
namespace {

#define THNN_CLASS_NAMES(dtype, column, ...) \
  {"thnn." #column "Tensor", "thnn.cuda." #column "Tensor"},
constexpr const char* kClassNames[][2] = {TH_FOR_EACH_DTYPE(THNN_CLASS_NAMES)};

PyObject* zeros_as(PyTypeObject* type, PyObject* sizes, int dtype, int device) {
  const Py_ssize_t ndim = PyTuple_GET_SIZE(sizes);
  if (ndim > TH_MAX_DIMS) {
    return PyErr_Format(PyExc_ValueError, "%s: more than %d sizes", type->tp_name, TH_MAX_DIMS);
  }
  const Place place = {"", type->tp_name, "a size"};
  int64_t size[TH_MAX_DIMS];
  for (Py_ssize_t axis = 0; axis < ndim; ++axis) {
    Value value;
    if (!read_scalar(PyTuple_GET_ITEM(sizes, axis), Type::kInt64, place, "int", &value))
      return nullptr;
    size[axis] = value.integer;
  }
  Ref tensor(empty_tensor(type, dtype, device));
  if (!tensor || ndim == 0) return tensor.release();
  THTensor* zeros = &tensor_of(tensor.get());
  const bool done = THTensor_resize(zeros, static_cast<int>(ndim), size) && fill_with_zeros(zeros);
  return done ? tensor.release() : raise_th_error();
}

PyObject* construct(PyTypeObject* type, PyObject* args, int dtype, int device, bool keep_mask) {
  if (PyTuple_GET_SIZE(args) == 1) {
    PyObject* only = PyTuple_GET_ITEM(args, 0);
    if (is_array(only) || PySequence_Check(only))
      return copy_as(type, only, dtype, device, keep_mask);
  }
  return zeros_as(type, args, dtype, device);
}

PyObject* tensor_new(PyTypeObject* type, PyObject* args, PyObject* kwargs) {
  if (kwargs && PyDict_GET_SIZE(kwargs) > 0) {
    return PyErr_Format(PyExc_TypeError, "%s takes no keyword arguments", type->tp_name);
  }
  for (int cuda = 0; cuda < 2; ++cuda) {
    for (int dtype = TH_DTYPE_COUNT - 1; dtype >= 0; --dtype) {
      if (PyType_IsSubtype(type, tensor_classes[cuda][dtype])) {
        if (cuda && !require_cuda()) return nullptr;
        return construct(type, args, dtype, cuda ? THCuda_getDevice() : TH_CPU,
                         /*keep_mask=*/false);
      }
    }
  }
  return PyErr_Format(PyExc_TypeError,
                      "thnn.Tensor has no element type: call thnn.tensor(data), or a class such "
                      "as thnn.FloatTensor");
}

void tensor_dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (as_tensor(self)->weak_references) PyObject_ClearWeakRefs(self);
  THTensor_destroy(&tensor_of(self));
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* tensor_new_like(PyObject* self, PyObject* args) {
  const THTensor& tensor = tensor_of(self);
  return construct(tensor_class(tensor.dtype, tensor.device != TH_CPU), args, tensor.dtype,
                   tensor.device, th::is_mask(tensor));
}

PyObject* tensor_numpy(PyObject* self, PyObject*) {
  if (!check_torch_view(tensor_of(self), {"", "numpy", "self"})) return nullptr;
  if (tensor_of(self).device == TH_CPU) return to_numpy(tensor_of(self));
  return PyErr_Format(PyExc_TypeError,
                      "NumPy cannot view a CUDA tensor: copy it with .cpu() first");
}

PyObject* tensor_array(PyObject* self, PyObject* args, PyObject* kwargs) {
  static const char* names[] = {"dtype", "copy", nullptr};
  PyObject *dtype = Py_None, *copy = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|OO:__array__", const_cast<char**>(names), &dtype,
                                   &copy)) {
    return nullptr;
  }
  Ref view(tensor_numpy(self, nullptr));
  if (!view || (dtype == Py_None && (copy == Py_None || copy == Py_False))) return view.release();
  Ref request(PyTuple_Pack(3, view.get(), dtype, copy));
  return request ? call_helper("thnn._tensors.interop", "convert_array", request.get()) : nullptr;
}

PyObject* move_to(PyObject* self, int device) {
  return tensor_of(self).device == device ? Py_NewRef(self) : copy_to_tensor(self, -1, device);
}

PyObject* tensor_cpu(PyObject* self, PyObject*) { return move_to(self, TH_CPU); }

PyObject* tensor_cuda(PyObject* self, PyObject* args, PyObject* kwargs) {
  static const char* names[] = {"device", nullptr};
  PyObject* device = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:cuda", const_cast<char**>(names), &device)) {
    return nullptr;
  }
  if (device == Py_None && tensor_of(self).device != TH_CPU) return Py_NewRef(self);
  Ref ordinal(call_helper("thnn.cuda", "_ordinal", device));
  return ordinal ? move_to(self, static_cast<int>(PyLong_AsLong(ordinal.get()))) : nullptr;
}

PyObject* tensor_type_name(PyObject* self, PyObject*) {
  const THTensor& tensor = tensor_of(self);
  return PyUnicode_FromString(kClassNames[tensor.dtype][tensor.device != TH_CPU]);
}

PyMethodDef methods[] = {
    {"new", tensor_new_like, METH_VARARGS,
     "new($self, /, *sizes_or_data)\n--\n\nA new tensor of this element type, on this device."},
    {"cpu", tensor_cpu, METH_NOARGS,
     "cpu($self, /)\n--\n\nA copy on the CPU, or the tensor itself if it is there."},
    {"cuda", method(tensor_cuda), METH_VARARGS | METH_KEYWORDS,
     "cuda($self, /, device=None)\n--\n\nA copy on a CUDA device, by default the current one, or "
     "the tensor itself if it is there."},
    {"numpy", tensor_numpy, METH_NOARGS, "numpy($self, /)\n--\n\nA NumPy view of this tensor."},
    {"type", tensor_type_name, METH_NOARGS,
     "type($self, /)\n--\n\nThe name of the tensor's class, which is a key of type2backend."},
    {"__array__", method(tensor_array), METH_VARARGS | METH_KEYWORDS,
     "__array__($self, /, dtype=None, copy=None)\n--\n\n"},
    {"__dlpack__", method(tensor_dlpack), METH_VARARGS | METH_KEYWORDS,
     "__dlpack__($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)\n--\n\n"},
    {"__dlpack_device__", tensor_dlpack_device, METH_NOARGS, "__dlpack_device__($self, /)\n--\n\n"},
    {}};

PyObject* get_shape(PyObject* self, void*) {
  const THTensor tensor = tensor_of(self);
  return integer_tuple(tensor.ndim, tensor.size);
}

PyObject* get_ndim(PyObject* self, void*) { return PyLong_FromLong(tensor_of(self).ndim); }

PyObject* get_dtype(PyObject* self, void*) { return numpy_dtype(tensor_of(self).dtype); }

PyObject* get_device(PyObject* self, void*) {
  return PyUnicode_FromString(device_name(tensor_of(self).device).c_str());
}

PyObject* get_is_mask(PyObject* self, void*) {
  return PyBool_FromLong(exports_as_bool(tensor_of(self)));
}

template <int kFlag>
PyObject* get_flag(PyObject* self, void*) {
  return PyBool_FromLong(tensor_of(self).flags & kFlag);
}

PyGetSetDef properties[] = {
    {"shape", get_shape, nullptr, "The size of each axis.", nullptr},
    {"ndim", get_ndim, nullptr, "The number of axes.", nullptr},
    {"dtype", get_dtype, nullptr, "The element type, as a NumPy dtype.", nullptr},
    {"device", get_device, nullptr, "\"cpu\" or \"cuda:N\".", nullptr},
    {"is_mask", get_is_mask, nullptr, "Whether other libraries get it as booleans.", nullptr},
    {"resizable", get_flag<TH_RESIZABLE>, nullptr, "Whether it owns its storage.", nullptr},
    {"read_only", get_flag<TH_READ_ONLY>, nullptr, "Whether it views read-only memory.", nullptr},
    {}};

PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(TensorObject, weak_references), READONLY, nullptr},
    {}};

PyTypeObject* new_type(const char* name, const char* doc, PyTypeObject* base) {
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>(doc)},
                         {Py_tp_dealloc, slot(tensor_dealloc)},
                         {base ? 0 : Py_tp_new, slot(tensor_new)},  // a subclass's list ends here
                         {Py_tp_methods, methods},
                         {Py_tp_getset, properties},
                         {Py_tp_members, members},
                         {}};
  PyType_Spec spec = {name, sizeof(TensorObject), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                      slots};
  return reinterpret_cast<PyTypeObject*>(PyType_FromSpecWithBases(&spec, as_object(base)));
}

}  // namespace

bool init_tensor_types(PyObject* runtime) {
  tensor_type = new_type("thnn.Tensor", "A strided array on the CPU or a CUDA device.", nullptr);
  if (!tensor_type || PyModule_AddType(runtime, tensor_type) < 0) return false;
  for (int cuda = 0; cuda < 2; ++cuda) {
    for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
      const char* name = kClassNames[dtype][cuda];
      tensor_classes[cuda][dtype] = new_type(
          name, "With no argument an empty tensor; with sizes, zeros; with data, a copy of it.",
          tensor_type);
      const std::string exported = (cuda ? "Cuda" : "") + std::string(std::strrchr(name, '.') + 1);
      if (PyModule_AddObjectRef(runtime, exported.c_str(), as_object(tensor_classes[cuda][dtype])) <
          0) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace thnn::python
