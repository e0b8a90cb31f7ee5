"""rules_cc on Bazel 7's built-in rules."""

# buildifier: disable=native-cc-binary
def cc_binary(**kwargs):
    native.cc_binary(**kwargs)

# buildifier: disable=native-cc-import
def cc_import(**kwargs):
    native.cc_import(**kwargs)

# buildifier: disable=native-cc-library
def cc_library(**kwargs):
    native.cc_library(**kwargs)

# buildifier: disable=native-cc-test
def cc_test(**kwargs):
    native.cc_test(**kwargs)

# Bazel's detected toolchain loads these two.

# buildifier: disable=native-cc-toolchain
def cc_toolchain(**kwargs):
    native.cc_toolchain(**kwargs)

# buildifier: disable=native-cc-toolchain-suite
def cc_toolchain_suite(**kwargs):
    native.cc_toolchain_suite(**kwargs)
