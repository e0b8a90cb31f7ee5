#include "python/runtime/numpy_arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

namespace thnn::python {

PyTypeObject* ndarray_type = nullptr;

namespace {

constexpr int kTypeNumbers[TH_DTYPE_COUNT] = {NPY_UINT8, NPY_INT8, NPY_INT16, NPY_INT32,
                                              NPY_INT64, NPY_HALF, NPY_FLOAT, NPY_DOUBLE};
constexpr int kItemShifts[TH_DTYPE_COUNT] = {0, 0, 1, 2, 3, 1, 2, 3};
constexpr char kStorageCapsule[] = "thnn.storage";

PyArray_Descr* native_types[TH_DTYPE_COUNT];

int dtype_of(int type_number) {
  switch (type_number) {
    case NPY_BOOL:  // masks; lent read-only, since a byte may be neither 0 nor 1
    case NPY_UBYTE:
      return TH_BYTE;
    case NPY_BYTE:
      return TH_CHAR;
    case NPY_SHORT:
      return TH_SHORT;
    case NPY_INT:
      return TH_INT;
    case NPY_LONG:
      return sizeof(long) == 8 ? TH_LONG : TH_INT;
    case NPY_LONGLONG:
      return TH_LONG;
    case NPY_HALF:
      return TH_HALF;
    case NPY_FLOAT:
      return TH_FLOAT;
    case NPY_DOUBLE:
      return TH_DOUBLE;
    default:
      return -1;
  }
}

PyArrayObject* as_array(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

// False if a stride that matters is no multiple of the item size.
[[gnu::always_inline]] inline bool copy_geometry(PyArrayObject* array, THTensor& tensor) {
  const int shift = kItemShifts[tensor.dtype];
  npy_intp stride_bits = 0;
  tensor.data = PyArray_DATA(array);
  const npy_intp *sizes = PyArray_DIMS(array), *strides = PyArray_STRIDES(array);
  for (int axis = 0, ndim = tensor.ndim; axis < ndim; ++axis) {
    const npy_intp size = sizes[axis], stride = strides[axis];
    tensor.size[axis] = size;
    tensor.stride[axis] = stride >> shift;
    stride_bits |= size > 1 ? stride : 0;
  }
  return (stride_bits & ((1 << shift) - 1)) == 0;
}

void release_storage(PyObject* capsule) {
  THStorage_release(static_cast<THStorage*>(PyCapsule_GetPointer(capsule, kStorageCapsule)));
}

}  // namespace

bool init_numpy() {
  if (_import_array() < 0) return false;
  ndarray_type = &PyArray_Type;
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
    native_types[dtype] = PyArray_DescrFromType(kTypeNumbers[dtype]);
  }
  return true;
}

Match lend_numpy(Loan& loan) {
  PyArrayObject* array = as_array(loan.object);
  THTensor& tensor = loan.tensor;
  tensor.dtype = dtype_of(PyArray_TYPE(array));
  if (tensor.dtype < 0 || !PyArray_ISNOTSWAPPED(array)) return Match::kWrongType;
  tensor.ndim = PyArray_NDIM(array);
  if (tensor.ndim > TH_MAX_DIMS) {
    return refuse(PyExc_ValueError, loan.place,
                  "has more than " + std::to_string(TH_MAX_DIMS) + " dimensions");
  }
  tensor.device = TH_CPU;
  const bool writable = PyArray_ISWRITEABLE(array) && PyArray_TYPE(array) != NPY_BOOL;
  tensor.flags = writable ? 0 : TH_READ_ONLY;
  loan.source = Source::kNumpy;
  if (copy_geometry(array, tensor)) return Match::kOk;

  loan.keeper = PyArray_NewCopy(array, NPY_CORDER);
  if (!loan.keeper) return Match::kRaised;
  copy_geometry(as_array(loan.keeper), tensor);
  tensor.flags = TH_READ_ONLY;
  loan.source = Source::kNumpyCopy;
  return Match::kOk;
}

bool view_plain_numpy(PyObject* object, int dtype, THTensor& tensor) {
  PyArrayObject* array = as_array(object);
  if (Py_TYPE(object) != ndarray_type || PyArray_DESCR(array) != native_types[dtype] ||
      PyArray_NDIM(array) > TH_MAX_DIMS) {
    return false;
  }
  tensor.storage = nullptr;
  tensor.lender = nullptr;
  tensor.dtype = dtype;
  tensor.device = TH_CPU;
  tensor.flags = PyArray_ISWRITEABLE(array) ? 0 : TH_READ_ONLY;
  tensor.ndim = PyArray_NDIM(array);
  return copy_geometry(array, tensor);
}

PyObject* to_numpy(const THTensor& tensor) {
  npy_intp shape[TH_MAX_DIMS], strides[TH_MAX_DIMS];
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    shape[axis] = tensor.size[axis];
    strides[axis] = tensor.stride[axis] * (1 << kItemShifts[tensor.dtype]);
  }
  const int type_number = kTypeNumbers[tensor.dtype];
  if (count_elements(tensor) == 0) return PyArray_SimpleNew(tensor.ndim, shape, type_number);

  Ref array(PyArray_New(&PyArray_Type, tensor.ndim, shape, type_number, strides, tensor.data, 0,
                        tensor.flags & TH_READ_ONLY ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  PyObject* base =
      array ? PyCapsule_New(tensor.storage, kStorageCapsule, release_storage) : nullptr;
  if (!base) return nullptr;
  THStorage_retain(tensor.storage);
  return PyArray_SetBaseObject(as_array(array.get()), base) < 0 ? nullptr : array.release();
}

PyObject* lendable_numpy(PyObject* data, int dtype) {
  PyArray_Descr* wanted = dtype < 0 ? nullptr : PyArray_DescrFromType(kTypeNumbers[dtype]);
  return PyArray_CheckFromAny(data, wanted, 0, 0, NPY_ARRAY_NOTSWAPPED | NPY_ARRAY_FORCECAST,
                              nullptr);
}

PyObject* numpy_dtype(int dtype) { return as_object(PyArray_DescrFromType(kTypeNumbers[dtype])); }

NumpyScalar classify_numpy_scalar(PyObject* object) {
  if (!PyArray_IsScalar(object, Generic)) return NumpyScalar::kNone;
  if (PyArray_IsScalar(object, Floating)) return NumpyScalar::kFloating;
  if (PyArray_IsScalar(object, Bool)) return NumpyScalar::kBool;
  if (PyArray_IsScalar(object, Integer) && !PyArray_IsScalar(object, Timedelta)) {
    return NumpyScalar::kInteger;
  }
  return NumpyScalar::kNone;
}

}  // namespace thnn::python
