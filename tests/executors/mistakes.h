#pragma once

#include "th/kernel.h"

namespace checked {

template <class T, class Exec>
void poke(Exec&, th::Sized<T> output, th::InOut<T> totals, int64_t i, int64_t j) {
  T *y = output.data(), *sums = totals.mutable_data();
  y[0] = y[1] = 0;
  y[i] = 7;
  sums[j] += 1;
}

template <class T, class Exec>
int64_t size(Exec&, th::In<T> input, int axis, bool of_shape) {
  return of_shape ? input.shape()[axis] : input.size(axis);
}

}  // namespace checked
