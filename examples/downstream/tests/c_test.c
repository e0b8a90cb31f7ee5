#include <stdio.h>
#include <string.h>

#include "llm_c.h"

int main(void) {
  float values[] = {3, -3}, weights[] = {1, 2};
  const int64_t size[] = {2};
  THTensor* input = THTensor_newFromData(TH_FLOAT, TH_CPU, values, 1, size, NULL);
  THTensor* weight = THTensor_newFromData(TH_FLOAT, TH_CPU, weights, 1, size, NULL);
  THTensor* output = THTensor_new(TH_FLOAT, TH_CPU);
  THTensor* scale = THTensor_new(TH_FLOAT, TH_CPU);

  LLM_Floatrms_norm(input, weight, output, scale, 7);
  const float expected[] = {0.75f, -1.5f};
  const char* error = THGetLastError();
  const bool ok = !error && memcmp(output->data, expected, sizeof expected) == 0;
  if (!ok) fprintf(stderr, "%s\n", error ? error : "wrong values");

  THTensor_free(input);
  THTensor_free(weight);
  THTensor_free(output);
  THTensor_free(scale);
  return !ok;
}
