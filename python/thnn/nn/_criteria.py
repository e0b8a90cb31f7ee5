"""Loss functions."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from thnn._runtime import Tensor
from thnn.nn._activations import LogSoftMax
from thnn.nn._arrays import accept, as_indices, as_tensor, converted, hand_out, moved, single
from thnn.nn._base import name_layer
from thnn.nn._layer import KernelCaller
from thnn.nn._module import Number


class Criterion(KernelCaller):
    """A loss over `<kernel>_updateOutput` and `_updateGradInput`. It follows its input's type."""

    takes_classes: ClassVar[bool] = False
    renames: ClassVar = {"weights": "_weights", "ignore_index": "ignoreIndex"}

    def forward(self, input: Any, target: Any = None) -> Number:
        """The loss, as a Python number."""
        try:
            return float(self.update_loss(single(accept(input, self.prototype)), target).item())
        except Exception as error:
            name_layer(error, self)
            raise

    def __call__(self, input: Any, target: Any = None) -> Number:
        return self.forward(input, target)

    def backward(self, input: Any, target: Any = None) -> Any:
        """The gradient of the loss, as a new array of the input's kind."""
        try:
            gradient = self.update_gradient(single(accept(input, self.prototype)), target)
            return hand_out(gradient, input)
        except Exception as error:
            name_layer(error, self)
            raise

    def update_loss(self, input: Tensor, target: Any) -> Tensor:
        self._take(input, target)
        self.call("updateOutput")
        return self.buffer("output", input)

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        self._take(input, target)
        self.call("updateGradInput")
        return self.buffer("gradInput", input)

    def _take(self, input: Tensor, target: Any) -> None:
        self.bind(input)
        self._input = input
        if target is not None:
            tensor = _from_any(target)
            if self.takes_classes:
                self._target = moved(as_indices(tensor, "target"), input)
            else:
                self._target = converted(tensor, input)
        elif self.kernel != "L1Cost":
            raise TypeError("target is missing")
        weights = getattr(self, "weights", None)
        self._weights = None if weights is None else converted(_from_any(weights), input)


def _from_any(values: Any) -> Tensor:
    """Also takes numbers, lists of them, and booleans."""
    if not hasattr(values, "__dlpack__"):
        values = np.asarray(values)
    return as_tensor(values.view(np.uint8) if values.dtype == np.bool_ else values)


class _Elementwise(Criterion):
    sizeAverage: bool = True


class AbsCriterion(_Elementwise):
    """The mean of |input - target|. Without `sizeAverage`, like the others, the sum."""


class MSECriterion(_Elementwise):
    """The mean of (input - target) ** 2."""


class SmoothL1Criterion(_Elementwise):
    """Half the squared error where the error is below 1, and the error less 1/2 elsewhere."""


class DistKLDivCriterion(_Elementwise):
    """The Kullback-Leibler divergence of `target` from the log-probabilities `input`."""


class SoftMarginCriterion(_Elementwise):
    """The mean of log(1 + exp(-input * target)), for targets of 1 and -1."""


class MarginCriterion(Criterion):
    """The mean of max(0, margin - input * target), for targets of 1 and -1."""

    margin: Number = 1
    sizeAverage: bool = True


class L1Cost(Criterion):
    """The sum of |input|. It takes no target."""


class _WithWeights(Criterion):
    weights: Any = None
    sizeAverage: bool = True


class BCECriterion(_WithWeights):
    """Binary cross-entropy. `weights` has one value for each element, or for each column."""

    def _take(self, input: Tensor, target: Any) -> None:
        super()._take(input, target)
        if self._weights is not None and self._weights.shape == input.shape[1:]:
            self._weights = self._weights.expand(input.shape)


class _Likelihood(_WithWeights):
    takes_classes = True

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        self.require_forward()
        self.buffer("gradInput", input).resize_(input.shape).zero_()
        return super().update_gradient(input, target)


class ClassNLLCriterion(_Likelihood):
    """The negative log-likelihood of classes, counted from 0, under log-probabilities."""

    ignoreIndex: int = -100


class SpatialClassNLLCriterion(_Likelihood):
    """ClassNLLCriterion at each pixel of [batch, classes, height, width]."""


class CrossEntropyCriterion(ClassNLLCriterion):
    """LogSoftMax followed by ClassNLLCriterion."""

    def update_loss(self, input: Tensor, target: Any) -> Tensor:
        self.bind(input)
        self._softmax: LogSoftMax = vars(self).get("_softmax") or LogSoftMax()
        return super().update_loss(self._softmax.update_output(input), target)

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        # The likelihood's gradient depends on the shape of its input alone.
        gradient = super().update_gradient(input, target)
        return single(self._softmax.update_gradients(input, gradient, 1, True))


class MultiMarginCriterion(Criterion):
    """The multi-class hinge loss, to the power `p` of 1 or 2."""

    takes_classes = True
    p: int = 1
    weights: Any = None
    margin: Number = 1
    sizeAverage: bool = True


class MultiLabelMarginCriterion(_Elementwise):
    """The hinge loss for several true classes, which each row of `target` lists up to a -1."""

    takes_classes = True
