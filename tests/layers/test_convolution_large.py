"""Sizes that reach the tuned paths, and that make the general one work in pieces."""

import functools
import pathlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.layers.checks import assert_close_in_norm, threads
from tests.layers.convolutions import Problem, call
from tests.layers.vectors import every_target, vector_target  # noqa: F401

# Relative to the norm of the result.
TOLERANCE = {"float32": 1e-5, "float64": 1e-12}

MM, DEPTHWISE = "SpatialConvolutionMM", "SpatialDepthWiseConvolution"
PROBLEMS = {
    "winograd": Problem(MM, 3, 35, 41, (18, 23), 3, pad=1),
    "winograd, deep": Problem(MM, 3, 150, 130, 7, 3, pad=1),
    "winograd, wide": Problem(MM, 1, 16, 17, (9, 301), 3, pad=(0, 3)),
    "winograd, volume": Problem("VolumetricConvolutionMM", 2, 17, 18, (5, 8, 12), (2, 3, 3), pad=1),
    "winograd, transposed": Problem("SpatialFullConvolution", 2, 19, 33, 14, 3, pad=1),
    "5x5 on one plane": Problem(MM, 9, 1, 6, 28, 5),
    "5x5 on a few": Problem(MM, 13, 6, 20, (12, 13), 5),
    "5x5, padded": Problem(MM, 2, 21, 9, (15, 11), 5, pad=2),
    "7x7, strided": Problem(MM, 2, 3, 37, (61, 46), 7, stride=2, pad=3),
    "3x3, strided": Problem(MM, 3, 40, 50, (14, 17), 3, stride=(2, 3), pad=1),
    "1x1": Problem(MM, 3, 70, 45, (13, 15), 1),
    "1x1, deep": Problem(MM, 1, 600, 300, 7, 1),
    "1x1, large": Problem(MM, 1, 9, 5, (67, 71), 1),
    "1x1, volume": Problem("VolumetricConvolutionMM", 2, 19, 14, (3, 4, 5), 1),
    "1x1, with extra output": Problem(
        "SpatialFullDilatedConvolution", 2, 19, 21, (13, 17), 1, dilation=3, adj=(1, 2)
    ),
    "1x1, with an extra frame": Problem(
        "VolumetricFullDilatedConvolution", 2, 19, 21, (1, 6, 7), 1, dilation=2, adj=(1, 0, 0)
    ),
    "3x3 on a few": Problem(MM, 2, 3, 11, (70, 45), 3, stride=(2, 1), pad=1),
    "few filters": Problem("VolumetricConvolutionMM", 2, 7, 5, (4, 5, 19), 3, pad=1),
    "1x1, strided": Problem(MM, 2, 33, 20, 14, 1, stride=2),
    "1x1, padded": Problem(MM, 2, 20, 33, 9, 1, pad=2),
    "large bank": Problem(MM, 2, 130, 140, 7, 4),
    "one long row": Problem(MM, 1, 4, 7, (1, 2000), (1, 9), pad=(0, 4)),
    "many bands": Problem(MM, 1, 1, 2, (400, 900), 2),
    "dilated": Problem("SpatialDilatedConvolution", 2, 7, 18, (21, 19), 3, pad=2, dilation=(2, 3)),
    "transposed": Problem("SpatialFullDilatedConvolution", 2, 12, 19, 9, 4, 2, 1, (1, 3), (1, 2)),
    "volume": Problem("VolumetricDilatedConvolution", 2, 3, 10, 9, 3, 1, 1, (2, 1, 1)),
    "volume, strided": Problem("VolumetricConvolutionMM", 2, 5, 9, (9, 8, 7), 3, 2, 1),
    "one frame": Problem("VolumetricConvolutionMM", 2, 5, 9, (1, 12, 13), (1, 2, 2), 2),
    "temporal": Problem("TemporalConvolution", 3, 23, 37, 140, 5, stride=2),
    "temporal, one tap": Problem("TemporalConvolution", 3, 1, 37, 400, 1),
    "unfolded by plane": Problem(MM, 1, 11, 2, 100, 5, pad=2),
    "depthwise": Problem(DEPTHWISE, 3, 37, 1, (30, 25), 3, pad=1),
    "depthwise, small": Problem(DEPTHWISE, 7, 150, 1, 7, 3, pad=1),
    "depthwise, strided": Problem(DEPTHWISE, 2, 18, 3, (22, 31), (5, 4), stride=2, pad=(2, 0)),
    "depthwise, wide": Problem(DEPTHWISE, 1, 3, 2, (90, 211), 3, stride=2, pad=1),
    "row": Problem("TemporalRowConvolution", 3, 20, 1, 700, 4, pad=2, features_first=True),
    "row, interleaved": Problem("TemporalRowConvolution", 3, 20, 1, 700, 4, pad=2),
    "local": Problem("SpatialConvolutionLocal", 5, 3, 4, 12, 3, pad=1),
    "map": Problem("SpatialConvolutionMap", 3, 6, 16, 14, 5),
}


