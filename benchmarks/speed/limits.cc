// Loops that do nothing but arithmetic, or nothing but copy, on the library's own thread pool.
#include <cstring>

#include "th/TH.h"
#include "th/parallel.h"
#include "th/vector.h"

// Returns the number of float operations that it made.
TH_API double limit_multiply_add(int64_t steps, float factor) {
  constexpr int kSums = 12;
  int64_t lanes = 0;
  th::vectorized<float>([&](auto zero) { lanes = zero.kLanes; });
  th::parallel_tasks(THGetNumThreads(), [&](int64_t) {
    th::vectorized<float>([=](auto zero) {
      using V = decltype(zero);
      V sums[kSums];
#pragma GCC unroll 12
      for (int i = 0; i < kSums; ++i) sums[i] = factor * i;
      for (int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll 12
        for (int i = 0; i < kSums; ++i) sums[i].add_product(sums[i], factor);
      }
      V total;
#pragma GCC unroll 12
      for (int i = 0; i < kSums; ++i) total = total + sums[i];
      [[maybe_unused]] volatile float kept = total.sum_of_lanes();
    });
  });
  return 2.0 * kSums * lanes * steps * THGetNumThreads();
}

TH_API void limit_copy(const char* from, char* to, int64_t bytes) {
  const int64_t threads = bytes < (1 << 16) ? 1 : THGetNumThreads();
  th::parallel_tasks(threads, [=](int64_t i) {
    const int64_t begin = bytes * i / threads, end = bytes * (i + 1) / threads;
    std::memcpy(to + begin, from + begin, end - begin);
  });
}
