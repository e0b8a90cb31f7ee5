#pragma once

#include <cmath>

#include "th/kernel.h"
#include "th/shape_marks.h"

namespace polar {

template <class T, class Exec>
void polar(Exec& exec, th::In<T> radius, th::In<T> angle, th::Sized<T> x, th::Sized<T> y,
           th::Sized<T> unit) {
  const T *r = radius.data(), *a = angle.data();
  T *across = x.data(), *up = y.data(), *u = unit.data();
  exec.for_each(radius.numel(), 40, [=](int64_t i) {
    across[i] = r[i] * (u[2 * i] = std::cos(a[i]));
    up[i] = r[i] * (u[2 * i + 1] = std::sin(a[i]));
  });
}

template <class T, class Exec>
void polar_backward(Exec& exec, th::In<T> radius, th::In<T> unit, th::In<T> dx, th::In<T> dy,
                    th::Sized<T> grad_radius, th::InOut<T> torque) {
  const T *r = radius.data(), *u = unit.data(), *across = dx.data(), *up = dy.data();
  T *dr = grad_radius.data(), *da = torque.mutable_data();
  exec.for_each(radius.numel(), 8, [=](int64_t i) {
    dr[i] = across[i] * u[2 * i] + up[i] * u[2 * i + 1];
    da[i] += r[i] * (up[i] * u[2 * i] - across[i] * u[2 * i + 1]);
  });
}

}  // namespace polar
