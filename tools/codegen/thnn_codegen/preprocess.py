"""The documented name of ATen's passes."""

from thnn_codegen.aten.passes import *  # noqa: F403
