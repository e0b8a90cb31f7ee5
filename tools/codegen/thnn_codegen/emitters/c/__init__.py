"""The C entry points of kernels, and their header."""
