#pragma once

#include <vector>

struct Calls {
  int expected;
  std::vector<int> results;
};

// One entry for each extension in the program.
inline std::vector<Calls> all_calls;
