"""Valid calls of every kernel, and a way to make a call from plain values."""

import functools
from typing import NamedTuple

import numpy as np

import thnn
from tests.conformance.cases import CASES, DATA

DOUBLE = thnn.type2backend["THNNDoubleBackend"]
FUNCTIONS = sorted(DOUBLE.methods)


@functools.cache
def parameters(function):
    """By their names in the header: Python spells `lambda` with an underscore."""
    declared = DOUBLE.methods[function].parameters
    return {p.name.replace("lambda_", "lambda"): p for p in declared if p.role != "state"}


class Call(NamedTuple):
    """Tensors are NumPy arrays here. Two arguments that are one object become one tensor."""

    function: str
    arguments: dict

    def tensors(self, *roles):
        return [
            name
            for name, value in self.arguments.items()
            if isinstance(value, np.ndarray)
            and (not roles or parameters(self.function)[name].role in roles)
        ]

    def copy(self, dtype):
        def convert(value):
            if not isinstance(value, np.ndarray):
                return value
            return value.astype(dtype if value.dtype.kind == "f" else value.dtype)

        return Call(self.function, {name: convert(v) for name, v in self.arguments.items()})

    def __str__(self):
        def describe(value):
            if not isinstance(value, np.ndarray):
                return repr(value)
            return f"{value.dtype.type.__name__}{list(value.shape)} with strides {value.strides}"

        listed = "".join(f"\n  {name}: {describe(v)}" for name, v in self.arguments.items())
        return self.function + listed


def invoke(backend, function, arguments):
    kernel = backend.methods[function]
    state = [backend.library_state] * takes_state(function)
    return kernel(*state, *(thnn.Generator(1) if v is thnn.Generator else v for v in arguments))


@functools.cache
def takes_state(function):
    return DOUBLE.methods[function].parameters[0].role == "state"


def results(call, dtype):
    """Runs a copy of the call on resizable tensors, and gives all that it wrote but scratch."""
    arguments = call.copy(dtype).arguments
    arguments |= {name: thnn.tensor(arguments[name]) for name in call.tensors()}
    invoke(thnn.type2backend[np.dtype(dtype)], call.function, arguments.values())
    written = call.tensors("out", "accumulate", "modified")
    return {name: np.array(arguments[name]) for name in written}


def predicted_shapes(call):
    """What `result_shapes` makes of the call, by the names of the results."""
    op, given = getattr(thnn.ops, call.function), call.arguments
    names = {
        p.name: p.name.replace("lambda_", "lambda") for p in op.parameters if p.role != "state"
    }
    shapes = op.result_shapes(**{name: given[declared] for name, declared in names.items()})
    return dict(zip((p.name for p in op.parameters if p.returned), shapes, strict=True))


def _recorded_calls(case):
    with np.load(DATA / (case["id"].split("/")[0] + ".npz")) as archive:
        arrays = {s["array"]: archive[s["array"]] for s in case["tensors"].values() if "array" in s}
    types = {"real": np.float64, "index": np.int64, "int": np.int32}
    values = {"generator": thnn.Generator} | {
        f"@{name}": np.empty(0, types[start["empty"]])
        if "empty" in start
        else arrays[start["array"]]
        for name, start in case["tensors"].items()
    }
    for step in case["calls"]:
        if step.get("error"):
            return
        given = step["args"]
        call = Call(
            step["fn"], {n: values[v] if isinstance(v, str) else v for n, v in given.items()}
        )
        yield call
        values |= {given[name]: array for name, array in results(call, np.float64).items()}


def _unrecorded_calls():
    """For the functions that have no recorded results. What is not listed starts empty."""
    rng = np.random.default_rng(0)

    def reals(**shapes):
        return {name: rng.uniform(0.5, 1, shape) for name, shape in shapes.items()}

    state, image = (2, 3), (2, 4, 3, 2)
    response = {"size": 3, "alpha": 0.5, "beta": 0.75, "k": 1.0}
    bag = {"input": np.array([0, 2, 2, 1]), "mode": 1}
    window = {"kH": 2, "kW": 1, "dilationH": 2, "dilationW": 1}
    window |= {"padH": 1, "padW": 0, "dH": 1, "dW": 1}
    columns = (2, 8, 6)
    listed = {
        "Im2Col_updateOutput": reals(input=image) | window,
        "Im2Col_updateGradInput": reals(gradOutput=columns)
        | {"inputHeight": 3, "inputWidth": 2}
        | window,
        "Col2Im_updateOutput": reals(input=columns)
        | {"outputHeight": 3, "outputWidth": 2}
        | window,
        "Col2Im_updateGradInput": reals(gradOutput=image) | window,
        "GRUFused_updateOutput": reals(input=(2, 9), hidden=(2, 9), bias1=9, bias2=9, hx=state),
        "GRUFused_updateGradInput": reals(gradOutput=state, storage=(2, 15)),
        "LSTMFused_updateOutput": reals(
            input=(2, 12), hidden=(2, 12), bias1=12, bias2=12, cell=state
        ),
        "LSTMFused_updateGradInput": reals(
            storage=(2, 12), cx=state, cy=state, gradOutput=state, gradOutputCell=state
        ),
        "SpatialCrossMapLRN_updateOutput": reals(input=image) | response,
        "SpatialCrossMapLRN_updateGradInput": reals(
            input=image, gradOutput=image, scale=image, output=image
        )
        | response,
        "LookupTableBag_updateOutput": bag | reals(weight=(3, 5)) | {"offsets": np.array([0, 1])},
        "LookupTableBag_accGradParameters": bag
        | reals(gradOutput=(2, 5), gradWeight=(3, 5))
        | {"offset2bag": np.array([0, 1, 1, 1]), "seq_length": np.array([1, 3])}
        | {"scaleGradByFreq": True, "scale_": 0.5},
    }
    for function, given in listed.items():
        declared = parameters(function).items()
        yield Call(
            function, {n: given[n] if n in given else np.empty(0, p.dtype) for n, p in declared}
        )


@functools.cache
def valid_calls():
    calls = {function: [] for function in FUNCTIONS}
    for call in [
        *_unrecorded_calls(),
        *(c for case in CASES.values() for c in _recorded_calls(case)),
    ]:
        calls[call.function].append(call)
    return calls
