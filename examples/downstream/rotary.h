#pragma once

#include <cmath>

#include "th/kernel.h"

namespace llm {

template <class T, class Exec>
void rotary(Exec& exec, th::In<T> input, th::In<T> angles, th::Sized<T> output) {
  using Real = th::Math<T>;
  const int64_t period = angles.numel();
  const T *x = input.data(), *turns = angles.data();
  T* y = output.data();

  exec.for_each(input.numel() / 2, 40, [=] TH_LAMBDA(int64_t pair) {
    const Real angle = turns[pair % period], a = x[2 * pair], b = x[2 * pair + 1];
    y[2 * pair] = a * std::cos(angle) - b * std::sin(angle);
    y[2 * pair + 1] = a * std::sin(angle) + b * std::cos(angle);
  });
}

}  // namespace llm
