# The build that other modules get: the real rule sets from the Bazel registry, through Bazelisk.
name: registry

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        bazel: ["7.7.1", "9.0.0"]
    env:
      USE_BAZEL_VERSION: ${{ matrix.bazel }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/bazel-disk-cache
          key: bazel-${{ matrix.bazel }}-${{ github.sha }}
          restore-keys: bazel-${{ matrix.bazel }}-
      - name: Test this repository
        run: bazelisk test --disk_cache="$HOME/bazel-disk-cache" //tests/...
      - name: Test the downstream module
        working-directory: examples/downstream
        run: bazelisk test --disk_cache="$HOME/bazel-disk-cache" //...
