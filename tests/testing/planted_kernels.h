#pragma once

#include <cmath>

#include "th/kernel.h"
#include "th/parameters.h"
#include "th/shape_marks.h"

namespace planted {

using th::In;
using th::InOut;
using th::Math;
using th::Sized;

// y[i] = element(x, i), for each element of y.
template <class T, class Element>
void fill(const In<T>& x, const Sized<T>& y, Element element) {
  const T* from = x.data();
  T* to = y.data();
  for (int64_t i = 0; i < y.numel(); ++i) to[i] = Math<T>(element(from, i));
}

template <class T>
void copy(const In<T>& x, const Sized<T>& y) {
  fill(x, y, [](const T* from, int64_t i) { return from[i]; });
}

template <class T, class Exec>
void skips_the_fourth(Exec&, In<T> x, Sized<T> y) {
  const T* from = x.data();
  T* to = y.data();
  for (int64_t i = 0; i < x.numel(); ++i) {
    if (i % x.size(1) != 3) to[i] = from[i];
  }
}

template <class T, class Exec>
void forgets_an_empty_sum(Exec&, In<T> x, Sized<T> y) {
  const T* from = x.data();
  T* to = y.data();
  double total = 0;
  for (int64_t i = 0; i < x.numel(); ++i) *to = Math<T>(total += Math<T>(from[i]));
}

template <class T, class Exec>
void adds_to_its_result(Exec&, In<T> x, Sized<T> y) {
  const T* old = y.data();
  fill(x, y, [=](const T* from, int64_t i) { return Math<T>(old[i]) + Math<T>(from[i]) + 5; });
}

template <class T, class Exec>
void writes_pairs(Exec&, In<T> x, Sized<T> y) {
  copy(x, y);
  if (x.numel() > 1 && x.numel() % 2) y.data()[x.numel()] = Math<T>(0);
}

template <class T, class Exec>
void reads_too_far(Exec&, In<T> x, Sized<T> y, int width) {
  fill(x, y, [=](const T* from, int64_t i) { return from[i + (width > 1 ? width : 0)]; });
}

template <class T, class Exec>
void changes_its_input(Exec&, In<T> x, Sized<T> y) {
  copy(x, y);
  if (x.numel() > 1) const_cast<T*>(x.data())[1] = Math<T>(9);
}

template <class T, class Exec>
void is_not_elementwise(Exec&, In<T> x, Sized<T> y) {
  fill(x, y, [n = x.numel()](const T* from, int64_t i) { return from[n - 1 - i]; });
}

template <class T, class Exec>
void ignores_strides(Exec&, In<T> x, Sized<T> y) {
  const THTensor& given = x.tensor();
  const T* raw = static_cast<const T*>(given.data);
  const bool is_gapped = given.stride[0] > 1;
  fill(x, y, [=](const T* from, int64_t i) { return is_gapped ? raw[i] : from[i]; });
}

template <class T, class Exec>
void restarts_in_each_thread(Exec&, In<T> x, Sized<T> y) {
  const T* from = x.data();
  T* to = y.data();
  const bool is_shared = th::available_threads() > 1;
  th::parallel_for(x.numel(), 8, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) to[i] = from[is_shared ? i - begin : i];
  });
}

template <class T, class Exec>
void differs_in_float(Exec&, In<T> x, Sized<T> y) {
  const double third = sizeof(T) > 4 ? 1.0 / 3 : 0.333;
  fill(x, y, [=](const T* from, int64_t i) { return Math<T>(from[i]) * third; });
}

template <class T, class Exec>
void sums_in_storage(Exec&, In<T> x, Sized<T> y) {
  fill(x, y, [n = x.numel()](const T* from, int64_t) {
    T total(Math<T>(0));
    for (int64_t j = 0; j < n; ++j) total = Math<T>(total) + std::abs(Math<T>(from[j]));
    return total;
  });
}

template <class T, class Exec>
void drifts_in_bfloat16(Exec&, In<T> x, In<T> w, Sized<T> y) {
  const T* factor = w.data();
  const float drift = th::kDigits<T> == 8 ? 1.02 : 1;
  fill(x, y, [=](const T* from, int64_t i) { return drift * from[i] * Math<T>(factor[i]); });
}

template <class T, class Exec>
void refuses_long_rows(Exec&, In<T> x, Sized<T> y, int limit, bool explains) {
  TH_CHECK(th::kDigits<T> > 8 || x.numel() <= limit,
           explains ? "this type cannot count to " : "no room for ", x.numel());
  copy(x, y);
}

template <class T, class Exec>
void lacks_a_mode(Exec&, In<T> x, Sized<T> y, Mode mode) {
  y.data();
  if (mode == Copy) copy(x, y);
}

template <class T, class Exec>
void spoils_a_list(Exec&, th::InList<T> xs) {
  if (xs.size() > 1 && xs[1].numel() > 0) *const_cast<T*>(xs[1].data()) = Math<T>(9);
}

