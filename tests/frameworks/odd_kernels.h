#pragma once

#include <atomic>

#include "th/kernel.h"
#include "th/parameters.h"

namespace odd {

inline std::atomic<int> count;

template <class T, class Exec>
void scale(Exec&, th::In<T> x, th::In<T> weight, th::Sized<T> y) {
  ++count;
  for (int64_t i = 0; i < x.numel(); ++i)
    y.data()[i] = x.data()[i] * weight.data()[i % weight.numel()];
}

template <class T, class Exec>
void scale_backward(Exec& exec, th::In<T> x, th::In<T> weight, th::In<T> dy, th::Sized<T> dx,
                    th::Sized<T> dweight) {
  exec.fill(dweight.data(), weight.numel(), 0);
  for (int64_t i = 0; i < x.numel(); ++i) {
    dx.data()[i] = dy.data()[i] * weight.data()[i % weight.numel()];
    dweight.data()[i % weight.numel()] += dy.data()[i] * x.data()[i];
  }
}

template <class T, class Exec>
int take_count(Exec&, th::In<T>) {
  return count.exchange(0);
}

template <class T, class Exec>
void center(Exec&, th::In<T> x, th::Sized<T> y) {
  const int64_t n = x.size(-1), total = x.numel();
  for (int64_t i = 0; i < total; ++i) {
    double sum = 0;
    for (int64_t j = i % n; j < total; j += n) sum += x.data()[j];
    y.data()[i] = x.data()[i] - sum * n / total;
  }
}

template <class T, class Exec>
void append(Exec& exec, th::InOut<T> cache, th::In<T> row, th::In<int64_t> position) {
  exec.check_indices(position, "a row", 0, cache.size(0));
  std::copy_n(row.data(), row.numel(), cache.mutable_data() + *position.data() * row.numel());
}

template <class T, class Exec>
void merge(Exec&, th::InList<T> rows, th::IntList picks, th::Sized<T> output, Mode mode,
           const char* sign) {
  for (int64_t i = 0; i < output.numel(); ++i) {
    double sum = 0;
    for (const int64_t pick : picks) sum += rows[pick].data()[i];
    output.data()[i] = (*sign == '-' ? -sum : sum) / (mode == Mean ? picks.size() : 1);
  }
}

template <class T, class Exec>
int64_t inspect(Exec&, th::In<T> x, th::Sized<uint8_t> signs, th::Sized<int64_t> large,
                int64_t factor) {
  for (int64_t i = 0; i < x.numel(); ++i) signs.data()[i] = x.data()[i] > 0;
  return *large.data() = th::convert<int64_t>(*x.data()) * factor;
}

template <class T, class Exec>
void positives(Exec&, th::In<T> x, th::Out<T> y) {
  const auto is_positive = [](T value) { return value > 0; };
  const T *begin = x.data(), *end = begin + x.numel();
  std::copy_if(begin, end, y.resize({std::count_if(begin, end, is_positive)}), is_positive);
}

template <class T, class Exec>
void twin_backward(Exec&, th::In<T> dy, th::Sized<T> dx) {
  std::copy_n(dy.data(), dy.numel(), dx.data());
}

template <class T, class Exec>
void twin(Exec& exec, th::In<T> x, th::Sized<T> y, th::Sized<T> copy, th::Sized<int64_t> bits,
          int shift) {
  for (th::Sized<T> result : {y, copy}) twin_backward(exec, x, result);
  *bits.data() = int64_t{1} << shift;
}

template <class T, class Exec>
void drop(Exec&, th::In<T> x, th::Sized<T> y, THGenerator* generator) {
  const th::Random random = th::reserve_draws(generator, x.numel());
  T* out = y.data();
  for (int64_t i = 0; i < x.numel(); ++i) out[i] = x.data()[i] * (random.uniform<float>(i) < 0.5f);
}

template <class T, class Exec>
void drop_backward(Exec& exec, th::In<T> dy, th::Sized<T> dx, THGenerator* generator) {
  drop(exec, dy, dx, generator);
}

}  // namespace odd
