"""With the same arguments, modules do the same in Lua and in Python."""

import inspect
import json
import os
import subprocess

import numpy as np
import pytest

from thnn import nn

RNG = np.random.default_rng(0)
VECTORS, SERIES, IMAGES, CLIPS = (3, 4), (2, 7, 4), (2, 4, 7, 8), (2, 2, 5, 6, 7)
CLASSES, WEIGHTS = np.array([3, 0, 1]), np.array([0.5, 1, 2, 3])
CONNECTIONS = np.array([[0, 0], [3, 0], [1, 1]])
SIGNS = np.where(np.eye(3, 4), 1.0, -1)

# Each runs with all of its arguments, and then with ever fewer, down to the required ones.
# The required arguments, the optional ones, and the input or its shape.
MODULES = {
    "Threshold": ([], [0.5, -1], VECTORS),
    "HardTanh": ([], [-0.5, 0.25], VECTORS),
    "ReLU": ([], [True], VECTORS),
    "ReLU6": ([], [], WEIGHTS * 3 - 2),
    "HardShrink": ([], [1], VECTORS),
    "SoftShrink": ([], [1], VECTORS),
    "Sqrt": ([], [1], WEIGHTS),
    "ELU": ([], [2, True], VECTORS),
    "SoftPlus": ([], [8], VECTORS),
    "RReLU": ([], [0.25, 0.5], VECTORS),
    "LeakyReLU": ([], [0.5], VECTORS),
    "PReLU": ([], [4], VECTORS),
    "GatedLinearUnit": ([], [], VECTORS),
    "GatedLinear": ([], [], VECTORS),
    "Dropout": ([], [0.25, True], VECTORS),
    "Linear": ([4, 2], [False], VECTORS),
    "LookupTable": ([5, 2], [0, 0.5, 1], CLASSES),
    "TemporalConvolution": ([4, 3, 2], [2], SERIES),
    "TemporalSubSampling": ([4, 3], [2], SERIES[1:]),
    "TemporalRowConvolution": ([4, 3], [2, False, 1], SERIES),
    "SpatialConvolution": ([4, 1, 3, 2], [2, 3, 1, 0], IMAGES),
    "SpatialConvolutionMM": ([4, 1, 3, 2], [2, 3, 1, 0], IMAGES),
    "SpatialDepthWiseConvolution": ([4, 2, 3, 2], [2, 3, 1, 0], IMAGES),
    "SpatialDilatedConvolution": ([4, 1, 3, 2], [2, 3, 1, 0, 2, 3], IMAGES),
    "SpatialFullConvolution": ([4, 1, 3, 2], [2, 3, 1, 2, 1, 2], IMAGES),
    "SpatialFullDilatedConvolution": ([4, 1, 3, 2], [2, 3, 1, 2, 2, 3, 1, 2], IMAGES),
    "SpatialConvolutionLocal": ([4, 1, 8, 7, 3, 2], [2, 3, 1, 0], IMAGES),
    "SpatialConvolutionMap": ([CONNECTIONS, 3, 2], [2, 3], IMAGES),
    "SpatialFullConvolutionMap": ([CONNECTIONS, 3, 2], [2, 3], IMAGES),
    "SpatialSubSampling": ([4, 3, 2], [2, 3], IMAGES),
    "VolumetricConvolution": ([2, 1, 1, 3, 2], [2, 3, 4, 1, 2, 0], CLIPS),
    "VolumetricConvolutionMM": ([2, 1, 1, 3, 2], [2, 3, 4, 1, 2, 0], CLIPS),
    "VolumetricDilatedConvolution": ([2, 1, 2, 3, 2], [2, 3, 4, 1, 2, 0, 2, 3, 4], CLIPS),
    "VolumetricFullConvolution": ([2, 1, 1, 3, 2], [2, 3, 2, 1, 2, 0, 1, 2, 0], CLIPS),
    "VolumetricFullDilatedConvolution": ([2, 1, 2, 3, 2], [2, 1, 1, 1, 2, 0, 2, 3, 1, 1], CLIPS),
    "TemporalMaxPooling": ([3], [2], SERIES),
    "SpatialMaxPooling": ([3, 2], [2, 3, 1, 0], IMAGES),
    "SpatialDilatedMaxPooling": ([3, 2], [2, 3, 1, 0, 2, 3], IMAGES),
    "SpatialAveragePooling": ([3, 2], [2, 3, 1, 0], IMAGES),
    "SpatialAdaptiveMaxPooling": ([3, 2], [], IMAGES),
    "SpatialAdaptiveAveragePooling": ([3, 2], [], IMAGES),
    "VolumetricMaxPooling": ([2, 4, 3], [1, 2, 4, 1, 2, 0], CLIPS),
    "VolumetricDilatedMaxPooling": ([2, 4, 3], [1, 2, 4, 1, 2, 0, 3, 2, 1], CLIPS),
    "VolumetricAveragePooling": ([2, 4, 3], [1, 2, 4, 1, 2, 0], CLIPS),
    "FeatureLPPooling": ([3, 1, 2], [True], VECTORS),
    "SpatialReflectionPadding": ([1], [2, 0, 3], IMAGES),
    "SpatialReplicationPadding": ([1], [2, 0, 3], IMAGES),
    "VolumetricReplicationPadding": ([1], [2, 0, 3, -1, 0], CLIPS),
    "SpatialUpSamplingNearest": ([2], [], IMAGES),
    "SpatialUpSamplingBilinear": ([2], [], IMAGES),
    "VolumetricUpSamplingNearest": ([2], [], CLIPS),
    "VolumetricUpSamplingTrilinear": ([2], [], CLIPS),
    "SpatialCrossMapLRN": ([3], [0.5, 1, 2], IMAGES),
    "BatchNormalization": ([4], [0.5, 0.25, False], VECTORS),
    "SpatialBatchNormalization": ([4], [0.5, 0.25, False], IMAGES),
    "VolumetricBatchNormalization": ([2], [0.5, 0.25, False], CLIPS),
    "Im2Col": ([2, 3, 1, 2, 0, 1, 3, 2], [], IMAGES),
    "GELU": ([], [True], VECTORS),
    "SiLU": ([], [], VECTORS),
    "SoftMaxAlong": ([], [-2], IMAGES),
    "LogSoftMaxAlong": ([], [-3], IMAGES),
    "LayerNorm": ([[7, 8]], [0.5, True, False], IMAGES),
    "RMSNorm": ([4], [0.5, True, True], SERIES),
    "SpatialGroupedConvolution": ([4, 2, 3, 2], [2, 3, [0, 2], 1, 2, 3, 2], IMAGES),
    "SpatialResizeBilinear": ([[5, 11]], [], IMAGES),
}
# The optional arguments, and the target.
CRITERIA = {
    **{f"{x}Criterion": ([False], SIGNS) for x in ["Abs", "MSE", "SmoothL1", "SoftMargin"]},
    "DistKLDivCriterion": ([False], SIGNS / 4 + 0.5),
    "BCECriterion": ([SIGNS + 2, False], SIGNS / 4 + 0.5),
    "MarginCriterion": ([0.5, False], SIGNS),
    "MultiMarginCriterion": ([2, WEIGHTS, 0.5, False], CLASSES),
    "MultiLabelMarginCriterion": ([False], np.array([[2, 0, -1, -1]] * 3)),
    "ClassNLLCriterion": ([WEIGHTS, False, 0], CLASSES),
    "CrossEntropyCriterion": ([WEIGHTS, False, 0], CLASSES),
    "L1Cost": ([], SIGNS),
}

