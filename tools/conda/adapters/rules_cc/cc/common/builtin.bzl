"""A file cannot export a built-in under its own name, so it passes through this one."""

BuiltinCcInfo = CcInfo  # buildifier: disable=native-cc-info
builtin_cc_common = cc_common  # buildifier: disable=native-cc-common
