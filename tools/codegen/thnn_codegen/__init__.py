"""Turns annotated C headers and .cwrap declarations into entry points and bindings."""

from thnn_codegen.errors import CodegenError

__all__ = ["CodegenError"]
