"""The choices of one `generate` run that emitters see."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

PLUGINS = ("StandaloneExtension", "NullableArguments", "AutoGPU")


@dataclass(frozen=True, slots=True)
class Settings:
    columns: tuple[str, ...] | None = None  # None leaves the choice to each input
    includes: tuple[str, ...] = ()  # extra headers for generated sources
    abi_tag: str = ""  # tells this library's symbols from equal ones of another

    # Headers.
    symbol: str | None = None  # a pattern over {column} and {name}
    strict_marks: bool = True  # unmarked tensors are only read
    defines: Mapping[str, str] = field(default_factory=dict)

    # Entry points.
    namespace: str = "thnn"
    include_prefix: str = "thnn"
    template_headers: tuple[str, ...] = ()  # replace "<include_prefix>/<family>.h"
    executor: str | None = None
    executor_header: str | None = None

    # Bindings.
    module: str = "_THNN"
    plugins: tuple[str, ...] = ("StandaloneExtension", "NullableArguments")
    python_options: Mapping[str, str] = field(default_factory=dict)
    cpp_namespace: str = "thnn::api"
    cpp_include: str = ""  # how the generic C++ source includes its header
    library: str = "THNN"
    cuda_library: str = "THCUNN"
    title: str = "Kernel reference"

    def tagged(self, symbol: str) -> str:
        """The name by which generated C, C++ and Lua code reaches an entry point."""
        return f"{symbol}_{self.abi_tag}" if self.abi_tag else symbol
