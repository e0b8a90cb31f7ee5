#include "python/runtime/call/columns.h"

#include <tuple>

namespace thnn::python {
namespace {

// The index that a function of thnn._tensors.interop gives for the value of a keyword, if any.
bool look_up(const char* helper, PyObject* value, int* index) {
  if (!value) return true;
  Ref found(call_helper("thnn._tensors.interop", helper, value));
  if (found) *index = static_cast<int>(PyLong_AsLong(found.get()));
  return !PyErr_Occurred();
}

}  // namespace

bool read_column_keywords(const Binding& binding, Column* column) {
  return look_up("dtype_index", binding.dtype, &column->dtype) &&
         look_up("device_index", binding.device, &column->device);
}

bool load_cuda_twin(Callable& self) {
  Ref loader(Py_NewRef(self.cuda_loader));
  Ref holder(PyObject_CallNoArgs(loader.get()));
  if (!holder) return false;
  Ref twin(PyObject_GetAttrString(holder.get(), self.name));
  PyErr_Clear();
  if (twin && !self.cuda_twin && twin.get() != &self.base &&
      Py_TYPE(twin.get()) == Py_TYPE(&self.base)) {
    self.cuda_twin = twin.release();
  }
  Py_CLEAR(self.cuda_loader);
  return true;
}

int default_type(unsigned dtypes) {
  const auto width = [](int dtype) {
    return std::tuple(th::is_floating(dtype), th::element_size(dtype),
                      th::kDtypes[dtype].kind == 'i');
  };
  int widest = -1;
  for (const int dtype : Bits{dtypes}) {
    if (widest < 0 || width(dtype) > width(widest)) widest = dtype;
  }
  return widest < 0 ? TH_FLOAT : widest;
}

}  // namespace thnn::python
