#include "python/runtime/arrays/numpy.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include "python/runtime/arrays/dlpack.h"
#include "python/runtime/arrays/masks.h"
#include "python/runtime/arrays/numpy_view.h"

namespace thnn::python {
namespace {

constexpr char kStorageCapsule[] = "thnn.storage";

// NumPy itself lacks bfloat16. ml_dtypes is imported when its type is first asked for.
constexpr char kMoreTypes[] = "ml_dtypes";
unsigned foreign_types;
int dtypes_by_number[NPY_NTYPES_LEGACY];

bool look_up_type(int dtype) {
  Ref name(PyUnicode_FromString(th::kDtypes[dtype].name));
  return name && PyArray_DescrConverter(name.get(), &native_types[dtype]);
}

// A new reference, or null with an exception.
PyArray_Descr* native_type(int dtype) {
  if (!native_types[dtype] && !(Ref(PyImport_ImportModule(kMoreTypes)) && look_up_type(dtype)))
    return nullptr;
  Py_INCREF(native_types[dtype]);
  return native_types[dtype];
}

// The element type of a class of scalars from ml_dtypes, or -1.
[[gnu::noinline]] int foreign_dtype_of(PyTypeObject* scalars) {
  if (!PyDict_GetItemString(PyImport_GetModuleDict(), kMoreTypes)) return -1;
  for (const int dtype : Bits{foreign_types}) {
    if (!native_types[dtype] && !look_up_type(dtype)) PyErr_Clear();
    if (native_types[dtype] && native_types[dtype]->typeobj == scalars) return dtype;
  }
  return -1;
}

int dtype_of(PyArrayObject* array) {
  const int number = PyArray_TYPE(array);
  if (number >= 0 && number < NPY_NTYPES_LEGACY) return dtypes_by_number[number];
  return foreign_dtype_of(PyArray_DESCR(array)->typeobj);
}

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

bool is_lendable(PyArrayObject* array) {
  return dtype_of(array) >= 0 && PyArray_ISNOTSWAPPED(array);
}

// False, with an exception, for a subclass that means more than its elements.
bool check_subclass(PyObject* array, const Place& place) {
  Ref problem(call_helper("thnn._tensors.sources", "lost_meaning", as_object(Py_TYPE(array))));
  if (problem && problem.get() != Py_None) refuse(PyExc_TypeError, place, utf8(problem.get()));
  return problem.get() == Py_None;
}

// NumPy takes any byte but 0 for true, and Pillow writes 255. Such an array is lent as a copy.
Match lend_booleans(PyArrayObject* array, Loan& loan) {
  loan.tensor.flags = boolean_flags(PyArray_ISWRITEABLE(array));
  if (th::holds_only_bits(loan.tensor)) return Match::kOk;
  loan.keeper = PyArray_Cast(array, NPY_UINT8);
  if (!loan.keeper) return Match::kRaised;
  copy_geometry(as_array(loan.keeper), loan.tensor);
  loan.tensor.flags = boolean_flags(false) | (PyArray_ISWRITEABLE(array) ? kOriginalTakesMasks : 0);
  return Match::kOk;
}

enum Leaves { kBools = 1, kNumbers = 2, kNumpyNumbers = 4, kOthers = 8 };

// What nested lists and tuples hold. It stops at the first thing that is no number.
int leaves_of(PyObject* data, int depth = 0) {
  if (PyFloat_CheckExact(data) || PyLong_CheckExact(data) || PyRange_Check(data)) return kNumbers;
  const NumpyScalar scalar = classify_numpy_scalar(data);
  if (PyBool_Check(data) || scalar == NumpyScalar::kBool) return kBools;
  if (scalar != NumpyScalar::kNone) return kNumpyNumbers;
  if (!(PyList_CheckExact(data) || PyTuple_CheckExact(data)) || depth == TH_MAX_DIMS) {
    return kOthers;
  }
  int leaves = 0;
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(data) && !(leaves & kOthers); ++i) {
    leaves |= leaves_of(PySequence_Fast_GET_ITEM(data, i), depth + 1);
  }
  return leaves;
}

void release_storage(PyObject* capsule) {
  THStorage_release(static_cast<THStorage*>(PyCapsule_GetPointer(capsule, kStorageCapsule)));
}

}  // namespace

bool init_numpy() {
  if (_import_array() < 0) return false;
  ndarray_type = &PyArray_Type;
  std::fill_n(dtypes_by_number, NPY_NTYPES_LEGACY, -1);
  dtypes_by_number[NPY_BOOL] = TH_BYTE;
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
    if (th::kDtypes[dtype].dlpack_code == kDLBfloat) {
      foreign_types |= bit(dtype);
      continue;
    }
    if (!look_up_type(dtype)) return false;
    for (int number = 0; number < NPY_NTYPES_LEGACY; ++number) {  // both long and long long
      if (PyTypeNum_ISNUMBER(number) &&
          PyArray_EquivTypenums(number, native_types[dtype]->type_num)) {
        dtypes_by_number[number] = dtype;
      }
    }
  }
  return true;
}

