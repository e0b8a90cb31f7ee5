"""What must hold of a legal call. Each check gives whether it had anything to judge."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping

import numpy as np

from thnn import _functional
from thnn._tensors.interop import is_real
from thnn.testing._calls import LAYOUTS, PLACES, Array, Call, FaultError, Outcome, filler
from thnn.testing._choices import Choices
from thnn.testing._drawing import Case
from thnn.testing._kernels import Column, precision

Results = Mapping[str, Array]

_OTHER_FILLS = 77, 78


def _place(wrong: Array) -> tuple[int, ...]:
    return tuple(map(int, np.argwhere(wrong)[0]))


def _element(name: str, place: tuple[int, ...]) -> str:
    return f"{name}{list(place) or ''}"


def _sensitivity(case: Case, call: Call, results: Results, gap: float) -> dict[str, float]:
    """How far each result moves when the inputs move by the fraction `gap`.

    That is the error that rounding can cause in a long sum, a cancellation or at a jump.
    """
    rng, moved = np.random.default_rng(0), dict.fromkeys(results, 0.0)
    for _ in range(8):
        nudged = {}
        for name in call.tensors("read", "accumulate", "modified"):
            if is_real((x := call.arguments[name]).dtype):
                may_move = case.call.arguments[name] % 1 != 0  # whole numbers may be indices
                nudged[name] = np.asarray(x * (1 + gap * may_move * rng.choice([-1, 1], x.shape)))
        for name, result in call.given(nudged).run().results.items():
            if result.shape != results[name].shape:
                moved[name] = math.inf
                continue
            change = abs(result.astype(float) - results[name].astype(float))
            moved[name] = max(moved[name], np.max(change, initial=0, where=~np.isnan(change)))
    return moved


def _compare(
    case: Case, tolerance: float, what: str, call: Call, ran: Outcome, other: Call, want: Results
) -> None:
    got, error = ran
    if error:
        raise FaultError(f"{what}: only the first call raises {error!r}", call, other)
    gap, math_gap = precision(call.column.dtype)
    moved = None
    for name in got:
        found, wanted = got[name], want[name]
        if found.shape == wanted.shape and found.tobytes() == wanted.astype(found.dtype).tobytes():
            continue
        if found.shape != wanted.shape:
            shapes = f"{list(found.shape)} in the first call and {list(wanted.shape)} in the second"
            raise FaultError(f"{what}: {name} has shape {shapes}", call, other)
        own_gap, own_math_gap = precision(found.dtype)
        x, y = found.astype(float), wanted.astype(float)
        scale = np.max(abs(y), initial=1, where=np.isfinite(y))
        allowed = own_gap * abs(np.nan_to_num(y)) + 64 * scale * max(own_math_gap, math_gap)
        same = (found == wanted.astype(found.dtype)) | (np.isnan(x) & np.isnan(y))
        wrong = ~same & ~(abs(x - y) <= tolerance * allowed)
        if wrong.any() and gap:
            # Both calls have the same inputs, so their rounding to 16 bits explains nothing. Only
            # where `other` has 16 bits too is that the least by which they can move.
            least = max(math_gap, precision(other.column.dtype)[0])
            moved = moved or _sensitivity(case, other, want, least)
            wrong &= ~(abs(x - y) <= tolerance * (allowed + 2 * moved[name]))
        if wrong.any():
            at = _place(wrong)
            values = f"{found[at]!s} in the first call and {wanted[at]!s} in the second"
            raise FaultError(f"{what}: {_element(name, at)} is {values}", call, other)


def _agree(case: Case, tolerance: float, what: str, call: Call, other: Call, want: Results) -> None:
    _compare(case, tolerance, what, call, call.run(), other, want)


def _in_some_column(case: Case, choices: Choices, columns: list[Column]) -> tuple[Call, Results]:
    """The call in one of those columns, or else in its own, and its results."""
    call, (results, error) = case.in_column(choices.pick("column", columns))
    return (case.call, case.results) if error else (call, results)


def memory(case: Case, choices: Choices, tolerance: float) -> bool:
    """Each run checks for stray writes. Two with different fills show stray reads, and gaps."""
    for column in case.call.kernel.columns:
        call, (first, _) = case.in_column(column)
        refilled = call.but(fills=_OTHER_FILLS)
        second = refilled.run().results
        if first.keys() != second.keys():
            raise FaultError("the memory around its arguments decides if it raises", call, refilled)
        for name in call.tensors("out") if first else ():
            stale = filler(first[name].dtype, None)
            kept = (first[name] == stale) | (first[name] != first[name])
            if (unwritten := kept & (second[name] == _OTHER_FILLS[1])).any():
                raise FaultError(f"it never writes {_element(name, _place(unwritten))}", call)
        what = "it reads outside its inputs, or what a result held before"
        _compare(case, tolerance, what, call, Outcome(first, None), refilled, second)
    return True


def layouts(case: Case, choices: Choices, tolerance: float) -> bool:
    plain, want = _in_some_column(case, choices, case.call.kernel.columns)
    options = LAYOUTS[:3] if plain.column.cuda else LAYOUTS
    chosen = {}
    for name in plain.tensors():
        extra = ["owned"] * (name in plain.tensors("out", "buffer"))
        extra += ["read-only"] * (name in plain.tensors("read") and not plain.column.cuda)
        chosen[name] = choices.pick(f"layout of {name}", [*options, *extra])
    call = plain.but(layouts=chosen | plain.layouts)
    stale = {}
    for name in (name for name, layout in chosen.items() if layout == "owned"):
        # A result keeps its old shape if it is left alone, or if its mark only counts elements.
        is_unused = name in want and not want[name].size
        may_keep = is_unused or "element" in (plain.column.parameters[name].shape or "")
        stale[name] = np.empty(0 if may_keep else choices.pick(f"old {name}", [(0,), (3, 50)]))
    ran = (call := call.given(stale)).run()
    # A kernel may refuse a stale shape, if it says so.
    if any(f"{name} has shape {list(old.shape)}" in str(ran.error) for name, old in stale.items()):
        ran = (call := call.given({name: np.empty(0) for name in stale})).run()
    _compare(case, tolerance, "its arrays' layout matters", call, ran, plain, want)
    return True


def overlaps(case: Case, choices: Choices, tolerance: float) -> bool:
    plain, want = _in_some_column(case, choices, case.call.kernel.columns)
    arrays, declared = plain.arguments, plain.column.parameters
    pairs = [
        (source, result)
        for source in plain.tensors("read")
        for result in plain.tensors("out")
        if arrays[source].dtype == arrays[result].dtype
        if declared[source].cuda == declared[result].cuda
    ]
    # An [ELEMENTWISE] kernel gets these as they are, and so each needs a try.
    alike = [(*pair, 0) for pair in pairs if arrays[pair[0]].shape == arrays[pair[1]].shape]
    places = PLACES[:2] if plain.column.cuda else PLACES
    shifted = [(*choices.pick("overlap", pairs), choices.pick("place", places))] if pairs else []
    for overlap in dict.fromkeys(alike + shifted):
        what = f"it matters that {overlap[1]} overlaps {overlap[0]}"
        _agree(case, tolerance, what, plain.but(overlap=overlap), plain, want)
    return bool(pairs)


def threads(case: Case, choices: Choices, tolerance: float) -> bool:
    if case.call.column.cuda:
        return False
    on_cpu = [column for column in case.call.kernel.columns if not column.cuda]
    plain, want = _in_some_column(case, choices, on_cpu)
    call = plain.but(threads=choices.pick("threads", [2, 3, 5]))
    _agree(case, tolerance, "the number of threads matters", call, plain, want)
    return True


def _columns(case: Case, tolerance: float, on_device: bool) -> bool:
    kernel, judged = case.call.kernel, False
    for column in (column for column in kernel.columns if column.cuda == on_device):
        # Without tensors, a function can only be telling of its column.
        if not (partner := kernel.partner(column)) or not case.call.tensors():
            continue
        call, ran = case.in_column(column)
        other = call.given({}, partner)  # on the same rounded inputs
        want, error = case.in_column(partner)[1] if column.dtype == partner.dtype else other.run()
        if error or not _fits(call, ran, want):
            continue
        what = "devices disagree" if column.cuda != partner.cuda else "types disagree"
        _compare(case, tolerance, what, call, ran, other, want)
        judged = True
    return judged


def _fits(call: Call, ran: Outcome, want: Results) -> bool:
    """Whether the type can hold the results. It may refuse a size that it cannot count to."""
    dtype = call.column.dtype
    if not is_real(dtype):
        return all((x.astype(dtype) == x).all() for x in want.values() if not is_real(x.dtype))
    if ran.error:
        words = str(ran.error).rpartition(f"{call.kernel.name}: ")[2]
        size = max(map(int, re.findall(r"\b\d+\b", words)), default=0)
        blames_type = isinstance(ran.error, ValueError) and re.search("element|type", words)
        return not (blames_type and size > 2 / precision(dtype)[0])
    return not any(np.isinf(x.astype(dtype)).any() for x in want.values() if is_real(x.dtype))


def types(case: Case, choices: Choices, tolerance: float) -> bool:
    return _columns(case, tolerance, on_device=False)


def devices(case: Case, choices: Choices, tolerance: float) -> bool:
    return _columns(case, tolerance, on_device=True)


def indices(case: Case, choices: Choices, tolerance: float) -> bool:
    """Passes each index tensor that is only read as int32."""
    judged = False
    for name in case.call.tensors("read"):
        p, wide = case.call.column.parameters[name], case.call.arguments[name]
        if (p.dtype, p.role) != ("int64", "read") or p.generic:
            continue
        if ((narrow := wide.astype(np.int32)) != wide).any():
            continue
        plain, want = _in_some_column(case, choices, case.call.kernel.columns)
        call = plain.but(arguments=plain.arguments | {name: narrow})
        ran = call.run()
        if not isinstance(ran.error, TypeError):  # as for a THLongTensor
            _compare(case, tolerance, f"it matters that {name} is int32", call, ran, plain, want)
            judged = True
    return judged


def independence(case: Case, choices: Choices, tolerance: float) -> bool:
    """Runs the last entry of an [INDEPENDENT] axis alone."""
    call, axis = case.call, case.call.kernel.marks.get("independent")
    is_random = any(p.type == "Generator" for p in call.column.parameters.values())
    if not axis or is_random or axis in call.arguments:
        return False
    sizes = call.sizes()

    def has_entries(name: str) -> bool:
        tensor = call.arguments[name]
        return bool(tensor.ndim and len(tensor) > 1 and (axis is True or sizes.leading(name, axis)))

    names = set(filter(has_entries, call.tensors())) - {*call.tensors("buffer")}
    alone = call.given({name: call.arguments[name][-1:] for name in names})
    last = {name: result[-1:] for name, result in case.results.items() if name in names}
    if not last or alone.run().error:
        return False
    part, what = Case(alone, None), "its last entry depends on the others, against [INDEPENDENT]"
    _compare(part, tolerance, what, call, Outcome(last, None), alone, part.results)
    return True


def has_gradients(call: Call) -> bool:
    kernel = call.kernel
    return bool(kernel.forward and is_real(call.column.dtype) and kernel.form.inputs)


def gradients(case: Case, choices: Choices, tolerance: float) -> bool:
    """Compares each gradient with finite differences, along a random direction."""
    call, forward = case.call, case.forward
    if not (forward and has_gradients(call) and case.is_finite()):
        return False
    form, judged = call.kernel.form, False
    backward = form.backward[0]
    incoming = {key: call.arguments[name] for name, key in backward.keys("incoming").items()}
    weights = incoming or dict.fromkeys(form.results, np.ones(()))
    weights = {name: w for name, w in weights.items() if w is not None and name in forward.results}
    scale = math.prod(call.arguments[name] for name in backward.keys("scale"))
    for owner, name in backward.writes().items():
        if (x := forward.call.arguments[owner]) is None or name not in case.results:
            continue
        gradient = case.results[name].astype(float)
        if backward.parameters[name].role != "out":
            gradient = (gradient - call.arguments[name].astype(float)) / scale
        try:
            gradient = _functional.fitted(gradient, name, x, owner)
        except ValueError as error:
            raise FaultError(str(error), forward.call, call) from None
        rng = np.random.default_rng(0)
        direction = rng.uniform(0.5, 1, x.shape) * rng.choice([-1, 1], x.shape)
        if x.size == 1:
            direction = np.ones(x.shape)
        claimed, size = np.sum(gradient * direction), np.sum(abs(gradient * direction))
        gap = precision(x.dtype)[0]
        # A kink misleads at some steps only, whereas a wrong gradient is wrong at all of them.
        slopes = []
        for step in gap ** (1 / 3) / np.array([1, 4, 16]):
            slope, bend, noise = _slope(forward, owner, direction * step, weights) / step
            allowed = tolerance * (gap ** (1 / 3) * size + 8 * gap * noise)
            if not abs(claimed - slope) > allowed + bend:
                judged |= bool(bend <= allowed + 0.05 * size)
                break
            slopes.append(slope)
        else:
            where = "" if x.size == 1 else " along a random direction"
            values = f"{claimed:.6g}{where}, but finite differences give {slopes[0]:.6g}"
            text = f"{name} is not the gradient of {owner}: it gives the slope {values}"
            raise FaultError(text, forward.call, call)
    return judged


def _slope(forward: Case, name: str, step: Array, weights: Results) -> Array:
    """The weighted results' change per step, how it differs between the sides, and their size."""
    sides = []
    for sign in 1, -1:
        moved = np.asarray(forward.call.arguments[name] + sign * step)
        results, error = forward.call.given({name: moved}).run()
        if error or any(results[key].shape != forward.results[key].shape for key in weights):
            return np.full(3, math.nan)
        sides.append(results)
    totals = np.zeros(3)
    for key, weight in weights.items():
        above, below, at = (results[key].astype(float) for results in (*sides, forward.results))
        terms = (above - below) / 2 * weight, abs((above + below - 2 * at) * weight)
        totals += [*map(np.sum, terms), np.sum((1 + abs(at)) * abs(weight))]
    return totals


Check = Callable[[Case, Choices, float], bool]
# Memory comes first: after it, arrays without guards are safe to use.
LEGAL: list[Check] = [
    memory,
    layouts,
    overlaps,
    threads,
    types,
    indices,
    devices,
    independence,
    gradients,
]
