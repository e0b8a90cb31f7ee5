"""Problems for every convolution layer, and their answers by NumPy."""

import dataclasses
import functools
import inspect
import math

import numpy as np

import thnn

DENSE = [
    "SpatialConvolutionMM",
    "SpatialDilatedConvolution",
    "SpatialFullConvolution",
    "SpatialFullDilatedConvolution",
    "VolumetricConvolution",
    "VolumetricConvolutionMM",
    "VolumetricDilatedConvolution",
    "VolumetricFullConvolution",
    "VolumetricFullDilatedConvolution",
]
LAYERS = [
    *DENSE,
    "TemporalConvolution",
    "TemporalRowConvolution",
    "SpatialDepthWiseConvolution",
    "SpatialConvolutionLocal",
    "SpatialConvolutionMap",
    "SpatialFullConvolutionMap",
]


def rank_of(layer):
    return 1 if layer.startswith("Temporal") else 2 if layer.startswith("Spatial") else 3


@functools.cache
def names_of(function):
    return list(inspect.signature(getattr(thnn.type2backend[np.dtype("f4")], function)).parameters)


def call(function, arguments):
    """Passes a kernel the arguments that it names, and a new tensor for each buffer."""
    dtype = arguments["input"].dtype
    backend = thnn.type2backend[dtype]
    known = {"state": backend.library_state, **arguments}
    values = [
        known[name] if name in known else thnn.tensor(np.empty(0, dtype))
        for name in names_of(function)
    ]
    getattr(backend, function)(*values)


