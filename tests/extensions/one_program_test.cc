#include <cmath>
#include <iostream>

#include "tests/extensions/calls.h"

int main(int count, char**) {
  // The system's libm is still there beside the extension `m`.
  bool right = all_calls.size() == EXTENSIONS && std::cos(count - 1.0) == 1;
  for (const Calls& calls : all_calls) {
    for (int result : calls.results) {
      std::cout << "extension " << calls.expected << " returns " << result << '\n';
      right &= result == calls.expected;
    }
  }
  return !right;
}
