// Plain loops for the functions that the .cwrap files beside this one wrap.
#pragma once

#include <cstdlib>

#include "th/TH.h"
#include "th/math/THTensorTypes.h"

// The element at a row-major position, whatever the strides.
template <class T>
T& at(const THTensor* tensor, int64_t position) {
  int64_t offset = 0;
  for (int axis = tensor->ndim - 1; axis >= 0; --axis) {
    offset += position % tensor->size[axis] * tensor->stride[axis];
    position /= tensor->size[axis];
  }
  return static_cast<T*>(tensor->data)[offset];
}

// Gives `result` the shape of `like`, and the values value(0), value(1), ...
template <class T, class Value>
void produce(THTensor* result, const THTensor* like, Value value) {
  if (!THTensor_resize(result, like->ndim, like->size)) return;
  for (int64_t i = 0; i < THTensor_numel(result); ++i) at<T>(result, i) = value(i);
}

inline THLongStorage* new_list(int64_t size, const int64_t* values) {
  auto* list = static_cast<THLongStorage*>(std::malloc(sizeof(THLongStorage)));
  *list = {static_cast<int64_t*>(std::calloc(size + 1, sizeof(int64_t))), size};
  for (int64_t i = 0; i < size; ++i) list->data[i] = values[i];
  return list;
}
