// The steps that keys of a .cwrap block put around its C call. None of them needs the GIL.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "python/runtime/overload_abi.h"
#include "th/shape.h"

namespace thnn::python {

class Steps final : public ThunkFrame {
 public:
  explicit Steps(const char* function) : function_(function) {}

  bool expect_ndim(const char* name, const THTensor* tensor, int ndim) override;
  bool wrap_dim(const char* name, int64_t* dim, int ndim) override;
  bool broadcast(std::initializer_list<Named> tensors, bool inplace, bool fallback) override;
  bool expand(Named tensor, std::initializer_list<Axis> shape) override;
  bool resize(const char* name, THTensor* tensor, int64_t ndim, const int64_t* size) override;
  bool resize(const char* name, THTensor* tensor, std::initializer_list<Axis> shape,
              bool scalars) override;
  bool zero(THTensor* tensor) override;
  bool make_scalar(THTensor* tensor) override;

 private:
  using Shape = th::Shape;
  using Owned = std::unique_ptr<THTensor, decltype(&THTensor_free)>;

  bool fail(THErrorKind kind, const std::string& message) const;
  bool gather(std::initializer_list<Axis> axes, bool scalars, Shape* shape) const;
  bool expand_to(Named tensor, const Shape& shape);

  const char* function_;
  std::vector<Owned> views_;
};

}  // namespace thnn::python
