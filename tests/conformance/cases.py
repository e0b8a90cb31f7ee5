"""Loads the recorded cases and replays them on a backend."""

import functools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import thnn

DATA = Path(__file__).parent / "data"
TOLERANCES = {"float64": 1e-10, "float32": 1e-5, "float16": 5e-3}
INDEX_TYPES = {"index": np.int64, "int": np.int32}


class Parameter(NamedTuple):
    type: str
    name: str
    role: str
    optional: bool = False


def _read_signatures():
    signatures = {}
    for line in (DATA / "signatures.tsv").read_text().splitlines():
        name, *parameters = line.split("\t")
        words = [parameter.split() for parameter in parameters]
        signatures[name] = [Parameter(*word[:3], "optional" in word[3:]) for word in words]
    return signatures


SIGNATURES = _read_signatures()
CASES = {
    case["id"]: case
    for path in sorted(DATA.glob("*.jsonl"))
    for case in map(json.loads, path.read_text().splitlines())
}


@functools.cache
def _arrays(layer):
    with np.load(DATA / f"{layer}.npz") as archive:
        return dict(archive)


def scattered(array):
    """The same values, with gaps, in reversed order along every axis, and column-major."""
    room = np.full([2 * size + 1 for size in array.shape], 99, array.dtype, order="F")
    view = room[(slice(-2, None, -2),) * array.ndim + (...,)]
    view[...] = array
    return view


class HostMemory:
    """Where a replay keeps its tensors."""

    def owning(self, array):
        return thnn.tensor(array)

    def strided(self, array):
        return scattered(array)

    def read(self, tensor):
        return np.asarray(tensor)

    def synchronize(self):
        pass


def _keeps_its_shape(case, name, start):
    arrays = _arrays(case["id"].split("/")[0])
    for call in case["calls"]:
        if name in call.get("expect", {}):
            if arrays[call["expect"][name]].shape != start.shape:
                return False
            continue
        for parameter in SIGNATURES[call["fn"]]:
            if call["args"].get(parameter.name) == f"@{name}" and parameter.role in (
                "out",
                "buffer",
            ):
                return False
    return True


def start_tensors(case, dtype, memory, strided):
    arrays = _arrays(case["id"].split("/")[0])
    tensors = {}
    for name, start in case["tensors"].items():
        if "empty" in start:
            tensors[name] = memory.owning(np.empty(0, INDEX_TYPES.get(start["empty"], dtype)))
            continue
        array = arrays[start["array"]]
        array = array.astype(dtype) if array.dtype.kind == "f" else array
        as_view = strided and _keeps_its_shape(case, name, array)
        tensors[name] = memory.strided(array) if as_view else memory.owning(array)
    return tensors


def _compare(got, want, tolerance, label):
    assert got.shape == want.shape, label
    if want.dtype.kind == "f":
        np.testing.assert_allclose(got.astype(float), want, tolerance, tolerance, err_msg=label)
    else:
        np.testing.assert_array_equal(got, want, label)


def replay(case_id, backend, dtype, memory=None, strided=False):
    case, memory = CASES[case_id], memory or HostMemory()
    tensors = start_tensors(case, dtype, memory, strided)

    def argument(value):
        if value == "generator":
            return thnn.Generator()
        return tensors[value[1:]] if isinstance(value, str) else value

    for call in case["calls"]:
        function = getattr(backend, call["fn"])
        state = [backend.library_state] if SIGNATURES[call["fn"]][0].role == "state" else []
        arguments = state + [argument(value) for value in call["args"].values()]
        if call.get("error"):
            with pytest.raises((ValueError, IndexError), match=call["fn"]):
                function(*arguments)
                memory.synchronize()
            return
        function(*arguments)
        memory.synchronize()
        for name, key in call["expect"].items():
            want = _arrays(case_id.split("/")[0])[key]
            tolerance = TOLERANCES[np.dtype(dtype).name]
            _compare(memory.read(tensors[name]), want, tolerance, f"{name} after {call['fn']}")
