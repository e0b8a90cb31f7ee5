"""The release, for the package, the generator and the wheel. MODULE.bazel must repeat it."""

__version__ = "0.2.0"
