#pragma once

#include "th/kernel.h"

namespace llm {

template <class T, class Exec>
void rms_norm(Exec& exec, th::In<T> input, th::In<T> weight, th::Sized<T> output,
              th::Sized<T> scale, double epsilon) {
  using Real = th::Math<T>;
  using Sum = th::Acc<Exec, T>;
  const int64_t rows = scale.numel(), n = weight.numel();
  const T *x = input.data(), *w = weight.data();
  T *y = output.data(), *s = scale.data();

  exec.template sum<Sum>(
      rows, n,
      [=] TH_LAMBDA(int64_t row, int64_t j) { return Sum(x[row * n + j]) * x[row * n + j]; },
      [=] TH_LAMBDA(int64_t row, Sum squares) { s[row] = 1 / th::sqrt(squares / n + epsilon); });
  exec.for_each(th::grid(rows, n), 2, [=] TH_LAMBDA(int64_t row, int64_t j) {
    y[row * n + j] = Real(x[row * n + j]) * s[row] * w[j];
  });
}

template <class T, class Exec>
void rms_norm_backward(Exec& exec, th::In<T> input, th::In<T> weight, th::In<T> scale,
                       th::In<T> grad_output, th::Sized<T> grad_input, th::Sized<T> grad_weight) {
  using Real = th::Math<T>;
  using Sum = th::Acc<Exec, T>;
  const int64_t rows = scale.numel(), n = weight.numel();
  const T *x = input.data(), *w = weight.data(), *s = scale.data(), *dy = grad_output.data();
  T *dx = grad_input.data(), *dw = grad_weight.data();
  Real* pull = exec.template scratch<Real>(rows);  // what each row loses through its scale

  const auto along = [=] TH_LAMBDA(int64_t row, int64_t j) {
    return Sum(dy[row * n + j]) * x[row * n + j] * s[row];
  };
  exec.template sum<Sum>(
      rows, n, [=] TH_LAMBDA(int64_t row, int64_t j) { return along(row, j) * w[j]; },
      [=] TH_LAMBDA(int64_t row, Sum total) { pull[row] = total * s[row] / n; });
  exec.template sum<Sum>(
      n, rows, [=] TH_LAMBDA(int64_t j, int64_t row) { return along(row, j); },
      [=] TH_LAMBDA(int64_t j, Sum total) { dw[j] = total; });
  exec.for_each(th::grid(rows, n), 4, [=] TH_LAMBDA(int64_t row, int64_t j) {
    dx[row * n + j] = (Real(dy[row * n + j]) * w[j] - pull[row] * x[row * n + j]) * s[row];
  });
}

}  // namespace llm
