"""Loss functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, overload

from thnn._runtime import Tensor
from thnn.nn._arrays import accept, as_indices, converted, from_any, hand_out, moved, single
from thnn.nn._calls import Call, name_layer
from thnn.nn._layer import KernelCaller
from thnn.nn._memory import Memory
from thnn.nn._module import Foreign, Number

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Criterion(KernelCaller):
    """A loss over `<kernel>_updateOutput` and `_updateGradInput`. It follows its input's type."""

    takes_classes: ClassVar[bool] = False
    renames: ClassVar = {"weights": "_weights", "ignore_index": "ignoreIndex"}

    def forward(self, input: Any, target: Any = None) -> Number:
        """The loss, as a Python number."""
        call = Call()
        try:
            call.begin_forward(self)
            loss = self.update_loss(single(accept(input, self.prototype)), target)
            call.record((input, target), loss)
            return float(loss.item())
        except Exception as error:
            name_layer(error, self)
            raise
        finally:
            call.end()

    def __call__(self, input: Any, target: Any = None) -> Number:
        return self.forward(input, target)

    @overload
    def backward(self, input: NDArray[Any], target: Any = None) -> NDArray[Any]: ...
    @overload
    def backward(self, input: Tensor, target: Any = None) -> Tensor: ...
    @overload
    def backward(self, input: Foreign, target: Any = None) -> Foreign: ...
    def backward(self, input: Any, target: Any = None) -> Any:
        """The gradient of the loss, as a new array of the input's kind."""
        call = Call()
        try:
            call.begin_backward(self, (input, target))
            gradient = self.update_gradient(single(accept(input, self.prototype)), target)
            return hand_out(gradient, input)
        except Exception as error:
            name_layer(error, self)
            raise
        finally:
            call.end()

    def update_loss(self, input: Tensor, target: Any) -> Tensor:
        memory = self._take(input, target)
        self._run_kernel("updateOutput", memory)
        return memory._output  # type: ignore[no-any-return]

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        memory = self._take(input, target)
        self._run_kernel("updateGradInput", memory)
        return memory._gradInput  # type: ignore[no-any-return]

    def _take(self, input: Tensor, target: Any) -> Memory:
        memory = self.bind(input)
        memory._input = input
        if target is not None:
            tensor = from_any(target)
            if self.takes_classes:
                memory._target = moved(as_indices(tensor, "target"), input)
            else:
                memory._target = converted(tensor, input)
        elif self.kernel != "L1Cost":
            raise TypeError("target is missing")
        weights = getattr(self, "weights", None)
        memory._weights = None if weights is None else converted(from_any(weights), input)
        return memory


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

    def _take(self, input: Tensor, target: Any) -> Memory:
        memory = super()._take(input, target)
        if memory._weights is not None and memory._weights.shape == input.shape[1:]:
            memory._weights = memory._weights.expand(input.shape)
        return memory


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
    """LogSoftMax followed by ClassNLLCriterion. Axes of size 1 in input and target are ignored."""

    def update_loss(self, input: Tensor, target: Any) -> Tensor:
        scores, target = _squeezed(input, target)
        memory, logs = self.bind(input), self.buffer("logs", input)
        memory.its_backend.LogSoftMax_updateOutput(memory._state, scores, logs)
        return super().update_loss(logs, target)

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        scores, target = _squeezed(input, target)
        # The likelihood's gradient depends on the shape of its input alone.
        gradient = super().update_gradient(scores, target)
        memory, result = self.require_forward(), self.buffer("gradScores", input)
        backward = memory.its_backend.LogSoftMax_updateGradInput
        backward(memory._state, scores, gradient, result, memory._logs)
        return result if scores is input else result.reshape(input.shape)


def _squeezed(input: Tensor, target: Any) -> tuple[Tensor, Any]:
    """Both without their axes of size 1, but a matrix with a row for each target stays one."""
    if target is None or (1 not in input.shape and getattr(target, "ndim", None) == 1):
        return input, target
    classes = _without_ones(from_any(target))
    is_batch = input.ndim == 2 and input.shape[0] == classes.numel()
    return input if is_batch else _without_ones(input), classes


def _without_ones(tensor: Tensor) -> Tensor:
    return tensor.reshape([size for size in tensor.shape if size != 1] or [1])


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
