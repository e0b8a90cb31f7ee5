# What ./bazelw installs. It adds the Python version that $THNN_PYTHON_VERSION names.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - dlpack=1.3
  - libhwy=1.4.0
  - luajit-openresty=2.1_20260415
  - openjdk=25.0.2
  - pip=26.2.1
  - pybind11-global=3.0.4