PROLOGUE = """
local new, nn = require("thnn").DoubleTensor, require "thnn.nn"
local function show(value)
  value = type(value) == "number" and new({ value }) or value
  local texts = {}
  for index, number in ipairs(value:reshape(-1):totable()) do
    texts[index] = ("%.17g"):format(number)
  end
  print("[" .. table.concat(texts, ",") .. "]")
end
"""


def lua(value):
    if isinstance(value, np.ndarray):
        return f"new({lua(value.tolist())})"
    return json.dumps(value).translate(str.maketrans("[]", "{}"))


def flat(tensors):
    return np.concatenate([[], *map(np.ravel, tensors)])


def assert_prints(lines, expected):
    script = PROLOGUE + "\n".join(lines)
    result = subprocess.run([os.environ["LUAJIT"], "-"], input=script.encode(), capture_output=True)
    assert (result.stderr, result.returncode) == (b"", 0)
    for line, want in zip(result.stdout.splitlines(), expected, strict=True):
        np.testing.assert_allclose(json.loads(line), np.ravel(want), 1e-10, 1e-12)


@pytest.mark.parametrize("name", MODULES)
def test_module(name):
    (required, optional, x), lines, expected = MODULES[name], [], []
    x = RNG.normal(size=x) if isinstance(x, tuple) else x
    for count in range(len(optional) + 1):
        arguments = required + optional[:count]
        module = getattr(nn, name)(*arguments).double()
        lines += [f"m, x = nn.{name}({', '.join(map(lua, arguments))}), {lua(x)}"]
        lines += [f"w, dw = m:getParameters() w:copy({lua(flat(module.parameters()[0]))})"]
        # One call in training moves the running statistics.
        module.forward(x)
        y = module.evaluate().forward(x)
        dx = module.backward(x, y)
        lines += ["m:forward(x) show(m:evaluate():forward(x)) show(m:backward(x, m.output))"]
        lines += ["show(dw)"]
        expected += [y, 0 * x if dx is None else dx, flat(module.parameters()[1])]
    assert_prints(lines, expected)


