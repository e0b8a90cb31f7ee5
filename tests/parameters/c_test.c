#include <stdio.h>
#include <string.h>

#include "tests/parameters/par_c.h"

static int failures;
#define EXPECT(holds) ((holds) ? 0 : (++failures, printf("line %d: %s\n", __LINE__, #holds)))

static bool failed_with(const char* text) {
  return THGetLastError() && strstr(THGetLastError(), text);
}

int main(void) {
  float values[] = {1, 3, 2};
  int64_t size = 3, places[] = {2};
  THTensor* x = THTensor_newFromData(TH_FLOAT, TH_CPU, values, 1, &size, NULL);
  THTensor* y = THTensor_new(TH_FLOAT, TH_CPU);
  THTensor* items[] = {x, x, NULL};

  PAR_Floatfold(x, y, Sum);
  EXPECT(((float*)y->data)[2] == 6);
  PAR_Floatfold(x, y, (Mode)1);
  EXPECT(failed_with("mode is 1, expected Mode"));
  EXPECT(PAR_Floatbytes(x, "a", NULL) == 'a');
  PAR_Floatpick(x, &(THLongStorage){places, 1}, y);
  EXPECT(y->size[0] == 1 && *(float*)y->data == 2);
  PAR_Floatpick(x, NULL, y);
  EXPECT(failed_with("places must be a list, but is missing"));
  PAR_Floatstack(&(THTensorList){items, 2}, y);
  EXPECT(y->size[0] == 2 && ((float*)y->data)[4] == 3);
  PAR_Floatstack(&(THTensorList){items, 3}, y);
  EXPECT(failed_with("xs[2] must be a tensor, but is missing"));
  PAR_Floatstack(NULL, y);
  EXPECT(failed_with("xs is empty"));
  EXPECT(THPlain_twice(x, y, NULL, 2) == 3 && *(float*)y->data == 4);

  THTensor_free(x);
  THTensor_free(y);
  return failures;
}
