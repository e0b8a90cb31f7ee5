"""A call as plain values. It runs in guarded memory, and prints as a program."""

from __future__ import annotations

import functools
import hashlib
import math
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import thnn
from thnn import _shapes, _signatures
from thnn._tensors.interop import is_real
from thnn.testing._kernels import Column, Kernel, dtype_named

Array: TypeAlias = NDArray[Any]

ERRORS = (ValueError, IndexError, TypeError, OverflowError, MemoryError)
# A device has the first three.
LAYOUTS = ("plain", "strided", "transposed", "reversed", "unaligned", "bare")
# Of `overlapping`. A device has the first two.
PLACES: tuple[int | str, ...] = (0, 1, "reversed")
_MARGIN = 1024  # elements on either side of an array
_MOST_PRINTED = 100

# Is told of each call before it runs.
observer: ContextVar[Callable[[Call], object] | None] = ContextVar("observer", default=None)


class FaultError(Exception):
    """What is wrong, and the calls that show it."""

    def __init__(self, text: str, *calls: Call) -> None:
        super().__init__(text)
        self.calls = calls


@functools.cache
def filler(dtype: np.dtype[Any], fill: float | None) -> Array:
    """`fill` in that type. None stands for NaN, or for all ones in an integer."""
    return np.array((math.nan if is_real(dtype) else -1) if fill is None else fill).astype(dtype)


def laid_out(
    values: Array, layout: str = "plain", fill: float | None = None, room: int = 0
) -> Array:
    """A copy in the middle of a larger array, its `base`, which otherwise holds `fill` or NaN.

    `layout` is "plain", "strided", "transposed", "reversed", "unaligned", "read-only", "repeating",
    whose strides are 0, or "bare", which leaves the guarding to a sanitizer. `room` asks for more
    elements after it.
    """
    step, margin = {"strided": 2, "repeating": 0}.get(layout, 1), _MARGIN * (layout != "bare")
    count, shift = values.size * step + room + 2 * margin, int(layout == "unaligned")
    memory = np.empty(count * values.itemsize + shift, np.uint8)
    np.ndarray(count, values.dtype, memory, shift)[...] = filler(values.dtype, fill)
    start, order = margin * values.itemsize + shift, -1 if layout == "transposed" else 1
    shape = values.shape[::order]
    strides = [step * values.itemsize * math.prod(shape[i + 1 :]) for i in range(len(shape))]
    view: Array = np.ndarray(values.shape, values.dtype, memory, start, strides[::order])
    view = np.flip(view) if layout == "reversed" and view.ndim else view
    _elements(view)[...] = values if step else values[(slice(1),) * values.ndim]
    view.flags.writeable = layout != "read-only"
    return view


def overlapping(
    first: Array, second: Array, place: int | str, fill: float | None = None
) -> tuple[Array, Array]:
    """A copy of `first`, and an array shaped like `second` in the same memory.

    `place` is the element at which that starts, or "reversed".
    """
    shift = place if isinstance(place, int) else 0
    view = laid_out(first, "plain", fill, room=second.size + shift)
    other: Array = np.ndarray(
        second.shape, view.dtype, view.base, (_MARGIN + shift) * view.itemsize
    )
    if place == "reversed" and other.ndim:
        return view, np.flip(other)
    return view, view if (other.shape, shift) == (view.shape, 0) else other


def _elements(view: Array) -> Array:
    """Each element once, however large a repeating array is."""
    return view if any(view.strides) or not view.ndim else view[(slice(1),) * view.ndim]


def numpy_has(shape: Sequence[int]) -> bool:
    """It refuses a huge shape even for an empty array."""
    return math.prod(size for size in shape if size) < 2**60


def cast(value: Any, parameter: _signatures.Parameter) -> Any:
    if isinstance(value, np.ndarray) and parameter.dtype:
        return value.astype(dtype_named(parameter.dtype), copy=False)
    if isinstance(value, float) and parameter.type in ("float16", "bfloat16"):
        return float(dtype_named(parameter.type).type(value))
    return int(value) if isinstance(value, float) and _signatures.is_integer(parameter) else value


class Outcome(NamedTuple):
    results: dict[str, Array]  # all that the call wrote but buffers, and the number it returned
    error: Exception | None