def test_resizing_by_a_factor():
    x, factors = RNG.normal(size=IMAGES), [2, [1.7, 0.6]]
    layers = [f"nn.SpatialResizeBilinear{{ scale_factor = {lua(factor)} }}" for factor in factors]
    expected = [nn.SpatialResizeBilinear(scale_factor=factor)(x) for factor in factors]
    assert_prints([f"show({layer}:forward({lua(x)}))" for layer in layers], expected)


def test_attention_under_each_kind_of_mask():
    inputs, mask = [*RNG.normal(size=(3, 2, 4, 2, 3))], RNG.normal(size=(2, 1, 1, 4))
    lines, expected, layer = ["m = nn.Attention(true, 0.5)"], [], nn.Attention(True, 0.5)
    for text, masks in ("", []), (lua(mask), [mask]), (f"{lua(1 * (mask > 0))}:byte()", [mask > 0]):
        y = layer(inputs + masks)
        gradients = layer.backward(inputs + masks, y)
        lines += [f"x = {{{', '.join(map(lua, inputs))}, {text}}} show(m:forward(x))"]
        lines += ["for _, gradient in ipairs(m:backward(x, m.output)) do show(gradient) end"]
        expected += [y, *(0 * mask if x is None else x for x in gradients)]
    assert_prints(lines, expected)


@pytest.mark.parametrize("name", CRITERIA)
def test_criterion(name):
    (optional, target), x, lines, expected = CRITERIA[name], RNG.uniform(size=VECTORS), [], []
    for count in range(len(optional) + 1):
        criterion = getattr(nn, name)(*optional[:count])
        lines += [f"c = nn.{name}({', '.join(map(lua, optional[:count]))})"]
        lines += [f"show(c:{step}({lua(x)}, {lua(target)}))" for step in ("forward", "backward")]
        expected += [criterion.forward(x, target), criterion.backward(x, target)]
    assert_prints(lines, expected)


def test_namesakes_need_as_many_arguments():
    """A constructor that came from the header would take the kernel's instead."""
    lines = []
    for name, kind in inspect.getmembers(nn, inspect.isclass):
        is_optional = [
            x.default is not x.empty or x.kind > x.POSITIONAL_OR_KEYWORD
            for x in inspect.signature(kind).parameters.values()
        ]
        # In Lua, upsampling's factor and sizes stand in for each other.
        if not all(is_optional) and not name.endswith("linear"):
            count = is_optional.count(False)
            lines += [f"assert(not nn.{name} or required(nn.{name}) == {count}, '{name}')"]
    counter = """local function required(class)
      local count = 0
      for _, x in ipairs(class.arguments) do count = count + (x.is_optional and 0 or 1) end
      return count
    end"""
    assert_prints([counter, *lines, "show(1)"], [1])
