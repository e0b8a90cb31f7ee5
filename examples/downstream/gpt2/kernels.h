// One template for each kernel of transformer.h, whose marks have checked the shapes by now.
// T is float or bfloat16, and Exec the CPU's executor or CUDA's.
#pragma once

#include <cmath>

#include "th/kernel.h"
#include "th/map.h"
#include "th/shape_marks.h"

namespace transformer {

template <class T, class Exec>
void embed(Exec& exec, th::In<int64_t> tokens, th::In<T> table, th::In<T> positions,
           th::Sized<T> output) {
  exec.check_indices(tokens, "a token", 0, table.size(0));
  const int64_t n = table.size(1), *ids = tokens.data();
  const T *words = table.data(), *places = positions.data();
  T* y = output.data();

  exec.for_each(th::grid(tokens.numel(), n), 1, [=] TH_LAMBDA(int64_t i, int64_t j) {
    y[i * n + j] = words[ids[i] * n + j] + places[i * n + j];
  });
}

template <class T, class Exec>
void add(Exec& exec, th::In<T> a, th::In<T> b, th::Sized<T> output) {
  const auto plus = [] TH_LAMBDA(auto x, auto y) { return x + y; };
  th::map(exec, a.numel(), output.data(), plus, a.data(), b.data());
}

template <class T, class Exec>
void gelu(Exec& exec, th::In<T> input, th::Sized<T> output) {
  const auto function = [] TH_LAMBDA(auto x) {
    return 0.5f * x * (1 + th::tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
  };
  th::map(exec, input.numel(), output.data(), function, input.data());
}

template <class T, class Exec>
void layer_norm(Exec& exec, th::In<T> input, th::In<T> weight, th::In<T> bias, th::Sized<T> output,
                double epsilon) {
  using Real = th::Math<T>;
  using Sum = th::Acc<Exec, T>;
  const int64_t rows = input.size(0), n = input.size(1);
  const T *x = input.data(), *w = weight.data(), *b = bias.data();
  T* y = output.data();
  Real *mean = exec.template scratch<Real>(rows), *scale = exec.template scratch<Real>(rows);

  exec.template sum<Sum>(
      rows, n, [=] TH_LAMBDA(int64_t row, int64_t j) { return Sum(x[row * n + j]); },
      [=] TH_LAMBDA(int64_t row, Sum total) { mean[row] = total / n; });
  exec.template sum<Sum>(
      rows, n,
      [=] TH_LAMBDA(int64_t row, int64_t j) {
        const Sum centred = x[row * n + j] - mean[row];
        return centred * centred;
      },
      [=] TH_LAMBDA(int64_t row, Sum total) { scale[row] = 1 / th::sqrt(total / n + epsilon); });
  exec.for_each(th::grid(rows, n), 4, [=] TH_LAMBDA(int64_t row, int64_t j) {
    y[row * n + j] = (x[row * n + j] - mean[row]) * scale[row] * w[j] + b[j];
  });
}

template <class T, class Exec>
void linear(Exec& exec, th::In<T> input, th::In<T> weight, th::In<T> bias, th::Sized<T> output) {
  const int64_t rows = input.size(0), m = input.size(1), n = weight.size(0);
  const T *x = input.data(), *w = weight.data(), *b = bias.data();
  T* y = output.data();

  if (bias) {
    exec.for_each(th::grid(rows, n), 1,
                  [=] TH_LAMBDA(int64_t row, int64_t j) { y[row * n + j] = b[j]; });
  }
  exec.gemm(th::matrix(y, rows, n), th::matrix(x, rows, m), th::matrix(w, n, m).transposed(), 1,
            bias ? 1 : 0);
}

// Replaces each row of x with its softmax.
template <class T, class Exec>
void softmax(Exec& exec, T* x, int64_t rows, int64_t n) {
  using Real = th::Math<T>;
  using Sum = th::Acc<Exec, T>;
  Real *peak = exec.template scratch<Real>(rows), *scale = exec.template scratch<Real>(rows);

  exec.reduce(
      rows, n, -th::kInfinity<Real>,
      [=] TH_LAMBDA(int64_t row, int64_t j) { return Real(x[row * n + j]); },
      [] TH_LAMBDA(Real a, Real b) { return th::max(a, b); },
      [=] TH_LAMBDA(int64_t row, Real largest) { peak[row] = largest; });
  th::sum_rows(
      exec, rows, n,
      [=] TH_LAMBDA(int64_t row) {
        return [top = peak[row]](auto score) { return th::exp(score - top); };
      },
      [=] TH_LAMBDA(int64_t row, Sum total) { scale[row] = 1 / total; }, x);
  th::map_rows(
      exec, rows, n, x,
      [=] TH_LAMBDA(int64_t row) {
        return [top = peak[row], by = scale[row]](auto score) { return th::exp(score - top) * by; };
      },
      x);
}

// A [heads, seen, n] tensor as one matrix for each head, where it lies.
template <class T>
th::Matrix<const T> cached(th::In<T> tensor) {
  TH_CHECK(tensor.size(2) <= 1 || tensor.stride(2) == 1, "the last axis of ", tensor.name(),
           " must be contiguous, but has stride ", tensor.stride(2));
  return th::matrix(tensor.data(), tensor.size(1), tensor.size(2))
      .with_row_stride(tensor.stride(1))
      .batched(tensor.stride(0));
}

template <class T, class Exec>
void attention(Exec& exec, th::In<T> queries, th::In<T> keys, th::In<T> values,
               th::Sized<T> output) {
  const int64_t length = queries.size(0), heads = queries.size(1), n = queries.size(2);
  const int64_t seen = keys.size(1);
  TH_CHECK(length <= seen, "there are ", length, " queries, but only ", seen, " keys");
  const auto k = cached(keys), v = cached(values);
  const auto q = th::matrix(queries.data(), length, n).with_row_stride(heads * n).batched(n);
  const auto y = th::matrix(output.data(), length, n).with_row_stride(heads * n).batched(n);
  // A product's operands and result share one type, so in 16 bits the scores are rounded too.
  T* s = exec.template scratch<T>(th::checked_mul(heads, length, seen));
  const auto scores = th::matrix(s, length, seen).batched(length * seen);

  exec.gemm(scores, q, k.transposed(), 1 / std::sqrt(n), 0, heads);
  exec.for_each(th::grid(heads, length, length), 1,
                [=] TH_LAMBDA(int64_t head, int64_t i, int64_t j) {
                  if (j > i) s[(head * length + i) * seen + seen - length + j] = -INFINITY;
                });
  softmax(exec, s, heads * length, seen);
  exec.gemm(y, scores, v, 1, 0, heads);
}

template <class T, class Exec>
void sample(Exec& exec, th::In<T> logits, th::Sized<int64_t> tokens, int64_t k, double temperature,
            THGenerator* generator) {
  const int64_t rows = logits.size(0), vocabulary = logits.size(1);
  TH_CHECK(k >= 1 && k <= vocabulary, "k must be from 1 to ", vocabulary, ", but is ", k);
  TH_CHECK(temperature > 0, "temperature must be positive, but is ", temperature);
  T* top = exec.template scratch<T>(rows * k);
  int64_t *ids = exec.template scratch<int64_t>(rows * k), *chosen = tokens.data();
  const th::Random random = th::reserve_draws(generator, rows * k);

  exec.top_k(logits.data(), rows, vocabulary, k, true, top, ids);
  // With Gumbel noise added to the logits, the largest is a draw from their softmax.
  exec.for_each(rows, 100 * k, [=] TH_LAMBDA(int64_t row) {
    double best = -INFINITY;
    chosen[row] = ids[row * k];
    for (int64_t i = row * k; i < (row + 1) * k; ++i) {
      const double noisy = top[i] / temperature - th::log(-th::log(random.uniform<double>(i)));
      if (noisy > best) best = noisy, chosen[row] = ids[i];
    }
  });
}

}  // namespace transformer
