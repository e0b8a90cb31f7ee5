"""Runs LuaJIT on the recorded cases, on the examples, and as a user would."""

import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

DATA = Path("tests/conformance/data")
KINDS = {
    "real": "real",
    "index": "Long",
    "int": "Int",
    "float64": "real",
    "int64": "Long",
    "int32": "Int",
}
TOLERANCES = {"Float": 1e-5, "Double": 1e-10, "CudaHalf": 5e-3, "Cuda": 1e-5, "CudaDouble": 1e-10}


def run(program, *arguments):
    command = [os.environ[program], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def lua(value):
    if isinstance(value, np.ndarray):
        kind = KINDS[value.dtype.name]
        return lua({"kind": kind, "sizes": list(value.shape), "values": value.ravel().tolist()})
    if isinstance(value, dict):
        return "{" + ",".join(f"[{lua(key)}]={lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(lua, value)) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return "0/0" if math.isnan(value) else f"{math.copysign(1, value)}/0"
    return "nil" if value is None else json.dumps(value)


def with_arrays(case, arrays):
    def start(tensor):
        if "empty" in tensor:
            return {"kind": KINDS[tensor["empty"]], "sizes": [0], "values": []}
        return arrays[tensor["array"]]

    calls = [
        {
            "fn": call["fn"],
            "args": list(call["args"].values()),
            "count": len(call["args"]),
            "error": call.get("error", False),
            "expect": {name: arrays[key] for name, key in call.get("expect", {}).items()},
        }
        for call in case["calls"]
    ]
    return {"tensors": {name: start(t) for name, t in case["tensors"].items()}, "calls": calls}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    entries = []
    for path in sorted(DATA.glob("*.jsonl")):
        with np.load(path.with_suffix(".npz")) as arrays:
            for case in map(json.loads, path.read_text().splitlines()):
                # A function each, since one may hold only so many constants.
                body = lua(with_arrays(case, arrays))
                entries.append(f"[{lua(case['id'])}] = function() return {body} end,\n")
    path = tmp_path_factory.mktemp("lua") / "cases.lua"
    path.write_text("return {\n" + "".join(entries) + "}\n")
    return path


@pytest.mark.parametrize("column", TOLERANCES)
def test_recorded_cases(cases, column):
    result = run("REPLAY", cases, f"torch.{column}Tensor", TOLERANCES[column])
    assert (result.stdout, result.stderr, result.returncode) == ("515 of 515 passed\n", "", 0)


@pytest.mark.parametrize("example", ["LENET", "SPIRALS"])
def test_the_example_learns(example):
    result = run(example)
    label, _, accuracy = result.stdout.splitlines()[-1].partition(": ")
    assert (label, result.returncode) == ("test accuracy", 0), result.stderr
    assert float(accuracy) >= 0.97


def test_a_script_needs_only_require(tmp_path):
    script = tmp_path / "a script.lua"
    script.write_text(
        'local THNN = require "thnn"\n'
        "local t = THNN.FloatTensor({{-1, 2}})\n"
        "t.THNN.Abs_updateOutput(t, t)\n"
        "print(arg[1], unpack(t:totable()[1]))\n"
    )
    result = run("LUAJIT", script, "an argument")
    assert (result.stdout, result.stderr, result.returncode) == ("an argument\t1\t2\n", "", 0)
