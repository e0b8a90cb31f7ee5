// th::Divisor against the processor's division, around each point where its method changes.
#include "th/indices/divisor.h"

#include <cstdio>
#include <random>
#include <vector>

#include "th/shape.h"

int main() {
  std::vector<int64_t> numbers{0, INT64_MAX - 1, INT64_MAX};
  std::mt19937_64 random;
  for (int bit = 0; bit < 63; ++bit) {
    for (const int offset : {-1, 0, 1}) numbers.push_back((int64_t{1} << bit) + offset);
    for (int i = 0; i < 8; ++i) numbers.push_back(random() >> (bit + 1));
  }
  for (const int64_t value : numbers) {
    if (value == 0) continue;
    const th::Divisor divisor = value;
    for (const int64_t number : numbers) {
      // A reciprocal that is off shows first at a multiple, or just below one.
      const int64_t multiple = number / value * value;
      for (const int64_t n : {number, multiple, multiple - (multiple > 0)}) {
        if (n / divisor != n / value || n % divisor != n % value ||
            th::ceil_div(n, divisor) != th::ceil_div(n, value)) {
          std::printf("%jd divided by %jd is wrong\n", intmax_t{n}, intmax_t{value});
          return 1;
        }
      }
    }
  }
}
