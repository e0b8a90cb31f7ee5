#pragma once

#include "th/kernel.h"
#include "th/shape_marks.h"

namespace counting {

int bits_in(int bytes);

template <class T, class Exec>
int64_t count_padding(Exec& exec, th::In<T> tokens, T padding) {
  const T* x = tokens.data();
  int64_t* count = exec.template scratch<int64_t>(1);
  exec.template sum<int64_t>(
      1, tokens.numel(), [=] TH_LAMBDA(int64_t, int64_t i) { return x[i] == padding; },
      [=] TH_LAMBDA(int64_t, int64_t total) { *count = total; });
  return exec.read(count);
}

template <class T, class Exec>
void embed(Exec& exec, th::In<T> tokens, th::In<float> table, th::Sized<float> output) {
  exec.check_indices(tokens, "a token", 0, table.size(0));
  const int64_t n = table.size(1);
  const T* x = tokens.data();
  const float* rows = table.data();
  float* y = output.data();
  exec.for_each(th::grid(tokens.numel(), n), 1,
                [=] TH_LAMBDA(int64_t i, int64_t j) { y[i * n + j] = rows[x[i] * n + j]; });
}

template <class T, class Exec>
int token_bits(Exec&) {
  return bits_in(sizeof(T));
}

}  // namespace counting