@functools.cache
def expected(name):
    return PROBLEMS[name].expected(PROBLEMS[name].arguments())


def assert_all_close(results, wanted, dtype="float32"):
    for name, want in wanted.items():
        assert_close_in_norm(results[name], want, TOLERANCE[dtype])


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("count", [1, 2, 5])
@every_target
def test_float_matches_numpy_and_repeats_exactly(name, count):
    arguments = PROBLEMS[name].arguments("float32")
    with threads(count):
        first, second = PROBLEMS[name].run(arguments), PROBLEMS[name].run(arguments)
    assert_all_close(first, expected(name))
    assert all(np.array_equal(first[result], second[result]) for result in first)


@pytest.mark.parametrize("name", PROBLEMS)
def test_double_matches_numpy(name):
    with threads(2):
        assert_all_close(PROBLEMS[name].run(PROBLEMS[name].arguments()), expected(name), "float64")


@settings(max_examples=100)
@given(data=st.data())
def test_float_matches_double_on_drawn_shapes(data):
    def pair(low, high):
        return np.array(data.draw(st.tuples(st.integers(low, high), st.integers(low, high))))

    layer = data.draw(st.sampled_from(["SpatialDilatedConvolution", MM, DEPTHWISE]))
    kernel, stride = (3, 1) if layer == MM else (pair(1, 4), pair(1, 3))
    dilation = pair(1, 2) if "Dilated" in layer else 1
    inputs, outputs = pair(16, 40) if layer == MM else pair(1, 40)
    size = (kernel - 1) * dilation + pair(1, 20) * (1, 2)
    outputs = outputs % 3 + 1 if layer == DEPTHWISE else outputs
    batch, count = pair(1, 4)
    problem = Problem(layer, batch, inputs, outputs, size, kernel, stride, pair(0, 5), dilation)
    absent = dict.fromkeys(["bias", "gradBias"] if data.draw(st.booleans()) else [])
    with threads(count):
        results = problem.run(problem.arguments("float32") | absent)
    general = problem.run(problem.arguments("float64") | absent)
    assert_all_close(results, {name: general[name] for name in general if name not in absent})


@pytest.mark.parametrize("name", ["winograd", "5x5 on a few", "3x3, strided", "1x1", "depthwise"])
@pytest.mark.parametrize("poisoned", ["input", "gradOutput"])
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_special_value_spreads_no_further_than_it_must(name, poisoned, value):
    problem = PROBLEMS[name]
    arguments = problem.arguments("float32")
    arguments[poisoned][1, 2, 3, 4] = value
    results = problem.run(arguments)
    with np.errstate(invalid="ignore"):
        wanted = problem.expected(arguments)
    for result, want in wanted.items():
        finite = np.isfinite(want)
        np.testing.assert_array_equal(results[result][~finite], want[~finite])
        assert_close_in_norm(results[result][finite], want[finite])


def test_values_that_overflow_winograds_transforms_still_work():
    problem = PROBLEMS["winograd"]
    arguments = problem.arguments("float32")
    arguments["input"] *= 1e37
    arguments["weight"] *= 1e-3
    arguments["gradOutput"] *= 1e-3
    assert_all_close(problem.run(arguments), problem.expected(arguments))


@pytest.mark.parametrize("layer", [MM, DEPTHWISE])
@pytest.mark.parametrize("kernel", [1, 2])
def test_gradients_of_ten_million_terms_keep_their_accuracy(layer, kernel):
    arguments = Problem(layer, 0, 1, 1, 999 + kernel, kernel).arguments("float32")
    arguments["input"] = np.ones((10, 1, 999 + kernel, 999 + kernel), np.float32)
    arguments["gradOutput"] = np.full((10, 1, 1000, 1000), 0.1, np.float32)
    call(f"{layer}_accGradParameters", arguments)
    np.testing.assert_allclose(arguments["gradWeight"], 0.75e6, rtol=2e-5)
    np.testing.assert_allclose(arguments["gradBias"], 0.75e6, rtol=2e-5)


def peak_growth(action):
    """By how many bytes the resident memory rises, at its highest, during the action."""

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) * 1024

    process = pathlib.Path("/proc/self")
    try:
        (process / "clear_refs").write_text("5")
    except OSError:
        pytest.skip("this system cannot reset the peak of a process's memory")
    before = peak()
    action()
    return peak() - before


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("layer", "planes", "kernel"),
    [(MM, 16, 3), (MM, 2, 5), ("SpatialFullConvolution", 2, 5), (DEPTHWISE, 16, 3)],
)
def test_scratch_memory_does_not_grow_with_the_batch(layer, planes, kernel, dtype):
    def growth(batch):
        outputs = 1 if layer == DEPTHWISE else planes
        arguments = Problem(layer, batch, planes, outputs, 32, kernel).arguments(dtype)
        functions = ("updateOutput", "updateGradInput", "accGradParameters")
        return peak_growth(lambda: [call(f"{layer}_{name}", arguments) for name in functions])

    with threads(2):
        growth(8)
        # Unfolding this batch at once would take more than 40 MB.
        assert growth(256) < 2 << 20