class Call(NamedTuple):
    kernel: Kernel
    column: Column
    # Tensors are NumPy arrays, of which an [OUT] or [BUFFER] one gives only its shape. A list of
    # tensors holds names, such as "xs[0]", and each of those is an argument like any other.
    arguments: dict[str, Any]
    # Those of `laid_out`, or "owned" for a resizable tensor.
    layouts: dict[str, str]
    # Two names, and the `place` of `overlapping`, or "same" for one resizable tensor.
    overlap: tuple[str, str, int | str] | None = None
    # What lies around every array, and what results start as: see `filler`.
    fills: tuple[float | None, float | None] = None, None
    threads: int = 1

    def but(self, **changes: Any) -> Call:
        return self._replace(**changes)

    def given(self, arguments: Mapping[str, Any], column: Column | None = None) -> Call:
        """The call with these arguments changed, in another column if one is named."""
        changed = {**self.arguments, **arguments} if column else arguments
        column = column or self.column
        converted = {name: cast(value, column.parameters[name]) for name, value in changed.items()}
        return self.but(column=column, arguments=self.arguments | converted)

    def tensors(self, *roles: str) -> list[str]:
        """Those that are present. One that is [MODIFIED if ...] a false flag counts as read."""
        arguments, declared = self.arguments, self.column.parameters
        return [
            name
            for name, value in arguments.items()
            if isinstance(value, np.ndarray)
            for p in [declared[name]]
            if not roles
            or ("read" if p.modified_if and not arguments[p.modified_if] else p.role) in roles
        ]

    def gathered(self, replaced: Mapping[str, Any]) -> dict[str, Any]:
        """An argument for each parameter, so that lists hold their tensors."""
        values = {**self.arguments, **replaced}
        return {
            name: [values[item] for item in values[name]]
            if p.type == "tensors" and values[name]
            else values[name]
            for name, p in self.column.parameters.items()
        }

    def objects(self, replaced: Mapping[str, Any]) -> dict[str, Any]:
        """The same, with a new generator for each seed."""
        seeds = [name for name, p in self.column.parameters.items() if p.type == "Generator"]
        return self.gathered(replaced) | {n: thnn.Generator(self.arguments[n]) for n in seeds}

    def sizes(self) -> _shapes.Sizes:
        declared = list(self.column.parameters.values())
        return _signatures.bound_sizes(declared, self.kernel.marks, self.gathered({}))

    def planned(self) -> dict[str, _shapes.Shape]:
        """The shapes that the marks give to results. It raises if they refuse the call."""
        sizes, marks = self.sizes(), self.kernel.marks.get("outputs", ())
        known = [mark["name"] for mark in marks if mark["forms"][0]["kind"] != "unknown"]
        return {n: sizes.of_result(n) for n in known if self.arguments[n] is not None}

    def run(self) -> Outcome:
        """Raises FaultError if the kernel touches what it may not."""
        if observe := observer.get():
            observe(self)
        if thnn.get_num_threads() != self.threads:
            thnn.set_num_threads(self.threads)
        owned, views = self._placed()
        memories = {id(view.base): view.base for view in views.values()}
        before = {key: memory.tobytes() for key, memory in memories.items()}
        values = {name: _elements(view).copy() for name, view in views.items()}
        results, error = self._invoke(owned, views)

        written = self.tensors("out", "accumulate", "modified")
        for name in () if error else written:
            if name in views:
                results[name] = _elements(views[name]).copy()
            elif numpy_has(owned[name].shape):
                results[name] = np.array(owned[name].cpu())
        # Memory may run out between two steps of a kernel. Any other error comes before writing.
        has_refused = error is not None and not isinstance(error, MemoryError)
        for name in self.tensors("buffer") + ([] if has_refused else written):
            if name in views and views[name].flags.writeable:
                _elements(views[name])[...] = values[name]
        for name, view in views.items():
            if view.base.tobytes() == before[id(view.base)]:
                continue
            if _elements(view).tobytes() == values[name].tobytes():
                raise FaultError(f"it writes outside {name}", self)
            reason = f"though it raises {error!r}" if error else "against its marks"
            raise FaultError(f"it changes {name}, {reason}", self)
        return Outcome(results, error)

    def _values(self) -> Iterator[tuple[str, Array, str]]:
        blank = self.tensors("out", "buffer")
        shared = self.overlap[:2] if self.overlap and self.overlap[2] == "same" else ()
        for name in self.tensors():
            array = self.arguments[name]
            layout = "owned" if name in shared else self.layouts.get(name, "plain")
            if name in blank:
                array = np.broadcast_to(filler(array.dtype, self.fills[1]), array.shape)
            yield name, array, layout

    def _placed(self) -> tuple[dict[str, Any], dict[str, Any]]:
        owned, views, fill = {}, {}, self.fills[0]
        for name, array, layout in self._values():
            if layout == "owned":
                owned[name] = self._moved(name, thnn.tensor(array))
            else:
                views[name] = laid_out(array, layout, fill)
        if self.overlap:
            first, second, place = self.overlap
            if place == "same":
                owned[second] = owned[first]
            else:
                views[first], views[second] = overlapping(views[first], views[second], place, fill)
        return owned, views

    def _moved(self, name: str, tensor: thnn.Tensor) -> thnn.Tensor:
        return tensor.cuda() if self.column.parameters[name].cuda else tensor

    def _invoke(
        self, owned: dict[str, Any], views: dict[str, Any]
    ) -> tuple[dict[str, Array], Exception | None]:
        placed, copies = owned | views, dict[int, Any]()
        for name in (name for name in views if self.column.parameters[name].cuda):
            placed[name] = _on_device(views[name], copies)
        arguments, number, error = self.objects(placed), None, None
        try:
            try:
                number = self.column.function(*arguments.values())
            finally:
                if self.column.cuda:
                    thnn.cuda.synchronize()
        except ERRORS as raised:
            error = raised
        except Exception as raised:
            raise FaultError(f"it raises {raised!r}", self) from None
        for view in views.values():
            if id(view.base) in copies:
                view.base[...] = np.asarray(copies[id(view.base)].cpu()).view(np.uint8)
        return {} if number is None else {"the returned value": np.array(number)}, error

    def __str__(self) -> str:
        """Short, and without the arrays' values."""
        listed = self.arguments | {
            name: f"{array.dtype}{list(array.shape)} {layout}"
            for name, array, layout in self._values()
        }
        lines = [f"  {name}: {value}" for name, value in listed.items()]
        notes = f"overlap: {self.overlap}, threads: {self.threads}"
        return "\n".join([f"{self.column.function.__name__} ({notes})", *lines])

    def source(self) -> str:
        """Statements that make this call, and leave each array in a variable of its name."""
        fill = "" if self.fills[0] is None else f", fill={self.fills[0]}"
        lines, texts = [], {name: _literal(value) for name, value in self._numbers()}
        for name, p in self.column.parameters.items():
            if p.type == "Generator":
                texts[name] = f"thnn.Generator({texts[name]})"
            elif p.type == "tensors" and self.arguments[name]:
                texts[name] = name
                lines.append(f"{name} = {[None] * len(self.arguments[name])}")
        for name, array, layout in self._values():
            text, texts[name] = _literal(array), name
            if self.column.parameters[name].cuda:
                text = f"thnn.tensor({text}).cuda()"
            elif layout == "owned":
                text = f"thnn.tensor({text})"
            else:
                text = f"laid_out({text}{f', {layout!r}' * (layout != 'plain')}{fill})"
            lines.append(f"{name} = {text}")
        if self.overlap:
            first, second, place = self.overlap
            shared = f"{first}, {second} = overlapping({first}, {second}, {place!r}{fill})"
            lines.append(f"{second} = {first}" if place == "same" else shared)
        listed = ", ".join(f"{name}={texts[name]}" for name in self.column.parameters)
        function = f"{self.column.function.__module__}.{self.column.function.__name__}"
        return "\n".join([*lines, f"thnn.set_num_threads({self.threads})", f"{function}({listed})"])

    def _numbers(self) -> Iterator[tuple[str, Any]]:
        return ((n, v) for n, v in self.arguments.items() if not isinstance(v, np.ndarray))


