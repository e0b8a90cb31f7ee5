"""Every kernel as a function of JAX: a call of XLA's FFI, with rules for grad and vmap.

Importing this module imports jax.
"""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

from thnn._extensions import import_if_built
from thnn._functional import ops_of
from thnn._tracing.gradients import marked
from thnn.jax._functions import function_of

__all__ = ["bind", "ops"]


class _Namespace:
    def __init__(self, kernels: list[Any]) -> None:
        self.__kernels = {kernel.__name__: kernel for kernel in kernels}

    def __dir__(self) -> list[str]:
        return list(self.__kernels)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Namespace") or name not in self.__kernels:
            raise AttributeError(f"there is no kernel named {name!r}")
        return function_of(marked(self.__kernels[name]))


def bind(module: Any) -> Any:
    """A namespace with a function for each kernel of an extension.

    A function takes the inputs of `module.ops`, with a `key` for a generator. It returns the
    results that are not [SAVED], and then each array that the kernel modifies.
    """
    return _bind(ops_of(module)[0]._module)


@functools.cache
def _bind(module: ModuleType) -> _Namespace:
    return _Namespace(ops_of(module))


ops: Any = bind(_kernels) if (_kernels := import_if_built("_THNN")) else _Namespace([])
