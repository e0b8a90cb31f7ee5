"""A file cannot export a built-in under its own name, so it passes through this one."""

BuiltinCcInfo = CcInfo  # buildifier: disable=native-cc-info
