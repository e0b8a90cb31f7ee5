// Masks: byte tensors to thnn, and boolean arrays to every other library.
#pragma once

#include "python/runtime/arrays/loan.h"
#include "python/runtime/overload_abi.h"
#include "th/mask.h"

namespace thnn::python {

// The array that this copy stands in for takes masks.
constexpr int32_t kOriginalTakesMasks = th::kTakesMasks << 1;
// A result that the call has just made, so that nothing else can have written to it.
constexpr int32_t kFreshMask = th::kTakesMasks << 2;

constexpr int32_t boolean_flags(bool writable) {
  return th::kLentBooleans | TH_READ_ONLY | (writable ? th::kTakesMasks : 0);
}

// Looks at the values too, where the host can: a uint8 view of an export writes behind our back.
inline bool exports_as_bool(const THTensor& tensor) {
  return th::is_mask(tensor) &&
         (tensor.device != TH_CPU || (tensor.flags & kFreshMask) || th::holds_only_bits(tensor));
}

inline bool exports_as_read_only(const THTensor& tensor) {
  return (tensor.flags & TH_READ_ONLY) &&
         !((tensor.flags & th::kTakesMasks) && exports_as_bool(tensor));
}

// Whether the option has `keeps_masks`, and all that this call gives it passes `is_mask` or is the
// number 0 or 1. `inputs` has a bit for each operand to look at.
bool keeps_masks(const Parameter* operands, const Value* values, uint64_t inputs,
                 bool (*is_mask)(const THTensor&));

inline bool takes_only_masks(const THTensor& tensor) {
  return tensor.flags & (th::kTakesMasks | kOriginalTakesMasks);
}
// Lets the call write a mask to such a tensor.
void open_for_mask(Loan& loan);

// These record what a call has put into a tensor, and give false with an exception. A mask that
// fills only a view leaves the storage what it was.
bool note_mask(THTensor& tensor);
bool note_written(Loan& loan, bool is_mask);

}  // namespace thnn::python
