import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thnn
from tests.layers.checks import assert_close_in_norm, assert_gradient, drawn
from tests.layers.convolutions import LAYERS, Problem, call, names_of, rank_of

CALLS = ["updateOutput", "updateGradInput", "accGradParameters"]
RESULTS = ["output", "gradInput", "gradWeight", "gradBias"]


@st.composite
def problems(draw, layer):
    names = set(names_of(f"{layer}_updateOutput"))
    axes = []
    for _ in range(rank_of(layer)):
        kernel, stride = draw(st.integers(1, 3)), draw(st.integers(1, 3))
        dilation = draw(st.integers(1, 3)) if "dilationW" in names else 1
        adj = draw(st.integers(0, max(stride, dilation) - 1)) if names & {"adjW", "aW"} else 0
        pad = draw(st.integers(0, 2)) if names & {"padW", "pW"} else 0
        span = (kernel - 1) * dilation + 1
        if "Full" in layer:
            least = max(1, 1 - (span + adj - 2 * pad - 1) // stride)
        else:
            least = max(1, span - 2 * pad)
        size = least + draw(st.integers(0, 5 - rank_of(layer)))
        axes.append((size, kernel, stride, pad, dilation, adj))
    counts = draw(st.tuples(st.integers(1, 2), st.integers(1, 3), st.integers(1, 3)))
    features_first = "featFirst" in names and draw(st.booleans())
    return Problem(
        layer, *counts, *zip(*axes, strict=True), features_first, draw(st.integers(0, 99))
    )


def small(layer, batch=2):
    return Problem(layer, batch, 2, 3, size=4, kernel=2)


def assert_right(problem, arguments):
    results = problem.run(arguments)
    for name, want in problem.expected(arguments).items():
        np.testing.assert_allclose(results[name], want, rtol=1e-10, atol=1e-10, err_msg=name)


def assert_refused(function, arguments, named, error=ValueError):
    before = {name: arguments[name].copy() for name in RESULTS}
    with pytest.raises(error, match=rf"{function}: .*\b{named}\b"):
        call(function, arguments)
    for name in RESULTS:
        np.testing.assert_array_equal(arguments[name], before[name])


@pytest.mark.parametrize("layer", LAYERS)
@drawn
@given(data=st.data())
def test_results_match_numpy(layer, data):
    problem = data.draw(problems(layer))
    assert_right(problem, problem.arguments())


@pytest.mark.parametrize("layer", LAYERS)
@settings(max_examples=6)
@given(data=st.data())
def test_gradients_match_finite_differences(layer, data):
    problem = data.draw(problems(layer))
    arguments = problem.arguments() | {"scale": 1.0}
    arguments["gradWeight"][...] = arguments["gradBias"][...] = 0
    results = problem.run(arguments)
    for name in ("input", "weight", "bias"):

        def forward(value, name=name):
            call(f"{layer}_updateOutput", arguments | {name: value})
            return arguments["output"].copy()

        gradient = results["grad" + name.title()]
        assert_gradient(forward, arguments[name], arguments["gradOutput"], gradient)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_sample_needs_no_batch_axis(layer):
    problem = small(layer, batch=1)
    arguments = problem.arguments()
    samples = {name: arguments[name][0] for name in ("input", "output", "gradInput", "gradOutput")}
    results = problem.run(arguments | samples)
    for name, want in problem.expected(arguments).items():
        assert_close_in_norm(results[name], want[0] if name in samples else want, 1e-12)


@pytest.mark.parametrize("layer", LAYERS)
def test_an_empty_batch_adds_nothing(layer):
    problem = small(layer, batch=0)
    arguments = problem.arguments()
    results = problem.run(arguments | {"output": np.empty(arguments["gradOutput"].shape)})
    np.testing.assert_array_equal(results["gradWeight"], arguments["gradWeight"])
    np.testing.assert_array_equal(results["gradBias"], arguments["gradBias"])


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_special_value_reaches_only_what_depends_on_it(layer, value):
    problem = small(layer)
    arguments = problem.arguments()
    arguments["input"].flat[5] = arguments["gradOutput"].flat[-1] = value
    with np.errstate(invalid="ignore"):
        assert_right(problem, arguments)


@pytest.mark.parametrize(
    "problem",
    [
        Problem("VolumetricConvolution", 1, 2, 2, (3, 4, 5), 2, pad=(1, 0, 2)),
        Problem("VolumetricConvolution", 2, 2, 2, (4, 6, 7), 3, stride=(2, 2, 3)),
        Problem("SpatialConvolutionMap", 2, 2, 3, (6, 7), 3, stride=(2, 3)),
        Problem("SpatialDepthWiseConvolution", 2, 3, 2, (4, 7), (2, 3)),
        Problem("TemporalRowConvolution", 2, 3, 1, 5, 3, pad=2),
        Problem("SpatialFullDilatedConvolution", 2, 2, 2, 3, 2, dilation=3, adj=2),
        Problem("VolumetricFullDilatedConvolution", 1, 2, 2, 2, 2, dilation=3, adj=2),
    ],
    ids=["padding", "leftover", "leftover map", "not square", "padW", "adj", "adj in 3-D"],
)
def test_what_torch7_got_wrong(problem):
    assert_right(problem, problem.arguments())


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if "Full" not in layer])
def test_a_stride_does_not_excuse_an_input_smaller_than_the_kernel(layer):
    arguments = Problem(layer, 1, 2, 2, 3, 3, stride=2).arguments()
    arguments["input"] = Problem(layer, 1, 2, 2, 2, 2).arguments()["input"]
    arguments |= {"inputHeight": 2, "inputWidth": 2}
    assert_refused(f"{layer}_updateOutput", arguments, "too small for the window; .* = 3")


