"""Neural network modules, with the names and the constructors of Torch7's."""

import typing as _typing

if _typing.TYPE_CHECKING:  # which would accept any misspelt name if it saw `__getattr__`
    from thnn.nn._classes import *  # noqa: F403
    from thnn.nn._layer import Layer

    class Im2Col(Layer):
        kH: int
        kW: int
        dilationH: int
        dilationW: int
        padH: int
        padW: int
        dH: int
        dW: int

    class Col2Im(Layer):
        outputHeight: int
        outputWidth: int
        kH: int
        kW: int
        dilationH: int
        dilationW: int
        padH: int
        padW: int
        dH: int
        dW: int

else:

    def __getattr__(name):
        """Defines classes at their first use, so that a frozen network's pickle opens quickly."""
        if name == "__all__":
            return [name for name in __dir__() if not name.startswith("_")]
        if not name.startswith("_"):
            from thnn.nn import _classes, _derived

            if name in vars(_classes):
                return globals().setdefault(name, vars(_classes)[name])
            if name in _derived.layer_names():
                return globals().setdefault(name, _derived.module_class(name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        from thnn.nn import _classes, _derived

        return sorted({*globals(), *vars(_classes), *_derived.layer_names()})
