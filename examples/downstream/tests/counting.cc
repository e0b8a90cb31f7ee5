#include <climits>

#include "tests/counting_kernels.h"

namespace counting {

int bits_in(int bytes) { return bytes * CHAR_BIT; }

}  // namespace counting
