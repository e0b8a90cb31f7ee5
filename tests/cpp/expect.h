// Checks that report every failure and let the test go on.
#pragma once

#include <cstdio>
#include <string>

#include "th/api.h"

namespace testing {

inline int failures = 0;

inline void report(const char* file, int line, const std::string& message) {
  std::fprintf(stderr, "%s:%d: %s\n", file, line, message.c_str());
  ++failures;
}

template <class Action>
void expect_error(const char* file, int line, THErrorKind kind, const std::string& message,
                  Action action) {
  try {
    action();
    report(file, line, "no error, expected: " + message);
  } catch (const th::api::Error& error) {
    if (error.kind() != kind || error.what() != message) {
      report(file, line, "error of kind " + std::to_string(error.kind()) + ": " + error.what());
    }
  }
}

inline bool holds(const th::api::Tensor& tensor, const th::api::Sizes& sizes,
                  const std::vector<double>& values) {
  return tensor.sizes() == sizes && tensor.to_vector<double>() == values;
}

}  // namespace testing

#define EXPECT(...) ((__VA_ARGS__) ? void() : testing::report(__FILE__, __LINE__, #__VA_ARGS__))
#define EXPECT_ERROR(kind, message, ...) \
  testing::expect_error(__FILE__, __LINE__, kind, message, [&] { __VA_ARGS__; })
