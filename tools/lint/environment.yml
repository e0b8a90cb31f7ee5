# The linters, what mypy needs to see, and what runs tests/end_to_end.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint=1.7.12
  - buildifier=8.5.1
  - clang-format=22.1.6
  - hatchling=1.32.4
  - hypothesis=6.170.1
  - jinja2=3.1.6
  - mypy=2.3.0
  - numpy=2.4.6
  - patchelf=0.17.2
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python=3.11
  - ruff=0.16.9
  - shellcheck=0.11.0
  - types-pyyaml=6.0.12.20260815
