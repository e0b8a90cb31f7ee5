#include "python/runtime/call/steps.h"

#include <algorithm>

#include "python/runtime/arrays/tensor.h"

namespace thnn::python {
namespace {

std::string with_shape(const char* name, const THTensor& tensor) {
  return std::string(name) + " has shape " + shape_text(th::Shape(tensor));
}

bool expands_to(const THTensor& tensor, const th::Shape& shape) {
  return tensor.ndim <= shape.ndim() &&
         std::equal(tensor.size, tensor.size + tensor.ndim, shape.end() - tensor.ndim,
                    [](int64_t own, int64_t wanted) { return own == wanted || own == 1; });
}

}  // namespace

bool Steps::fail(THErrorKind kind, const std::string& message) const {
  return python::fail(kind, function_ + (": " + message));
}

bool Steps::expect_ndim(const char* name, const THTensor* tensor, int ndim) {
  return !tensor || tensor->ndim == ndim ||
         fail(TH_VALUE_ERROR, with_shape(name, *tensor) + ", expected " + std::to_string(ndim) +
                                  (ndim == 1 ? " dimension" : " dimensions"));
}

bool Steps::wrap_dim(const char* name, int64_t* dim, int ndim) {
  ndim = std::max(ndim, 1);  // a 0-dim tensor counts as a vector of one element
  if (*dim < -ndim || *dim >= ndim) {
    return fail(TH_INDEX_ERROR, name + (" is " + std::to_string(*dim)) + ", expected " +
                                    std::to_string(-ndim) + " to " + std::to_string(ndim - 1));
  }
  if (*dim < 0) *dim += ndim;
  return true;
}

bool Steps::broadcast(std::initializer_list<Named> tensors, bool inplace, bool fallback) {
  Shape reversed;  // since shapes line up at their last axes
  const THTensor* first = nullptr;
  bool equal_counts = true;
  for (const Named& named : tensors) {
    const THTensor* tensor = *named.tensor;
    if (!tensor) continue;
    if (!first) first = tensor;
    equal_counts &= th::numel(*tensor) == th::numel(*first);
    if (inplace && tensor != first) continue;
    while (reversed.ndim() < tensor->ndim) reversed.append(1);
    for (int back = 0; back < tensor->ndim; ++back) {
      if (reversed[back] == 1) reversed[back] = tensor->size[tensor->ndim - 1 - back];
    }
  }
  Shape shape;
  for (int back = reversed.ndim() - 1; back >= 0; --back) shape.append(reversed[back]);
  const auto fits = [&](Named named) {
    return !*named.tensor || expands_to(**named.tensor, shape);
  };
  if (std::all_of(tensors.begin(), tensors.end(), fits)) {
    return std::all_of(tensors.begin(), tensors.end(),
                       [&](Named named) { return expand_to(named, shape); });
  }
  if (fallback && equal_counts) return true;
  std::string shapes;
  for (const Named& named : tensors) {
    if (*named.tensor) shapes += with_shape(named.name, **named.tensor) + ", ";
  }
  return fail(TH_VALUE_ERROR, shapes + "and these do not broadcast" + (inplace ? " in place" : ""));
}

bool Steps::gather(std::initializer_list<Axis> axes, bool scalars, Shape* shape) const {
  if (axes.size() > TH_MAX_DIMS) return fail(TH_VALUE_ERROR, "a shape has too many axes");
  for (const Axis& source : axes) {
    if (!source.tensor) return fail(TH_TYPE_ERROR, source.name + std::string(" must be a tensor"));
    if (scalars && source.tensor->ndim == 0) {
      shape->append(1);
    } else if (source.axis >= 0 && source.axis < source.tensor->ndim) {
      shape->append(source.tensor->size[source.axis]);
    } else {
      return fail(TH_VALUE_ERROR, with_shape(source.name, *source.tensor) + ", which has no axis " +
                                      std::to_string(source.axis));
    }
  }
  return true;
}

bool Steps::expand(Named tensor, std::initializer_list<Axis> axes) {
  Shape shape;
  if (!gather(axes, false, &shape)) return false;
  if (*tensor.tensor && !expands_to(**tensor.tensor, shape)) {
    return fail(TH_VALUE_ERROR, with_shape(tensor.name, **tensor.tensor) +
                                    ", which does not broadcast to " + shape_text(shape));
  }
  return expand_to(tensor, shape);
}

bool Steps::expand_to(Named named, const Shape& shape) {
  const THTensor* source = *named.tensor;
  if (!source || shape.matches(source->ndim, source->size)) return true;
  // The view holds the memory, in case the same tensor is also a result that gets resized.
  THTensor* view = views_.emplace_back(THTensor_newView(*named.tensor), THTensor_free).get();
  if (!view) return false;
  view->ndim = shape.ndim();
  view->flags = TH_READ_ONLY;
  for (int axis = 0; axis < view->ndim; ++axis) {
    const int own = axis - (view->ndim - source->ndim);
    view->size[axis] = shape[axis];
    view->stride[axis] = own >= 0 && source->size[own] == shape[axis] ? source->stride[own] : 0;
  }
  *named.tensor = view;
  return true;
}

bool Steps::resize(const char* name, THTensor* tensor, int64_t ndim, const int64_t* size) {
  if (ndim > TH_MAX_DIMS) return fail(TH_VALUE_ERROR, "a shape has too many axes");
  const Shape shape(static_cast<int>(ndim), size);  // `size` may be the tensor's own
  if (!tensor || THTensor_resize(tensor, shape.ndim(), shape.begin())) return true;
  return fail(THGetLastErrorKind(), with_shape(name, *tensor) + ", expected " + shape_text(shape) +
                                        ": " + THGetLastError());
}

bool Steps::resize(const char* name, THTensor* tensor, std::initializer_list<Axis> axes,
                   bool scalars) {
  Shape shape;
  return gather(axes, scalars, &shape) && resize(name, tensor, shape.ndim(), shape.begin());
}

bool Steps::zero(THTensor* tensor) { return !tensor || fill_with_zeros(tensor); }

bool Steps::make_scalar(THTensor* tensor) {
  if (!tensor || tensor->ndim == 0 || th::numel(*tensor) != 1) return true;
  if (!tensor->lender) {
    tensor->ndim = 0;
    return true;
  }
  // An array that cannot be resized keeps the shape that the caller gave it.
  if (!tensor->lender->resize) return true;
  const Owned element(THTensor_newView(tensor), THTensor_free);
  if (!element) return false;
  element->ndim = 0;
  return THTensor_resize(tensor, 0, tensor->size) && THTensor_copy(tensor, element.get());
}

}  // namespace thnn::python
