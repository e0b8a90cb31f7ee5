#pragma once

#include "th/kernel.h"
#include "th/map.h"

namespace primitives {

template <class T, class Exec>
void grid(Exec& exec, th::Out<T> output, int64_t first, int64_t second, int64_t third) {
  T* y = output.resize({first, second, third});
  exec.for_each(th::grid(first, second, third), 1000,
                [=] TH_LAMBDA(int64_t i, int64_t j, int64_t k) {
                  y[(i * second + j) * third + k] = 100 * i + 10 * j + k;
                });
}

template <class T, class Exec>
void mapRows(Exec& exec, th::In<T> a, th::In<T> b, th::Out<T> output) {
  a.expect_ndim(2);
  b.expect_shape_of(a);
  const T *x = a.data(), *y = b.data();
  const auto for_row = [] TH_LAMBDA(int64_t row) {
    return [offset = th::Math<T>(row)](auto p, auto q) { return p * q + offset; };
  };
  th::map_rows(exec, a.size(0), a.size(1), output.resize(a.shape()), for_row, x, y);
}

template <class T, class Exec>
void sumRows(Exec& exec, th::In<T> input, th::Out<T> vectorised, th::Out<T> general) {
  using A = th::Acc<Exec, T>;
  input.expect_ndim(2);
  const int64_t rows = input.size(0), width = input.size(1);
  const T* x = input.data();
  T *fast = vectorised.resize({rows}), *slow = general.resize({rows});
  th::sum_rows(
      exec, rows, width, [] TH_LAMBDA(int64_t) { return [](auto value) { return value; }; },
      [=] TH_LAMBDA(int64_t row, A total) { fast[row] = total; }, x);
  exec.template sum<A>(
      rows, width,
      [=] TH_LAMBDA(int64_t row, int64_t j) { return th::Math<T>(x[row * width + j]); },
      [=] TH_LAMBDA(int64_t row, A total) { slow[row] = total; });
}

template <class T, class Exec>
void scatter(Exec& exec, th::In<T> values, th::In<int64_t> indices, th::InOut<T> sums) {
  values.expect_ndim(2);
  indices.expect_shape_of(values);
  sums.expect_shape({values.size(0), sums.size(-1)});
  const int64_t length = values.size(1), width = sums.size(1);
  exec.check_indices(indices, "a column", 0, width);
  const T* x = values.data();
  const int64_t* column = indices.data();
  exec.scatter_add(sums.mutable_data(), sums.numel(), values.size(0), length, 1,
                   [=] TH_LAMBDA(int64_t g, int64_t j, auto add) {
                     add(g * width + column[g * length + j], th::Math<T>(x[g * length + j]));
                   });
}

template <class T, class Exec>
void sortRows(Exec& exec, th::InOut<T> keys, th::Out<int64_t> order, bool descending) {
  keys.expect_ndim(2);
  T* sorted = keys.mutable_data();
  exec.sort(sorted, order.resize(keys.shape()), keys.size(0), keys.size(1), descending);
}

template <class T, class Exec>
void topK(Exec& exec, th::In<T> keys, th::Sized<T> top, th::Sized<int64_t> order, int k,
          bool largest) {
  const T* all = keys.data();
  T* best = top.data();
  exec.top_k(all, keys.size(0), keys.size(1), k, largest, best, order.data());
}

template <class T, class Exec>
void centreRows(Exec& exec, th::In<T> input, th::Sized<T> output) {
  using M = th::Math<T>;
  const int64_t width = input.size(1);
  const T* x = input.data();
  T* y = output.data();
  exec.reduce_then_apply(
      input.size(0), width, false, M(0),
      [=] TH_LAMBDA(int64_t row, int64_t j) { return M(x[row * width + j]); }, th::Plus{},
      [=] TH_LAMBDA(int64_t row, int64_t j, M sum) {
        y[row * width + j] = x[row * width + j] - sum;
      });
}

template <class T, class Exec>
void functions(Exec& exec, th::In<T> x, th::In<T> y, th::Sized<T> output) {
  const int64_t n = x.numel();
  const T *first = x.data(), *second = y.data();
  T* rows = output.data();
  th::map(exec, n, rows, [] TH_LAMBDA(auto a) { return th::erf(a); }, first);
  th::map(exec, n, rows + n, [] TH_LAMBDA(auto a) { return th::sin(a); }, first);
  th::map(exec, n, rows + 2 * n, [] TH_LAMBDA(auto a) { return th::cos(a); }, first);
  th::map(exec, n, rows + 3 * n, [] TH_LAMBDA(auto a) { return th::floor(a); }, first);
  th::map(
      exec, n, rows + 4 * n, [] TH_LAMBDA(auto a, auto b) { return th::pow(a, b); }, first, second);
}

template <class T, class Exec>
void dequantize(Exec& exec, th::In<T> scales, th::In<uint8_t> codes, th::Sized<T> output,
                th::Sized<T> total) {
  const T* factors = scales.data();
  const auto* values = reinterpret_cast<const int8_t*>(codes.data());
  T *y = output.data(), *sum = total.data();
  const auto product = [] TH_LAMBDA(auto scale, auto code) { return scale * code; };
  th::map(exec, scales.numel(), y, product, factors, values);
  th::map_sum(
      exec, scales.numel(), product, [=] TH_LAMBDA(th::Acc<Exec, T> all) { *sum = all; }, factors,
      values);
}

template <class T, class Exec>
void scan(Exec& exec, th::In<int64_t> terms, th::Out<int64_t> sums) {
  const int64_t* x = terms.data();
  exec.scan(terms.numel(), sums.resize({terms.numel() + 1}),
            [=] TH_LAMBDA(int64_t i) { return x[i]; });
}

template <class T>
th::Matrix<T> stored_batch(T* data, const th::Argument& tensor, bool transposed) {
  tensor.expect_ndim(3);
  const int64_t rows = tensor.size(1), columns = tensor.size(2);
  const th::Matrix<T> stored = th::matrix(data, rows, columns).batched(rows * columns);
  return transposed ? stored.transposed() : stored;
}

template <class T, class Exec>
void gemm(Exec& exec, th::InOut<T> c, th::In<T> a, th::In<T> b, int transposed, double alpha,
          double beta) {
  exec.gemm(stored_batch(c.mutable_data(), c, transposed & 1),
            stored_batch(a.data(), a, transposed & 2), stored_batch(b.data(), b, transposed & 4),
            alpha, beta, c.size(0));
}

template <class T, class Exec>
void randomBits(Exec& exec, th::Out<int64_t> words, int64_t seed, int64_t position) {
  int64_t* y = words.resize({4});
  const th::Random random{static_cast<uint64_t>(seed), 0};
  exec.for_each(4, 1, [=] TH_LAMBDA(int64_t i) {
    const th::Random::Bits bits = random.bits(position);
    y[i] = ((i < 2 ? bits.low : bits.high) >> (i % 2 * 32)) & 0xffffffff;
  });
}

template <class T, class Exec>
double readFirst(Exec& exec, th::In<T> input) {
  TH_CHECK(input.numel() > 0, "input is empty");
  return th::Math<T>(exec.read(input.data()));
}

}  // namespace primitives
