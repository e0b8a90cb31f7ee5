#include "python/runtime/arrays/masks.h"

#include <algorithm>

#include "python/runtime/arrays/numpy.h"
#include "python/runtime/arrays/tensor.h"

namespace thnn::python {
namespace {

bool holds_masks(Type type, Value value, bool (*is_mask)(const THTensor&)) {
  const auto passes = [&](const THTensor* tensor) { return !tensor || is_mask(*tensor); };
  if (type == Type::kTensor) return passes(value.tensor);
  if (type != Type::kTensors) return value.integer == 0 || value.integer == 1;
  const auto* list = static_cast<const THTensorList*>(value.pointer);
  return !list || std::all_of(list->data, list->data + list->size, passes);
}

// torch or CuPy allocated the result as uint8, and the keeper lists what it made.
bool view_as_booleans(Loan& loan) {
  Ref bytes(PySequence_GetItem(loan.keeper, -1));
  Ref booleans(bytes ? call_helper("thnn.cuda", "_as_booleans", bytes.get()) : nullptr);
  return booleans && PyList_Append(loan.keeper, booleans.get()) == 0;
}

}  // namespace

bool keeps_masks(const Parameter* operands, const Value* values, uint64_t inputs,
                 bool (*is_mask)(const THTensor&)) {
  bool keeps = false;
  for (const int index : Bits{inputs}) {
    if (!(operands[index].flags & kMaskSource)) continue;
    if (!holds_masks(operands[index].type, values[index], is_mask)) return false;
    keeps |= operands[index].type != Type::kReal;
  }
  return keeps;
}

void open_for_mask(Loan& loan) {
  if (loan.tensor.flags & kOriginalTakesMasks) drop_numpy_copy(loan);
  loan.tensor.flags &= ~TH_READ_ONLY;
}

bool note_mask(THTensor& tensor) {
  const bool owns_storage = (tensor.flags & (TH_RESIZABLE | TH_ALIASED)) == TH_RESIZABLE;
  return tensor.dtype != TH_BYTE || !owns_storage || th::mark_as_mask(tensor) || raise_th_error();
}

bool note_written(Loan& loan, bool is_mask) {
  if (!is_mask) {
    th::mark_as_bytes(loan.tensor);
    return true;
  }
  if (loan.source == Source::kOwn) {
    // The object, since an empty one is yet to get a storage; unless another thread has moved it.
    THTensor& own = tensor_of(loan.object);
    return own.storage != loan.tensor.storage || note_mask(own);
  }
  if (loan.source != Source::kFresh) return true;
  return loan.keeper && !loan.tensor.storage ? view_as_booleans(loan) : note_mask(loan.tensor);
}

}  // namespace thnn::python