@pytest.mark.parametrize("layer", LAYERS)
def test_bad_settings_are_named(layer):
    for function in (f"{layer}_{suffix}" for suffix in CALLS):
        for name in names_of(function):
            if re.fullmatch("(k|d|dilation)[THW]", name):
                values = [0, -1]
            elif re.fullmatch("(p|pad)[THW]", name):
                values = [-1]
            elif re.fullmatch("(a|adj)[THW]", name):
                values = [-1, 1]
            elif re.fullmatch(".*(Plane|FrameSize|Width|Height)", name):
                values = [0, -1]
            else:
                continue
            for value in values:
                assert_refused(function, small(layer).arguments() | {name: value}, name)


@pytest.mark.parametrize("layer", LAYERS)
def test_bad_shapes_are_named(layer):
    checked = {
        "updateOutput": ["input", "weight", "bias"],
        "updateGradInput": ["input", "gradOutput", "weight"],
        "accGradParameters": ["input", "gradOutput", "gradWeight", "gradBias"],
    }
    for suffix, names in checked.items():
        for name, fault in itertools.product(names, ["rank", "empty"]):
            arguments = small(layer).arguments()
            good = arguments[name]
            arguments[name] = good[None].copy() if fault == "rank" else good[..., :0].copy()
            assert_refused(f"{layer}_{suffix}", arguments, name)
        arguments = small(layer).arguments()
        arguments["input"] = Problem(layer, 2, 5, 3, 4, 2).arguments()["input"]
        assert_refused(f"{layer}_{suffix}", arguments, "(input|weight|gradWeight)")


def test_padding_may_not_crop_a_transposed_output_to_nothing():
    arguments = small("SpatialFullConvolution").arguments() | {"padW": 3}
    assert_refused("SpatialFullConvolution_updateOutput", arguments, "crops the output to nothing")


def test_sizes_that_overflow_are_refused():
    huge = dict.fromkeys(["pT", "pH", "pW"], 2**31 - 1)
    arguments = small("VolumetricConvolution").arguments() | huge
    with pytest.raises((ValueError, OverflowError), match=r"overflow|64"):
        call("VolumetricConvolution_updateOutput", arguments)


def test_a_huge_padding_and_stride_take_no_memory():
    arguments = Problem("SpatialConvolutionMM", 8, 32, 32, 3, 3).arguments("float32")
    huge = dict.fromkeys(["padH", "padW", "dH", "dW"], 2**30)
    wide = np.empty((8, 32, 3, 3), np.float32)
    call("SpatialConvolutionMM_updateOutput", arguments)
    call("SpatialConvolutionMM_updateOutput", arguments | huge | {"output": wide})
    assert_close_in_norm(wide[..., 1, 1], arguments["output"][..., 0, 0])
    np.testing.assert_array_equal(wide[0, :, 0, 0], arguments["bias"])


@pytest.mark.parametrize("layer", ["SpatialConvolutionMap", "SpatialFullConvolutionMap"])
@pytest.mark.parametrize("suffix", CALLS)
@pytest.mark.parametrize(("column", "value"), [(0, 2), (1, 3), (0, -1), (1, 0.5), (0, np.nan)])
def test_a_table_must_name_planes(layer, suffix, column, value):
    arguments = small(layer).arguments()
    arguments["connTable"][-1, column] = value
    assert_refused(f"{layer}_{suffix}", arguments, "connTable", IndexError)


@drawn
@given(problems("SpatialConvolutionMM"))
def test_unfolding_turns_convolution_into_a_product(problem):
    arguments = problem.arguments() | {"bias": None}
    expected = problem.expected(arguments)
    image, weight = arguments["input"][0], arguments["weight"].reshape(problem.outputs, -1)
    columns = thnn.DoubleTensor()
    call("unfolded_copy", arguments | {"input": image, "finput": columns})
    output = expected["output"][0].reshape(problem.outputs, -1)
    np.testing.assert_allclose(weight @ np.asarray(columns), output, atol=1e-12)

    total = image.copy()
    gradient = weight.T @ arguments["gradOutput"][0].reshape(problem.outputs, -1)
    call("unfolded_acc", arguments | {"input": total, "finput": gradient})
    np.testing.assert_allclose(total, image + expected["gradInput"][0], atol=1e-12)


@pytest.mark.parametrize("function", ["unfolded_copy", "unfolded_acc"])
@pytest.mark.parametrize(
    "name", ["nInputPlane", "inputWidth", "inputHeight", "outputWidth", "outputHeight", "finput"]
)
def test_unfolding_checks_the_sizes_it_is_told(function, name):
    arguments = small("SpatialConvolutionMM").arguments()
    arguments |= {"input": arguments["input"][0], "finput": np.zeros((8, 9))}
    arguments[name] = np.zeros((8, 8)) if name == "finput" else arguments[name] + 1
    assert_refused(function, arguments, name)
