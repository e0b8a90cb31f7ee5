#pragma once

#include <algorithm>

#include "th/kernel.h"
#include "th/parameters.h"

namespace par {

template <class T, class Exec>
void affine(Exec&, th::In<T> x, th::Sized<T> y, T gain, int64_t shift, bool negate) {
  const T* in = x.data();
  T* out = y.data();
  for (int64_t i = 0; i < x.numel(); ++i) out[i] = (negate ? -1 : 1) * (in[i] * gain + shift);
}

template <class T, class Exec>
void fold(Exec&, th::In<T> x, th::Sized<T> y, Mode mode) {
  const T* in = x.data();
  T *out = y.data(), total = 0;
  for (int64_t i = 0; i < y.numel(); ++i) {
    out[i] = total = mode == None ? 0 : mode == Max ? std::max(total, in[i]) : total + in[i];
  }
}

template <class T, class Exec>
int bytes(Exec&, th::In<T>, const char* text, const char* other) {
  int total = other ? 1000000 : 0;
  while (*text) total += static_cast<unsigned char>(*text++);
  return total;
}

template <class T, class Exec>
void pick(Exec&, th::In<T> x, th::IntList places, th::Sized<T> y) {
  for (const int64_t place : places) TH_CHECK(place >= 0 && place < x.numel(), "a bad place");
  const T* in = x.data();
  T* out = y.data();
  for (int64_t i = 0; i < places.size(); ++i) out[i * y.stride(0)] = in[places[i]];
}

template <class T, class Exec>
void stack(Exec&, th::InList<T> xs, th::Sized<T> y) {
  T* out = y.data();
  for (int64_t i = 0; i < xs.size(); ++i) out = std::copy_n(xs[i].data(), xs[i].numel(), out);
}

template <class T, class Exec>
int64_t count(Exec&, th::In<T> x, th::InList<T> others, th::IntList more) {
  int64_t total = x.numel() + more.size();
  for (int64_t i = 0; i < others.size(); ++i) total += others[i].numel();
  return total;
}

template <class T, class Exec>
void gather(Exec&, th::In<T> x, th::In<int64_t> indices, th::Sized<T> y, th::Sized<int64_t> copy) {
  for (int64_t i = 0; i < y.numel(); ++i)
    y.data()[i] = x.data()[copy.data()[i] = indices.data()[i]];
}

template <class T, class Exec>
int rank(Exec&, th::In<T>, th::In<int64_t> indices) {
  return indices.tensor().ndim;
}

template <class T, class Exec>
int64_t step(Exec&, th::In<T> x, th::InOut<T> y, int8_t n) {
  for (int i = 0; i < n; ++i) y.mutable_data()[i * y.stride(0)] += x.data()[i * x.stride(0)];
  return x.stride(0);
}

}  // namespace par
