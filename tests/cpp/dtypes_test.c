/* The table of element types, as a C program sees it. */
#include <stdio.h>
#include <string.h>

#include "th/TH.h"

#define EXPECT(condition) (failures += !(condition) && fprintf(stderr, "failed: %s\n", #condition))

int main(void) {
  /* Programs and files hold these numbers. */
  const THDtype released[] = {TH_BYTE, TH_CHAR, TH_SHORT, TH_INT,
                              TH_LONG, TH_HALF, TH_FLOAT, TH_DOUBLE};
  const THDtypeInfo* half = THDtype_info(TH_HALF);
  THCudaHalfTensor tensor;
  const int64_t size = 3;
  int failures = 0;

  for (int i = 0; i < 8; ++i) EXPECT((int)released[i] == i);
  EXPECT(!strcmp(half->name, "float16") && !strcmp(half->c_type, "THHalf"));
  EXPECT(!strcmp(half->column, "Half") && !strcmp(half->cuda_column, "CudaHalf"));
  EXPECT(half->math == TH_FLOAT && half->accreal == TH_FLOAT && half->kind == 'f');
  EXPECT(half->size == 2 && half->digits == 11 && half->dlpack_code == 2);
  EXPECT(!THDtype_info(TH_DTYPE_COUNT) && !THDtype_info((THDtype)-1));
  EXPECT(THDtype_size(TH_DTYPE_COUNT) == 0 && !strcmp(THDtype_name(TH_DTYPE_COUNT), "unknown"));

  THTensor_init(&tensor, TH_DTYPE_COUNT, TH_CPU);
  EXPECT(!THTensor_resize(&tensor, 1, &size) && THGetLastErrorKind() == TH_TYPE_ERROR);
  EXPECT(!THTensor_copy(&tensor, &tensor) && strstr(THGetLastError(), "is not an element type"));
  return failures;
}