def _on_device(view: Any, copies: dict[int, Any]) -> Any:
    """The same view of a copy of its memory, which `copies` keeps."""
    if id(view.base) not in copies:
        copies[id(view.base)] = thnn.tensor(view.base.view(view.dtype)).cuda()
    start = (view.ctypes.data - view.base.ctypes.data) // view.itemsize
    memory, steps = copies[id(view.base)], [stride // view.itemsize for stride in view.strides]
    if not hasattr(memory, "permute"):
        raise RuntimeError("checks on a device need tensor methods: depend on //python:thnn")
    if not view.size or not any(steps):
        return memory[start].expand(view.shape)
    order = sorted(range(view.ndim), key=lambda axis: -steps[axis])
    run = memory[start :: min(steps)][: view.size]
    return run.view(*(view.shape[axis] for axis in order)).permute(*np.argsort(order).tolist())


def _literal(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if not isinstance(value, np.ndarray):
        return repr(value)
    dtype, elements = repr(value.dtype.name), _elements(value)
    plain = elements.astype(float) if is_real(value.dtype) else elements
    if not value.size:
        return f"np.empty({value.shape}, {dtype})"
    if elements.size < value.size:
        one = _literal(elements.reshape(()))
        if value.size < 2**20:
            return one.replace("np.array(", f"np.full({value.shape}, ")
        return f"np.broadcast_to({one}, {value.shape})"
    if value.size <= _MOST_PRINTED:
        shortest = np.array([float(str(x)) for x in value.flat]).reshape(value.shape)
        is_exact = (
            is_real(value.dtype) and shortest.astype(value.dtype).tobytes() == value.tobytes()
        )
        text = str((shortest if is_exact else plain).tolist())
        return f"np.array({text.replace('nan', 'np.nan').replace('inf', 'np.inf')}, {dtype})"
    digest = hashlib.sha256(plain.tobytes()).hexdigest()[:16]
    folder = os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR") or tempfile.gettempdir()  # Bazel's
    path = Path(folder, f"thnn-{os.getuid()}-{digest}.npy")
    np.save(path, plain.ravel())
    return f"np.load({str(path)!r}).astype({dtype}).reshape({value.shape})"


def program(calls: tuple[Call, ...]) -> str:
    modules = {"thnn", *(call.column.function.__module__ for call in calls)}
    dtypes = {call.arguments[name].dtype for call in calls for name in call.tensors()}
    modules |= {dtype.type.__module__ for dtype in dtypes} - {"numpy"}
    imports = ["import numpy as np", *(f"import {module}" for module in sorted(modules))]
    imports.append("from thnn.testing import laid_out, overlapping")
    return "\n\n".join(["\n".join(imports), *(call.source() for call in calls)])
