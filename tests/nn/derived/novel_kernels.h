// For the CPU alone, so plain loops will do.
#pragma once

#include <cmath>

#include "th/kernel.h"
#include "th/shape_marks.h"

namespace novel {

using th::In, th::InOut, th::Sized;

template <class T, class Exec>
void power(Exec&, In<T> x, Sized<T> y, double exponent, bool negate) {
  T* result = y.data();
  for (int64_t i = 0; i < x.numel(); ++i) {
    result[i] = std::pow(x.data()[i], exponent) * (negate ? -1 : 1);
  }
}

template <class T, class Exec>
void power_slope(Exec&, In<T> base, InOut<T> above, InOut<T> below, double p, bool negate) {
  T *flipped = negate ? above.mutable_data() : nullptr, *dx = below.mutable_data();
  for (int64_t i = 0; i < base.numel(); ++i) {
    if (negate) flipped[i] = -flipped[i];
    dx[i] += (negate ? flipped : above.data())[i] * p * std::pow(base.data()[i], p - 1);
  }
}

template <class T, class Exec>
void power_loss(Exec&, In<T> guess, In<T> truth, In<T> importance, Sized<T> cost, Sized<T> slopes,
                int exponent) {
  T *sum = cost.data(), *slope = slopes.data();
  *sum = 0;
  for (int64_t i = 0; i < guess.numel(); ++i) {
    const T error = guess.data()[i] - truth.data()[i];
    const T share = importance ? importance.data()[i] : 1;
    *sum += share * std::pow(error, exponent);
    slope[i] = share * exponent * std::pow(error, exponent - 1);
  }
}

template <class T, class Exec>
void power_loss_slope(Exec&, In<T> slopes, Sized<T> pull) {
  T* result = pull.data();
  for (int64_t i = 0; i < slopes.numel(); ++i) result[i] = slopes.data()[i];
}

template <class T, class Exec>
void affine(Exec&, In<T> x, In<T> gain, In<T> shift, Sized<T> y) {
  T* result = y.data();
  for (int64_t i = 0, n = gain.numel(); i < x.numel(); ++i) {
    result[i] = x.data()[i] * gain.data()[i % n] + shift.data()[i % n];
  }
}

template <class T, class Exec>
void affine_gain(Exec&, In<T> x, In<T> gain, In<T> above, Sized<T> below, InOut<T> total,
                 double rate) {
  T *dx = below.data(), *sums = total.mutable_data();
  for (int64_t i = 0, n = gain.numel(); i < x.numel(); ++i) {
    dx[i] = above.data()[i] * gain.data()[i % n];
    sums[i % n] += rate * above.data()[i] * x.data()[i];
  }
}

template <class T, class Exec>
void affine_shift(Exec&, In<T> above, InOut<T> total, int rows) {
  T* sums = total.mutable_data();
  for (int64_t i = 0, n = total.numel(); i < rows * n; ++i) sums[i % n] += above.data()[i];
}

template <class T, class Exec>
void grow(Exec&, InOut<T> x, In<T> rate, Sized<T> y, Sized<T> scale) {
  T *given = x.mutable_data(), *result = y.data(), *kept = scale.data();
  for (int64_t i = 0; i < x.numel(); ++i) {
    kept[i] = given[i];
    result[i] = std::exp(given[i] * rate.data()[i % rate.numel()]);
    given[i] = 0;
  }
}

template <class T, class Exec>
void grow_slope(Exec&, In<T> scale, In<T> rate, In<T> y, In<T> above, Sized<T> below,
                Sized<T> by_row) {
  T *dx = below.data(), *drate = by_row.data();
  for (int64_t i = 0; i < y.numel(); ++i) {
    dx[i] = above.data()[i] * y.data()[i] * rate.data()[i % rate.numel()];
    drate[i] = above.data()[i] * y.data()[i] * scale.data()[i];
  }
}

template <class T, class Exec>
void Plain_updateOutput(Exec&, In<T> weight, In<T> input, Sized<T> output, Sized<T> slopes,
                        double factor, bool train) {
  T *y = output.data(), *slope = slopes.data();
  for (int64_t i = 0; i < input.numel(); ++i) {
    slope[i] = weight.data()[i] * (train ? factor : 1);
    y[i] = input.data()[i] * slope[i];
  }
}

template <class T, class Exec>
void Plain_updateGradInput(Exec&, In<T> gradOutput, Sized<T> gradInput, In<T> slopes) {
  T* dx = gradInput.data();
  for (int64_t i = 0; i < slopes.numel(); ++i) dx[i] = gradOutput.data()[i] * slopes.data()[i];
}

template <class T, class Exec>
void Plain_accGradParameters(Exec&, In<T> input, In<T> gradOutput, InOut<T> gradWeight,
                             double factor, bool train, double scale) {
  T* sums = gradWeight.mutable_data();
  for (int64_t i = 0; i < input.numel(); ++i) {
    sums[i] += scale * input.data()[i] * gradOutput.data()[i] * (train ? factor : 1);
  }
}

}  // namespace novel