Match lend_numpy(Loan& loan) {
  PyArrayObject* array = as_array(loan.object);
  THTensor& tensor = loan.tensor;
  if (!PyArray_CheckExact(array) && !check_subclass(loan.object, loan.place)) return Match::kRaised;
  if (!is_lendable(array)) return Match::kWrongType;
  tensor.dtype = dtype_of(array);
  tensor.ndim = PyArray_NDIM(array);
  if (tensor.ndim > TH_MAX_DIMS) {
    return refuse(PyExc_ValueError, loan.place,
                  "has more than " + std::to_string(TH_MAX_DIMS) + " dimensions");
  }
  tensor.device = TH_CPU;
  tensor.flags = PyArray_ISWRITEABLE(array) ? 0 : TH_READ_ONLY;
  loan.source = Source::kNumpy;
  if (copy_geometry(array, tensor)) {
    return PyArray_TYPE(array) == NPY_BOOL ? lend_booleans(array, loan) : Match::kOk;
  }

  loan.keeper = PyArray_NewCopy(array, NPY_CORDER);
  if (!loan.keeper) return Match::kRaised;
  copy_geometry(as_array(loan.keeper), tensor);
  tensor.flags = TH_READ_ONLY;
  loan.source = Source::kNumpyCopy;
  return Match::kOk;
}

void drop_numpy_copy(Loan& loan) {
  copy_geometry(as_array(loan.object), loan.tensor);
  Py_CLEAR(loan.keeper);
}

PyObject* to_numpy(const THTensor& tensor) {
  npy_intp shape[TH_MAX_DIMS], strides[TH_MAX_DIMS];
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    shape[axis] = tensor.size[axis];
    strides[axis] = tensor.stride[axis] * th::element_size(tensor.dtype);
  }
  PyArray_Descr* type =
      exports_as_bool(tensor) ? PyArray_DescrFromType(NPY_BOOL) : native_type(tensor.dtype);
  if (!type) return nullptr;
  if (th::numel(tensor) == 0) return PyArray_SimpleNewFromDescr(tensor.ndim, shape, type);

  Ref array(PyArray_NewFromDescr(&PyArray_Type, type, tensor.ndim, shape, strides, tensor.data,
                                 exports_as_read_only(tensor) ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  PyObject* base =
      array ? PyCapsule_New(tensor.storage, kStorageCapsule, release_storage) : nullptr;
  if (!base) return nullptr;
  THStorage_retain(tensor.storage);
  return PyArray_SetBaseObject(as_array(array.get()), base) < 0 ? nullptr : array.release();
}

PyObject* lendable_numpy(PyObject* data, int dtype, const Place& place) {
  if (PyArray_Check(data) && is_lendable(as_array(data))) return Py_NewRef(data);
  if (dtype >= 0 && (foreign_types & bit(dtype))) dtype = TH_DOUBLE;  // which the copy rounds once
  // NumPy refuses a number of Python's that an integer type cannot hold, but may wrap its own.
  const int doubtful = dtype >= 0 && !th::is_floating(dtype) ? kNumpyNumbers | kOthers : kOthers;
  if (const int leaves = leaves_of(data); !(leaves & doubtful)) {
    const bool as_found = dtype < 0 || leaves == kBools;
    return PyArray_FromAny(data, as_found ? nullptr : native_type(dtype), 0, 0, 0, nullptr);
  }
  Ref request(Py_BuildValue("(ONN)", data, dtype < 0 ? Py_NewRef(Py_None) : numpy_dtype(dtype),
                            PyUnicode_FromFormat("%s: %s", place.function, place.argument)));
  return request ? call_helper("thnn._tensors.sources", "to_array", request.get()) : nullptr;
}

PyObject* numpy_dtype(int dtype) { return reinterpret_cast<PyObject*>(native_type(dtype)); }

NumpyScalar classify_numpy_scalar(PyObject* object) {
  if (!PyArray_IsScalar(object, Generic)) return NumpyScalar::kNone;
  if (PyArray_IsScalar(object, Floating)) return NumpyScalar::kFloating;
  if (PyArray_IsScalar(object, Bool)) return NumpyScalar::kBool;
  if (PyArray_IsScalar(object, Integer) && !PyArray_IsScalar(object, Timedelta)) {
    return NumpyScalar::kInteger;
  }
  return foreign_dtype_of(Py_TYPE(object)) < 0 ? NumpyScalar::kNone : NumpyScalar::kFloating;
}

}  // namespace thnn::python
