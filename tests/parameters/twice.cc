#include <cstdint>

extern "C" int twice(unsigned char n, const float* x, float* y, int32_t* calls, float factor) {
  for (int i = 0; i < n; ++i) y[n - 1 - i] = factor * x[i];
  if (calls) ++*calls;
  return x && y ? n : -1;
}
