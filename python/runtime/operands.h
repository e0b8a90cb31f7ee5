// Converts the operands of hand-written blocks, whose types depend on the column.
#ifndef THNN_PYTHON_RUNTIME_OPERANDS_H_
#define THNN_PYTHON_RUNTIME_OPERANDS_H_

#include <memory_resource>
#include <vector>

#include "python/runtime/loan.h"
#include "python/runtime/overload_abi.h"

namespace thnn::python {

struct Column {
  int dtype;
  int device;

  bool cuda() const { return device != TH_CPU; }
};

// Replaces `real` and `accreal` by the column's types.
Type concrete_type(Type type, Column column);
// Such as "float32 tensor".
std::string wanted_text(const Operand& operand, Column column);

// The class whose `indices`, `values` and `shape` make a THSTensor.
void set_sparse_type(PyObject* type);

// Owns whatever converted operands point at, until the call ends.
class Operands {
 public:
  explicit Operands(const char* function) : function_(function) {}
  Operands(const Operands&) = delete;
  ~Operands();

  Place place(const Operand& operand) const { return {"", function_, operand.name}; }

  // Lends the tensor of `object` that has the column's element type.
  Match lend_leader(const Operand& operand, PyObject* object, Loan** loan);
  // With `numbers`, a 0-dim array counts as a `real` or an `accreal`.
  Match convert(const Operand& operand, Column column, PyObject* object, bool numbers,
                Value* value);
  Match convert_integers(PyObject* const* items, Py_ssize_t count, Value* value);

  // The part of the last failed argument that did not convert, such as an item of a list.
  PyObject* culprit = nullptr;
  Loans loans;

 private:
  template <typename T>
  T* allocate(size_t count = 1) {
    return static_cast<T*>(arena_.allocate(count * sizeof(T), alignof(T)));
  }
  PyObject* keep(PyObject* owned);
  PyObject* items_of(PyObject* sequence);
  Match lend(const Operand& operand, PyObject* object, int dtype, bool cuda, THTensor** tensor);
  Match convert_number(const Operand& operand, Type type, PyObject* object, Value* value);
  Match convert_tensors(const Operand& operand, Column column, PyObject* object, Value* value);
  Match convert_sparse(const Operand& operand, Column column, PyObject* object, Value* value);
  Match convert_storage(const Operand& operand, Column column, PyObject* object, Value* value);

  const char* function_;
  std::vector<Ref> kept_;
  std::vector<THStorage*> storages_;
  alignas(std::max_align_t) char buffer_[512];
  std::pmr::monotonic_buffer_resource arena_{buffer_, sizeof buffer_,
                                             std::pmr::new_delete_resource()};
};

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_OPERANDS_H_