@dataclasses.dataclass
class Problem:
    """Per-axis settings are outermost first, or one number for every axis."""

    layer: str
    batch: int
    inputs: int
    outputs: int  # for a depthwise layer, those of each input plane
    size: tuple
    kernel: tuple
    stride: tuple = 1
    pad: tuple = 0
    dilation: tuple = 1
    adj: tuple = 0
    features_first: bool = False
    seed: int = 0

    def __post_init__(self):
        self.rank = rank_of(self.layer)
        for name in ("size", "kernel", "stride", "pad", "dilation", "adj"):
            setattr(self, name, np.broadcast_to(getattr(self, name), self.rank))
        self.transposed = "Full" in self.layer
        span = (self.kernel - 1) * self.dilation + 1
        if self.transposed:
            self.output_size = (self.size - 1) * self.stride - 2 * self.pad + span + self.adj
        else:
            self.output_size = (self.size + 2 * self.pad - span) // self.stride + 1

    def arguments(self, dtype="float64"):
        """Random arguments for all three calls, exact in float32. Results start out stale."""
        rng = np.random.default_rng(self.seed)
        planes, weight, bias = self.outputs, (self.outputs, self.inputs), (self.outputs,)
        arguments = {"scale": 0.75, "featFirst": self.features_first}
        if "Map" in self.layer:
            table = rng.integers(0, (self.inputs, self.outputs), (self.inputs + self.outputs, 2))
            arguments["connTable"], weight = table.astype(dtype), (len(table),)
        elif self.transposed:
            weight = weight[::-1]
        elif "DepthWise" in self.layer:
            planes, bias = self.inputs * self.outputs, weight
        elif "Row" in self.layer:
            planes, weight, bias = self.inputs, (self.inputs, 1), (self.inputs,)
        elif "Local" in self.layer:
            weight, bias = (*self.output_size, *weight), (*bias, *self.output_size)
        weight = (*weight, *self.kernel)
        if self.layer == "TemporalConvolution":
            weight = (self.outputs, math.prod(weight[1:]))
        x = self._shape(self.inputs, self.size)
        y = self._shape(planes, self.output_size)
        shapes = {"input": x, "gradInput": x, "output": y, "gradOutput": y}
        shapes |= {"weight": weight, "gradWeight": weight, "bias": bias, "gradBias": bias}
        for name, shape in shapes.items():
            arguments[name] = rng.standard_normal(shape, np.float32).astype(dtype)

        settings = {"k": self.kernel, "d": self.stride, "dilation": self.dilation}
        settings |= {"p": self.pad, "pad": self.pad, "a": self.adj, "adj": self.adj}
        for prefix, values in settings.items():
            for axis, value in zip("THW"[-self.rank :], values, strict=True):
                arguments[prefix + axis] = int(value)
        for side, count, size in [
            ("input", self.inputs, self.size),
            ("output", planes, self.output_size),
        ]:
            arguments[f"n{side.title()}Plane"] = arguments[f"{side}FrameSize"] = count
            arguments[f"{side}Height"], arguments[f"{side}Width"] = int(size[0]), int(size[-1])
        return arguments

    def run(self, arguments):
        """The results of all three calls."""
        results = {
            name: None if arguments[name] is None else arguments[name].copy()
            for name in ("output", "gradInput", "gradWeight", "gradBias")
        }
        for function in ("updateOutput", "updateGradInput", "accGradParameters"):
            call(f"{self.layer}_{function}", arguments | results)
        return results

    def expected(self, arguments):
        """The same in float64, as a sum over the taps of strided views."""
        x, dy = (self._planar(arguments[name]).astype(float) for name in ("input", "gradOutput"))
        weight = arguments["weight"].astype(float)
        y, dx, dw = np.zeros_like(dy), np.zeros_like(x), np.zeros_like(weight)
        padding = [(0, 0), (0, 0), *((pad, pad) for pad in self.pad)]
        inner = (..., *(slice(pad, -pad or None) for pad in self.pad))
        if self.transposed:
            y, dy = np.pad(y, padding), np.pad(dy, padding)
        else:
            x, dx = np.pad(x, padding), np.pad(dx, padding)
        positions = self.size if self.transposed else self.output_size
        for tap in np.ndindex(*self.kernel):
            starts = tap * self.dilation
            window = (
                ...,
                *map(slice, starts, starts + (positions - 1) * self.stride + 1, self.stride),
            )
            source, target = (..., window) if self.transposed else (window, ...)
            arrays = x[source], dx[source], y[target], dy[target], weight, dw
            for formula, (xs, dxs, ys, dys, ws, dws) in self._terms(arguments, tap, *arrays):
                on_x, on_w, on_y = formula.split()
                ys += np.einsum(f"{on_x},{on_w}->{on_y}", xs, ws, optimize=True)
                dxs += np.einsum(f"{on_y},{on_w}->{on_x}", dys, ws, optimize=True)
                dws += np.einsum(f"{on_x},{on_y}->{on_w}", xs, dys, optimize=True)
        y, dy, dx = (y[inner], dy[inner], dx) if self.transposed else (y, dy, dx[inner])

        results = {"gradWeight": arguments["gradWeight"] + arguments["scale"] * dw}
        if arguments["bias"] is not None:
            db = np.zeros(arguments["bias"].shape)
            order = np.transpose if "DepthWise" in self.layer else np.asarray
            per_plane = (-1, *y.shape[2:]) if "Local" in self.layer else (-1, *[1] * self.rank)
            y = y + order(arguments["bias"]).reshape(per_plane)
            axes = (0,) if "Local" in self.layer else (0, *range(2, y.ndim))
            order(db)[...] = dy.sum(axes).reshape(order(db).shape)
            results["gradBias"] = arguments["gradBias"] + arguments["scale"] * db
        return results | {"output": self._planar(y), "gradInput": self._planar(dx)}

    def _terms(self, arguments, tap, x, dx, y, dy, weight, dw):
        """The products that one tap takes part in: subscripts of x, weight and y, and views."""
        space = "thw"[-self.rank :]
        if self.layer == "TemporalConvolution":
            weight, dw = (
                w.reshape(self.outputs, -1, self.inputs).swapaxes(1, 2) for w in (weight, dw)
            )
        weight, dw = weight[(..., *tap)], dw[(..., *tap)]
        if "Map" in self.layer:
            for row, (i, o) in enumerate(arguments["connTable"].astype(int)):
                views = x[:, i, None], dx[:, i, None], y[:, o], dy[:, o]
                yield "nchw c nhw", (*views, weight[row, None], dw[row, None])
        elif "DepthWise" in self.layer:
            for m in range(self.outputs):
                planes = slice(m, None, self.outputs)
                yield "nchw c nchw", (x, dx, y[:, planes], dy[:, planes], weight[m], dw[m])
        elif "Row" in self.layer:
            yield "ncw c ncw", (x, dx, y, dy, weight[:, 0], dw[:, 0])
        else:
            filters = "hwoc" if "Local" in self.layer else "co" if self.transposed else "oc"
            yield f"nc{space} {filters} no{space}", (x, dx, y, dy, weight, dw)

    def _shape(self, planes, size):
        if self.rank == 1 and not self.features_first:
            return (self.batch, *size, planes)
        return (self.batch, planes, *size)

    def _planar(self, array):
        return array.swapaxes(1, 2) if self.rank == 1 and not self.features_first else array
