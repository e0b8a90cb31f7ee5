#pragma once

#include "th/kernel.h"
#include "th/shape_marks.h"

namespace sample {

template <class T, class Exec>
void shift(Exec&, th::In<T> input, th::Sized<T> output, T step) {
  const T* from = input.data();
  T* to = output.data();
  for (int64_t i = 0; i < input.numel(); ++i) to[i] = static_cast<T>(from[i] + step);
}

template <class T, class Exec>
T first(Exec&, th::In<T> input) {
  TH_CHECK(input.numel() > 0, "input is empty");
  return input.data()[0];
}

// Gives its arguments as the digits of a number, which shows that each arrived in its place.
template <class T, class Exec>
int64_t end(Exec&, th::In<T> tensor, int a, int b, int c, int d, int64_t e, bool flag) {
  const int64_t digits[] = {tensor ? tensor.numel() : 0, a, b, c, d, e, flag};
  int64_t number = 0;
  for (int64_t digit : digits) number = 10 * number + digit;
  return number;
}

template <class T, class Exec>
int64_t peek(Exec&, const int64_t* value) {
  return value ? *value : -1;
}

template <class T, class Exec>
void pair_products(Exec&, th::In<T> input, th::In<T> scale, th::In<T> mask, th::Sized<T> output,
                   th::Sized<int64_t> width) {
  const int64_t n = input.size(-1), pairs = n / 2;
  const T *values = input.data(), *scales = scale.data(), *masks = mask.data();
  T* products = output.data();
  if (width) *width.data() = n;
  for (int64_t i = 0; i < output.numel(); ++i) {
    const int64_t at = i / pairs * n + i % pairs * 2;
    products[i] = values[at] * values[at + 1] * scales[i % pairs] * (masks ? masks[at] : 1);
  }
}

template <class T, class Exec>
void rows(Exec&, th::In<T> input, th::Sized<T> output, int skip, int stride, int64_t) {
  TH_CHECK(skip >= 0 && stride > 0, "skip must not be negative, and stride must be positive");
  const int64_t n = input.size(1), width = output.size(1);
  const T* from = input.data();
  T* to = output.data();
  for (int64_t i = 0; i < output.numel(); ++i)
    to[i] = from[(skip + i / width * stride) * n + i % n];
}

template <class T, class Exec>
void twice(Exec&, th::InOut<T> input, th::Sized<T> output, bool inplace) {
  const T* from = input.data();
  T* to = output.resize_or_alias(input, inplace);
  for (int64_t i = 0; i < input.numel(); ++i) to[i] = 2 * from[i];
}

template <class T, class Exec>
THTensor* repeat(Exec&, T value, int64_t count) {
  THTensor* result = THTensor_newWithSize(th::kDtype<T>, TH_CPU, 1, &count);
  if (!result) th::rethrow_last_error();
  for (int64_t i = 0; i < count; ++i) static_cast<T*>(result->data)[i] = value;
  return result;
}

}  // namespace sample
