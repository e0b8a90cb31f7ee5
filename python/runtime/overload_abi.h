// The descriptors of hand-written .cwrap blocks: methods and functions with overloads.
// They grow as those of abi.h do.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "python/runtime/abi.h"
#include "th/dtype.h"
#include "th/math/THTensorTypes.h"

namespace thnn::python {

// What a thunk works with. A step that fails records a libTH error and returns false.
class ThunkFrame {
 public:
  struct Named {
    const char* name;
    THTensor** tensor;  // may point at null, which takes no part
  };
  struct Axis {
    const char* name;
    const THTensor* tensor;
    int axis;
  };

  Value values[kMaxParameters];  // by operand
  uint64_t given;                // a bit for each operand; the thunk knows the others' defaults
  Value result;

  virtual bool expect_ndim(const char* name, const THTensor* tensor, int ndim) = 0;
  virtual bool wrap_dim(const char* name, int64_t* dim, int ndim) = 0;
  // Replaces tensors by expanded views. With `inplace` the first one's shape is the target.
  virtual bool broadcast(std::initializer_list<Named> tensors, bool inplace, bool fallback) = 0;
  virtual bool expand(Named tensor, std::initializer_list<Axis> shape) = 0;
  virtual bool resize(const char* name, THTensor* tensor, int64_t ndim, const int64_t* size) = 0;
  // With `scalars`, a 0-dim source has size 1.
  virtual bool resize(const char* name, THTensor* tensor, std::initializer_list<Axis> shape,
                      bool scalars) = 0;
  virtual bool zero(THTensor* tensor) = 0;
  // Makes a tensor of one element 0-dim.
  virtual bool make_scalar(THTensor* tensor) = 0;

 protected:
  ~ThunkFrame() = default;
};

using Thunk = void (*)(ThunkFrame& call);

struct Option {
  Type result;              // of the C call; kVoid if it returns operands
  const uint8_t* returned;  // operands
  uint8_t returned_count;
  bool with_gil;
  bool auto_gpu;
  uint8_t operand_count;
};

// One way to call an option. Its parameters are the option's operands.
struct Overload : Signature {
  int option;
  const char* text;  // shared by overloads that differ only in defaults and `out`
  int8_t leader;     // the operand that picks the column, or -1
  uint64_t fresh;
  uint64_t written;
  // A 0-dim tensor at `twin_operand` sends the call to the overload `twin`, unless that is -1.
  int twin;
  uint8_t twin_operand;
  bool twin_only;
};

struct Function {
  const char* name;
  const char* doc;
  const char* text_signature;
  bool method;
  const Overload* overloads;
  int overload_count;
};

struct Library {
  const Function* functions;
  int function_count;
  const Option* options;
  int option_count;
  // CPU, then CUDA. Each is null or holds a thunk for each option, null where it does not exist.
  // Without generic blocks, the Float column holds them all.
  const Thunk* columns[2][TH_MAX_DTYPES];
  // As the extension was compiled.
  uint16_t size = sizeof(Library), function_size = sizeof(Function);
  uint16_t overload_size = sizeof(Overload), option_size = sizeof(Option);
};

// AS_REAL and defaults: the cast of tensors' elements, which also reaches THHalf and other types.
template <typename To, typename From>
To cast(From value) {
  if constexpr (std::is_class_v<To> && th::is_dtype(th::kDtypeOfC<To>)) {
    return {th::Element<th::kDtypeOfC<To>>(value).bits};
  } else if constexpr (th::kDtype<To> != TH_DTYPE_COUNT && std::is_floating_point_v<From>) {
    return th::convert<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace thnn::python
