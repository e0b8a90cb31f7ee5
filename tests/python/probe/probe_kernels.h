// The kernels of PROBE.h. They run on the CPU only, so they read tensors directly.
#pragma once

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "th/kernel.h"

namespace probe {

template <class T, class Exec>
void Reverse(Exec&, th::In<T> input, th::Out<T> output) {
  const T* x = input.data();
  T* y = output.resize(input.shape());
  for (int64_t i = 0; i < input.numel(); ++i) y[i] = x[input.numel() - 1 - i];
}

template <class T, class Exec>
double Mix(Exec&, th::In<T> input, double factor, int shift) {
  return factor * std::accumulate(input.data(), input.data() + input.numel(), 0.0) + shift;
}

#define PROBE_ECHO(name, type)   \
  template <class T, class Exec> \
  type name(Exec&, type value) { \
    return value;                \
  }
PROBE_ECHO(EchoInt, int)
PROBE_ECHO(EchoLong, int64_t)
PROBE_ECHO(EchoByte, uint8_t)
PROBE_ECHO(EchoUnsigned, uint64_t)
PROBE_ECHO(EchoReal, T)
PROBE_ECHO(EchoFlag, bool)

template <class T, class Exec>
uint64_t SeedOf(Exec&, THGenerator* generator) {
  uint64_t seed, position;
  THGenerator_getState(generator, &seed, &position);
  return seed;
}

template <class T, class Exec>
void Everything(Exec&, th::In<int64_t> order, th::In<T> input, th::Out<T> output, th::In<T> bias,
                th::Out<T> columns, th::Out<T> ones, th::Out<int64_t> counts, th::Out<T> total,
                double scale, th::In<T> late_bias) {
  T* y = output.resize(order.shape());
  const double shift = (bias ? *bias.data() : 0) + (late_bias ? *late_bias.data() : 0);
  for (int64_t i = 0; i < order.numel(); ++i) y[i] = scale * input.data()[order.data()[i]] + shift;
  columns.resize({1});
  ones.resize({2});
  int64_t* sizes = counts.resize({2});
  sizes[0] = columns.numel();
  sizes[1] = ones ? ones.numel() : -1;
  if (total) *total.scalar() = std::accumulate(y, y + order.numel(), T{0});
}

template <class T, class Exec>
void Partial_updateGradInput(Exec&, th::In<T> input, th::InOut<T> gradInput, double value) {
  gradInput.expect_shape_of(input);
  *gradInput.mutable_data() = value;
}

template <class T, class Exec>
void Sized_updateOutput(Exec&, th::InOut<T> input, th::InOut<T> output) {
  for (int64_t i = 0; i < input.numel(); ++i) input.mutable_data()[i] *= 2;
  std::fill_n(output.mutable_data(), output.numel(), output.numel());
}

template <class T, class Exec>
void Accumulate(Exec&, th::In<T> input, th::InOut<T> total) {
  total.expect_shape_of(input);
  for (int64_t i = 0; i < input.numel(); ++i) total.mutable_data()[i] += input.data()[i];
}

template <class T, class Exec>
void Ones(Exec&, th::Out<T> output, int64_t count) {
  std::fill_n(output.resize({count}), count, 1);
}

template <class T, class Exec>
void Tally(Exec&, th::In<T> input, th::Out<uint8_t> positive, th::InOut<uint8_t> counts) {
  counts.expect_numel(input.numel());
  uint8_t* signs = positive.resize(input.shape());
  for (int64_t i = 0; i < input.numel(); ++i) {
    counts.mutable_data()[i] += signs[i] = input.data()[i] > 0;
  }
}

template <class T, class Exec>
void Fail(Exec&, th::In<T> input, th::Out<T> output, int kind) {
  output.resize(input.shape());
  th::fail(static_cast<THErrorKind>(kind), {"as asked"});
}

template <class T, class Exec>
double SumAfterSignal(Exec&, th::In<T> input, th::InOut<int32_t> signals) {
  const T* x = input.data();
  int32_t* flags = signals.mutable_data();
  __atomic_store_n(&flags[0], 1, __ATOMIC_SEQ_CST);
  // The limit only turns a deadlock into a failure.
  for (int waits = 0; !__atomic_load_n(&flags[1], __ATOMIC_SEQ_CST); ++waits) {
    TH_CHECK(waits < 60000, "no other thread ran");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return std::accumulate(x, x + input.numel(), 0.0);
}

}  // namespace probe
