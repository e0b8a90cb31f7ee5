#include "tests/testing/counting_kernels.h"

int counting::bits_in(int bytes) { return 8 * bytes; }
