"""rules_python on Bazel 7's built-in rules. There is one interpreter, so no version to choose."""

# buildifier: disable=native-py
def py_binary(python_version = None, **kwargs):  # buildifier: disable=unused-variable
    native.py_binary(legacy_create_init = False, **kwargs)

# buildifier: disable=native-py
def py_library(**kwargs):
    native.py_library(**kwargs)

# buildifier: disable=native-py
def py_test(python_version = None, **kwargs):  # buildifier: disable=unused-variable
    native.py_test(legacy_create_init = False, **kwargs)