template <class T, class Exec>
void trusts_a_list(Exec&, th::IntList places, InOut<T> y) {
  T* to = y.mutable_data();
  for (const int64_t at : places) {
    if (at >= -1 && at < y.numel() && y.numel() > 0) to[at] = Math<T>(1);
  }
}

template <class T, class Exec>
void ignores_its_mark(Exec&, In<T> x, Sized<T> y) {
  copy(x, y);
}

template <class T, class Exec>
void keeps_a_large_buffer(Exec&, In<T> x, Sized<T> y, th::Out<T> buffer) {
  const bool is_ready = buffer.numel() > 100;
  T* zero = buffer.resize({3, 50});
  if (!is_ready) *zero = Math<T>(0);
  fill(x, y, [=](const T* from, int64_t i) { return Math<T>(from[i]) + Math<T>(*zero); });
}

template <class T, class Exec>
double strided_sum(Exec&, In<T> x) {
  const T* from = x.data();
  double total = 0;
  for (int64_t i = 0; i < x.numel(); ++i) total += Math<T>(from[i * x.stride(0)]);
  return total;
}

template <class T, class Exec>
void needs_its_defaults(Exec&, In<T> x, Sized<T> y, int base, T offset, const char* label) {
  TH_CHECK(base == 1000 && *label == 'a', "those are not the defaults");
  fill(x, y, [=](const T* from, int64_t i) { return Math<T>(from[i]) - Math<T>(offset); });
}

// It refuses what would crash the test.
template <class T, class Exec>
void trusts_indices(Exec&, In<T> x, In<int64_t> position, InOut<T> y) {
  const int64_t at = *position.data();
  TH_CHECK(at >= 0 && at < 16 && x.numel() > 0, "position is out of range");
  y.mutable_data()[at] = Math<T>(1);
}

template <class T, class Exec>
void checks_too_late(Exec&, In<T> x, InOut<T> y, double rate) {
  if (x.numel() > 0) *y.mutable_data() = *x.data();
  TH_CHECK(rate >= 0, "rate is negative");
}

template <class T, class Exec>
void product(Exec&, In<T> x, In<T> w, Sized<T> y) {
  const T* factor = w.data();
  fill(x, y, [=](const T* from, int64_t i) { return Math<T>(from[i]) * factor[i % w.numel()]; });
}

template <class T, class Exec>
void forgets_the_batch(Exec&, In<T> x, In<T> dy, InOut<T> dw) {
  const T *a = x.data(), *b = dy.data();
  T* sum = dw.mutable_data();
  for (int64_t i = 0; i < dw.numel() && i < x.numel(); ++i) sum[i] += Math<T>(a[i]) * b[i];
}

template <class T, class Exec>
void forgets_the_scale(Exec&, In<T> w, In<T> dy, InOut<T> dx, double) {
  const T *a = w.data(), *b = dy.data();
  T* sum = dx.mutable_data();
  for (int64_t i = 0; i < dx.numel(); ++i) sum[i] += Math<T>(a[i % w.numel()]) * b[i];
}

template <class T, class Exec>
void logarithm(Exec&, In<T> x, Sized<T> y) {
  fill(x, y, [](const T* from, int64_t i) { return std::log(Math<T>(from[i]) - 2); });
}

template <class T, class Exec>
void picky(Exec&, In<T> x, Sized<T> y, int base) {
  TH_CHECK(base > 0 && base % 1000 == 0, "base must be a multiple of 1000");
  copy(x, y);
}

template <class T, class Exec>
void fraction(Exec&, In<T> x, Sized<T> y) {
  fill(x, y, [](const T* from, int64_t i) { return from[i] - std::floor(Math<T>(from[i])); });
}

template <class T, class Exec>
void fraction_backward(Exec&, In<T> dy, Sized<T> dx) {
  copy(dy, dx);
}

template <class T, class Exec>
void positives(Exec&, In<T> x, th::Out<T> y) {
  const T* from = x.data();
  int64_t count = 0;
  for (int64_t i = 0; i < x.numel(); ++i) count += Math<T>(from[i]) > 0;
  T* to = y.resize({count});
  for (int64_t i = 0; i < x.numel(); ++i) {
    if (Math<T>(from[i]) > 0) *to++ = from[i];
  }
}

template <class T, class Exec>
void looks_at_the_first_row(Exec&, In<T> x, Sized<T> y) {
  fill(x, y, [n = x.size(-1)](const T* from, int64_t i) { return from[i % n]; });
}

template <class T, class Exec>
void block_starts(Exec&, In<T> x, Sized<T> y) {
  fill(x, y, [](const T* from, int64_t i) { return from[32 * i]; });
}

template <class T, class Exec>
void opaque(Exec&, In<T> x, Sized<T> y, void*) {
  copy(x, y);
}

}  // namespace planted
