// The short way to convert a kernel's arguments, where its arrays are all small, plain NumPy
// arrays.
#pragma once

#include <algorithm>

#include "python/runtime/arrays/numpy_view.h"
#include "python/runtime/call/scalar.h"

namespace thnn::python {

// The parameters of one kernel, sorted so that each kind has a loop of its own.
class PlainForm {
 public:
  void declare(const Kernel& kernel) {
    Entry* next = entries_;
    for (int kind = 0; kind < kKinds; ++kind) {
      for (uint8_t i = 0; i < kernel.parameter_count; ++i) {
        const Parameter& parameter = kernel.parameters[i];
        if (kind_of(parameter) != kind) continue;
        *next++ = {i, parameter.type, parameter.dtype, (parameter.flags & kOptional) != 0};
      }
      ends_[kind] = next;
    }
  }

  // Describes the arrays in `room`. If it gives false with no exception, the general way knows what
  // to do or say.
  [[gnu::always_inline]] bool convert(PyObject* const* objects, THTensor* room,
                                      Value* values) const {
    const Entry* next = entries_;
    const auto read_all = [&](Kind kind, Type type) {
      for (const Entry* end = ends_[kind]; next != end; ++next) {
        const size_t i = next->index;
        if (TH_UNLIKELY(!read_common_scalar(objects[i], type, &values[i]))) return false;
      }
      return true;
    };
    const bool is_common = read_all(kDoubles, Type::kDouble) && read_all(kFlags, Type::kBool) &&
                           read_all(kIntegers, Type::kInt64);
    if (TH_UNLIKELY(!is_common || next != ends_[kOthers])) {
      if (!convert_scalars(next, objects, values)) return false;
      next = ends_[kOthers];
    }
    int64_t allowance = kElementsWorthReleasing;
    for (const Entry* end = ends_[kArrays]; next != end; ++next, ++room) {
      const size_t i = next->index;
      PyObject* object = objects[i];
      values[i].tensor = room;
      if (TH_UNLIKELY(!view_plain_numpy(object, next->dtype, *room, allowance))) {
        if (objects[next->index] != Py_None || !next->optional) return false;
        values[next->index].tensor = nullptr;
      }
    }
    return true;
  }

 private:
  // Arrays come last, since converting a number can run code that changes them.
  enum Kind { kDoubles, kFlags, kIntegers, kOthers, kArrays, kKinds };

  struct Entry {
    uint8_t index;
    Type type;
    uint8_t dtype;
    bool optional;
  };

  static Kind kind_of(const Parameter& parameter) {
    if (parameter.type == Type::kDouble) return kDoubles;
    if (parameter.type == Type::kBool) return kFlags;
    if (is_wide_integer(parameter.type)) return kIntegers;
    return parameter.type == Type::kTensor && !(parameter.flags & kCuda) ? kArrays : kOthers;
  }

  [[gnu::noinline]] bool convert_scalars(const Entry* first, PyObject* const* objects,
                                         Value* values) const {
    return std::all_of(first, ends_[kOthers], [&](Entry entry) {
      return convert_scalar(objects[entry.index], entry.type, &values[entry.index]) == Match::kOk;
    });
  }

  const Entry* ends_[kKinds];
  Entry entries_[kMaxParameters];
};

}  // namespace thnn::python
