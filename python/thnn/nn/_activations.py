"""Transfer functions. Each class's kernel, of the same name, says what it computes."""

from __future__ import annotations

from typing import ClassVar

from thnn.nn._arrays import Value, single
from thnn.nn._layer import Layer
from thnn.nn._module import Number


def _require_recoverable(layer: Layer, holds: bool, condition: str) -> None:
    """In place, backward sees the output instead of the input, and must tell the sides apart."""
    if layer.inplace and not holds:
        raise ValueError(f"{type(layer).__name__}: inplace needs {condition}")


class Abs(Layer):
    """|x|."""


class Square(Layer):
    """x * x."""


class Sqrt(Layer):
    """sqrt(x + eps)."""

    eps: Number = 0


class Sigmoid(Layer):
    """1 / (1 + exp(-x))."""


class LogSigmoid(Layer):
    """-log(1 + exp(-x))."""


class Tanh(Layer):
    """The hyperbolic tangent."""


class SoftMax(Layer):
    """exp(x) / sum(exp(x)), along axis 0 at ranks 1 and 3, and along axis 1 at ranks 2 and 4."""


class LogSoftMax(Layer):
    """The logarithm of SoftMax."""


class SoftMaxAlong(Layer):
    """SoftMax along any axis. A negative one counts from the end."""

    dim: int = -1


class LogSoftMaxAlong(Layer):
    """The logarithm of SoftMaxAlong."""

    dim: int = -1


class GELU(Layer):
    """x times the normal distribution function of x, or if `approximate`, its form with tanh."""

    approximate: bool = False

    def __post_init__(self) -> None:
        spelt: dict[object, bool] = {"none": False, "tanh": True}  # as in PyTorch
        if self.approximate not in (*spelt, False, True):
            raise ValueError(
                f"GELU: approximate is {self.approximate!r}, not a bool, 'none' or 'tanh'"
            )
        self.approximate = bool(spelt.get(self.approximate, self.approximate))


class SiLU(Layer):
    """x / (1 + exp(-x))."""


class SoftPlus(Layer):
    """log(1 + exp(beta * x)) / beta."""

    beta: Number = 1
    threshold = 20.0


class Threshold(Layer):
    """x above `threshold`, and `val` elsewhere."""

    threshold: Number = 1e-6
    val: Number = 0
    inplace: bool = False

    def __post_init__(self) -> None:
        _require_recoverable(self, self.val <= self.threshold, "val <= threshold")


class ReLU(Layer):
    """max(x, 0)."""

    kernel = "Threshold"
    inplace: bool = False
    threshold = val = 0.0


class HardTanh(Layer):
    """x, clamped to a range."""

    min_val: Number = -1
    max_val: Number = 1
    inplace: bool = False


class ReLU6(Layer):
    """x, clamped to the range from 0 to 6."""

    kernel = "HardTanh"
    inplace: bool = False
    min_val, max_val = 0.0, 6.0


class LeakyReLU(Layer):
    """x where it is positive, and negval * x elsewhere."""

    negval: Number = 0.01
    inplace: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.negval, bool):  # LeakyReLU(True)
            self.negval, self.inplace = LeakyReLU.negval, self.inplace or bool(self.negval)
        if self.negval < 0:  # backward could not tell the sides apart
            self.inplace = False


class ELU(Layer):
    """x where it is positive, and alpha * (exp(x) - 1) elsewhere."""

    alpha: Number = 1
    inplace: bool = False

    def __post_init__(self) -> None:
        _require_recoverable(self, self.alpha >= 0, "alpha >= 0")


class RReLU(Layer):
    """LeakyReLU with slopes that are random in training, and their mean in evaluation."""

    lower: Number = 1 / 8
    upper: Number = 1 / 3
    inplace: bool = False

    def __post_init__(self) -> None:
        _require_recoverable(self, self.lower >= 0, "lower >= 0")


class PReLU(Layer):
    """LeakyReLU with a learned slope for each plane, or with one for all if there are 0 planes."""

    nOutputPlane: int = 0

    def __post_init__(self) -> None:
        self.add_parameter("weight", [self.nOutputPlane or 1])
        self._reset_own(None)

    def _reset_own(self, stdv: Number | None) -> None:
        self.stored_tensor("weight").fill_(0.25)


class HardShrink(Layer):
    """x where |x| > lambda_, and 0 elsewhere."""

    lambda_: Number = 0.5


class SoftShrink(Layer):
    """x, moved towards 0 by up to lambda_."""

    lambda_: Number = 0.5


class GatedLinearUnit(Layer):
    """The first half of an axis times the sigmoid of the second. By default it is the last axis."""

    kernel = "GatedLinear"
    renames: ClassVar = {"dim": "_axis"}
    dim: int = -1

    def update_output(self, input: Value) -> Value:
        memory = self.bind(single(input))
        memory._axis = self.dim + input.ndim if -input.ndim <= self.dim < 0 else self.dim
        return super().update_output(input)


GatedLinear = GatedLinearUnit
