"""Loss functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, overload

from thnn._functional import Form
from thnn._runtime import Tensor
from thnn._signatures import Parameter
from thnn.nn._arrays import accept, as_indices, converted, from_any, hand_out, moved, single
from thnn.nn._calls import Call, name_layer
from thnn.nn._kernel_caller import KernelCaller, form_of
from thnn.nn._memory import NEEDS_FORWARD, Memory
from thnn.nn._module import Foreign, Number
from thnn.nn._wiring import Input, Wiring, keep_copy

if TYPE_CHECKING:
    from numpy.typing import NDArray


class _TakesClasses:
    """Whether a criterion's kernel takes integers, also when its class is asked."""

    def __get__(self, criterion: object, kind: type[Criterion]) -> bool:
        try:
            arguments = form_of(kind.kernel).arguments
        except AttributeError:  # it has no kernel
            return False
        return any(p.dtype == "int64" and not p.optional for p in arguments)


class Criterion(KernelCaller):
    """A loss over `<kernel>_updateOutput` and its backward kernel. It follows its input's type."""

    takes_classes: ClassVar[bool | _TakesClasses] = _TakesClasses()

    @classmethod
    def _derive(cls, form: Form) -> dict[str, tuple[type, Any]]:
        settings = super()._derive(form)
        cls._require(form.is_loss and len(form.results) == 1, "is no loss with one result")
        tensors = [p for p in form.arguments if p.type == "tensor"]
        needed = [p.name for p in tensors if not p.optional]
        cls._require(
            len(needed) <= 2, f"takes {', '.join(needed)}: more than an input and a target"
        )
        return settings | {p.name: (object, None) for p in tensors if p.optional}

    def _attribute_for(self, p: Parameter) -> str:
        is_converted = p.type == "tensor" and p.optional and p.role == "read"
        return f"_{p.name}" if is_converted else super()._attribute_for(p)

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
        memory = self.bind(input)
        wiring = self._take(memory, input, target)
        wiring.function(*wiring.arguments(memory))
        return wiring.results(memory)  # type: ignore[no-any-return]

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        memory = self.bind(input)
        if memory.wiring is None:
            form = form_of(self.kernel)
            if not form.needed.isdisjoint(form.returned):
                raise RuntimeError(NEEDS_FORWARD)
        wiring = self._take(memory, input, target)
        for function, arguments in (wiring.backward or wiring.plan_backward(self, memory))[1][0]:
            function(*arguments(memory))
        return wiring.gradients(memory)  # type: ignore[no-any-return]

    def _take(self, memory: Memory, input: Tensor, target: Any) -> Wiring:
        """Puts the kernel's tensors in their places, with the type and the device of the input."""
        wiring = memory.wiring or self._wire(memory)
        own = memory.__dict__
        if wiring.plain_type:
            own[wiring.place] = input
        else:
            keep_copy(self, wiring.inputs[0].name, input)
        for attribute, (name, place, is_real, is_indices, is_overwritten) in memory.its_others:
            values = getattr(self, attribute, None) if attribute else target
            if values is not None:
                values = from_any(values).clone() if is_overwritten else from_any(values)
                if is_real:
                    values = converted(values, input)
                else:
                    values = moved(as_indices(values, name) if is_indices else values, input)
            elif not attribute:
                raise TypeError("target is missing")
            own[place] = values
        return wiring

    def _wire(self, memory: Memory) -> Wiring:
        form = form_of(self.kernel)
        first, *targets = self._inputs(form)
        optional = [Input.of(p, form) for p in form.arguments if p.type == "tensor" and p.optional]
        # The tensors after the first, each with its attribute, which the target lacks.
        memory.its_others = [("", x) for x in targets]
        memory.its_others += [(self.renames.get(x.name, x.name), x) for x in optional]
        memory.wiring = Wiring(self, memory, form, [first])
        return memory.wiring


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

    def _take(self, memory: Memory, input: Tensor, target: Any) -> Wiring:
        wiring = super()._take(memory, input, target)
        if memory._weights is not None and memory._weights.shape == input.shape[1:]:
            memory._weights = memory._weights.expand(input.shape)
        return wiring


class ClassNLLCriterion(_WithWeights):
    """The negative log-likelihood of classes, counted from 0, under log-probabilities."""

    renames: ClassVar = {"ignore_index": "ignoreIndex"}
    ignoreIndex: int = -100


class SpatialClassNLLCriterion(_WithWeights):
    """ClassNLLCriterion at each pixel of [batch, classes, height, width]."""


class CrossEntropyCriterion(ClassNLLCriterion):
    """LogSoftMax followed by ClassNLLCriterion. Axes of size 1 in input and target are ignored."""

    def update_loss(self, input: Tensor, target: Any) -> Tensor:
        scores, target = _squeezed(input, target)
        memory, logs = self.bind(input), self.buffer("logs", input)
        memory.its_backend.LogSoftMax_updateOutput(memory.its_state, scores, logs)
        return super().update_loss(logs, target)

    def update_gradient(self, input: Tensor, target: Any) -> Tensor:
        scores, target = _squeezed(input, target)
        # The likelihood's gradient depends on the shape of its input alone.
        gradient = super().update_gradient(scores, target)
        memory, result = self.require_forward(), self.buffer("gradScores", input)
        backward = memory.its_backend.LogSoftMax_updateGradInput
        backward(memory.its_state, scores, gradient, result, memory._logs)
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

    p: int = 1
    weights: Any = None
    margin: Number = 1
    sizeAverage: bool = True


class MultiLabelMarginCriterion(_Elementwise):
    """The hinge loss for several true classes, which each row of `target` lists up to a -1."""
