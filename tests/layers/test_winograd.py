"""The bound on each output of the layers that can use Winograd's method, and its switch."""

import contextlib
import os
import subprocess
import sys

import numpy as np
import pytest

import thnn
from tests.layers.checks import threads
from tests.layers.convolutions import DENSE, Problem, rank_of
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops

MM = "SpatialConvolutionMM"
PLAIN = Problem(MM, 2, 19, 35, (22, 27), 3, pad=1)


def spikes(value, background):
    def spoil(rng, x):
        x *= background
        x.flat[rng.integers(0, x.size, 6)] = value

    return spoil


def scaled(factors):
    def spoil(rng, x):
        x *= factors(rng, x.shape)

    return spoil


def with_holes(rng, x):
    x[..., 3:8, 2:9] = x[..., -3:, -3:] = 0


IMAGES = {
    "spikes": spikes(1e6, 1e-3),
    "no data": spikes(-9999, 1),
    "holes": with_holes,
    "sparse": scaled(lambda rng, shape: rng.random(shape) < 2e-3),
    "gentle ramp": scaled(lambda _, shape: 1.5 ** np.arange(shape[-1]).clip(0, 100)),
    "steep ramp": scaled(lambda _, shape: np.logspace(-30, 30, shape[-2])[:, None]),
    "uneven pixels": scaled(lambda rng, shape: rng.lognormal(0, 1, shape[-2:])),
    "uneven planes": scaled(
        lambda rng, shape: rng.lognormal(0, 9, shape[1:2] + (1,) * (len(shape) - 2))
    ),
    "subnormal": scaled(lambda *_: 3e-42),
    "near overflow": spikes(3e37, 1e30),
}


def spoilt(problem, image):
    """Arguments whose input and gradOutput are of that kind."""
    arguments, rng = problem.arguments("float32"), np.random.default_rng(1)
    for name in ("input", "gradOutput"):
        IMAGES[image](rng, arguments[name])
    arguments["bias"][...] = arguments["gradWeight"][...] = 0
    return arguments


def largest_in_windows(problem, x, is_adjoint):
    """Over all planes, for each place of the result that comes from x."""
    pads = problem.kernel - 1 - problem.pad if is_adjoint else problem.pad
    largest = np.abs(x).max(1, keepdims=True).astype(float)
    for axis, (taps, pad) in enumerate(zip(problem.kernel, pads, strict=True), 2):
        line = np.moveaxis(largest, axis, -1)
        line = np.pad(line, [(0, 0)] * (x.ndim - 1) + [(max(pad, 0),) * 2])
        line = line[..., -pad:pad] if pad < 0 else line
        windows = np.lib.stride_tricks.sliding_window_view(line, taps, -1)
        largest = np.moveaxis(windows.max(-1), -1, axis)
    return largest


def assert_within_bound(problem, arguments):
    results, wanted = problem.run(arguments), problem.expected(arguments)
    for source, result, is_adjoint in [
        ("input", "output", problem.transposed),
        ("gradOutput", "gradInput", not problem.transposed),
    ]:
        filters = np.abs(arguments["weight"].swapaxes(0, int(is_adjoint)), dtype=float)
        sums = filters.sum(tuple(range(1, filters.ndim)), keepdims=True).swapaxes(0, 1)
        bound = 1e-4 * largest_in_windows(problem, arguments[source], is_adjoint) * sums
        excess = np.abs(results[result] - wanted[result]) - bound
        assert excess.max() <= 0, f"{np.count_nonzero(~(excess <= 0))} elements of {result}"


@contextlib.contextmanager
def winograd(enabled):
    before = thnn.get_winograd()
    thnn.set_winograd(enabled)
    try:
        yield
    finally:
        thnn.set_winograd(before)


@pytest.fixture(autouse=True)
def whatever_the_environment_says():
    with winograd(True):
        yield


def uses_winograd(problem, arguments, result):
    with winograd(False):
        direct = problem.run(arguments)[result]
    return not np.array_equal(problem.run(arguments)[result], direct)


@every_target
@pytest.mark.parametrize("image", IMAGES)
def test_every_output_is_within_the_bound(image):
    assert_within_bound(PLAIN, spoilt(PLAIN, image))


@every_target
@pytest.mark.parametrize("image", IMAGES)
def test_a_frozen_network_keeps_the_bound(image):
    arguments, layer = spoilt(PLAIN, image), thnn.nn.SpatialConvolution(19, 35, 3, 3, 1, 1, 1)
    layer.no_bias().weight.copy_(arguments["weight"].reshape(35, 19, 3, 3))
    # It changes no value, but hands them on in blocks.
    same = thnn.nn.SpatialDepthWiseConvolution(19, 1, 1, 1).no_bias()
    same.weight.fill_(1)
    found = thnn.nn.freeze(thnn.nn.Sequential(same, layer))(arguments["input"])
    sums = np.abs(layer.weight.numpy(), dtype=float).sum((1, 2, 3))[:, None, None]
    bound = 1e-4 * largest_in_windows(PLAIN, arguments["input"], False) * sums
    assert (np.abs(found - PLAIN.expected(arguments)["output"]) <= bound).all()


@pytest.mark.parametrize("layer", DENSE)
@pytest.mark.parametrize("image", ["spikes", "holes"])
def test_every_layer_keeps_the_bound(layer, image):
    problem = Problem(layer, 2, 17, 18, (3, 18, 21)[-rank_of(layer) :], 3, pad=1)
    arguments = spoilt(problem, image)
    assert_within_bound(problem, arguments)
    assert uses_winograd(problem, arguments, "output")
    assert uses_winograd(problem, arguments, "gradInput")


@pytest.mark.parametrize(
    "problem",
    [
        Problem(MM, 9, 150, 70, 7, 3, pad=1),
        Problem(MM, 1, 16, 17, (9, 301), 3, pad=(0, 3)),
        Problem(MM, 1, 16, 40, (70, 37), 3, pad=(4, 0)),
    ],
    ids=["deep", "wide", "tall"],
)
@pytest.mark.parametrize("image", ["spikes", "uneven pixels"])
@pytest.mark.parametrize("count", [1, 5])
def test_the_bound_holds_however_the_work_is_cut(problem, image, count):
    with threads(count):
        assert_within_bound(problem, spoilt(problem, image))


@pytest.mark.parametrize(("pixel", "weight"), [(1e20, 3e-44), (1e-21, 3e-21), (1e-30, 2e37)])
def test_one_filter_may_be_near_either_end_of_the_range(pixel, weight):
    arguments = PLAIN.arguments("float32")
    arguments["bias"][...] = 0
    arguments["input"] *= pixel
    arguments["gradOutput"] *= pixel
    arguments["weight"][-1] *= weight
    assert_within_bound(PLAIN, arguments)


def shares_of_the_bound(tiles, filters, planes):
    """The worst on each tile of 6 by 6, if all planes are alike, and so round alike."""
    x = np.ones((2 * len(tiles), planes, 6, 6), np.float32)
    x[::2] = tiles[:, None]  # the even tiles between them keep Winograd's method worth using
    weight = filters[:, None].repeat(planes, 1)
    output = np.asarray(ops.SpatialConvolutionMM_updateOutput(x, weight, None, 3, 3, 1, 1, 0, 0))
    windows = np.lib.stride_tricks.sliding_window_view(tiles.astype(float), (3, 3), (1, 2))
    sums = planes * filters.astype(float)
    error = np.abs(output[::2] - np.einsum("nijab,kab->nkij", windows, sums, optimize=True))
    bound = np.abs(windows).max((3, 4))[:, None] * np.abs(sums).sum((1, 2))[:, None, None]
    return (error / (1e-4 * bound)).max((1, 2, 3))


@every_target
@pytest.mark.parametrize("planes", [16, 64, 130])
@pytest.mark.parametrize("taps", [[0, 8], [2, 6], [1, 4, 5]], ids=str)
@pytest.mark.parametrize("spiked", [0.05, 1])
def test_a_search_for_the_worst_tile_does_not_break_the_bound(planes, taps, spiked):
    rng, shape = np.random.default_rng(0), (128, 6, 6)
    filters = np.eye(9)[np.resize(taps, 16)] * rng.uniform(1, 2, (16, 1))
    filters = np.float32(filters.reshape(-1, 3, 3))
    spikes = np.exp(rng.uniform(0, 4, shape) * (rng.random(shape) < spiked))
    tiles = np.float32(rng.uniform(-1, 1, shape) * spikes)
    for _ in range(60):
        shares = shares_of_the_bound(tiles, filters, planes)
        assert shares.max() <= 1
        tiles = np.tile(tiles[np.argsort(shares)[-16:]], (8, 1, 1))
        changes = rng.choice([1, -1], shape, p=[0.9, 0.1]) * rng.lognormal(0, 0.3, shape)
        tiles[16:] *= np.where(rng.random(shape) < 0.1, changes, 1)[16:]


@pytest.mark.parametrize("planes", [40, 150, 520])
def test_filters_that_lean_on_a_corner_keep_the_bound(planes):
    problem = Problem(MM, 2, planes, 40, 9, 3, pad=1)
    arguments = spoilt(problem, "uneven planes")
    arguments["weight"][33, :, 2, 0] *= 50
    assert_within_bound(problem, arguments)


@every_target
@pytest.mark.parametrize("image", ["holes", "sparse"])
def test_a_window_of_zeros_gives_exactly_the_bias(image):
    arguments = spoilt(PLAIN, image) | {"bias": PLAIN.arguments("float32")["bias"]}
    arguments["input"][1, :, :12] = 0
    is_zero = largest_in_windows(PLAIN, arguments["input"], False)[:, 0] == 0
    outputs = np.moveaxis(PLAIN.run(arguments)["output"], 1, -1)[is_zero]
    assert len(outputs) > 100
    np.testing.assert_array_equal(outputs, np.broadcast_to(arguments["bias"], outputs.shape))


@every_target
@pytest.mark.parametrize("density", [2e-3, 0.03])
@pytest.mark.parametrize("bias", [0, 0.25])
def test_non_negative_filters_and_pixels_give_at_least_the_bias(density, bias):
    arguments, rng = PLAIN.arguments("float32"), np.random.default_rng(0)
    for name, share in [("input", density), ("gradOutput", density), ("weight", 0.2)]:
        arguments[name][...] = rng.random(arguments[name].shape) < share
    arguments["weight"][3, 3] = -1
    arguments["bias"][...] = 0
    assert_within_bound(PLAIN, arguments)
    arguments["bias"] += bias
    results = PLAIN.run(arguments)
    assert np.delete(results["output"], 3, 1).min() == bias
    assert np.delete(results["gradInput"], 3, 1).min() == 0


def test_non_negative_filters_pass_a_negative_pixel_on():
    arguments = spoilt(PLAIN, "holes")
    for name in ("input", "weight"):
        arguments[name] = (arguments[name] > 2).astype("float32")
    arguments["input"][1, -1, -1, 0] = -3
    assert_within_bound(PLAIN, arguments)
    assert PLAIN.run(arguments)["output"].min() < -1


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_special_value_among_spikes_stays_in_its_windows(value):
    arguments = spoilt(PLAIN, "spikes")
    clean = PLAIN.expected(arguments)["output"]
    arguments["input"][0, 18, 7, 8] = value
    output = PLAIN.run(arguments)["output"]
    largest = np.broadcast_to(largest_in_windows(PLAIN, arguments["input"], False), output.shape)
    finite = np.isfinite(largest)
    np.testing.assert_array_equal(np.isfinite(output), finite)
    assert (np.abs(output - clean) <= 1e-2 * largest)[finite].all()


@every_target
@pytest.mark.parametrize("layer", [MM, "SpatialFullConvolution"])
def test_a_pixel_that_no_gradient_meets_leaves_the_weights_gradient_alone(layer):
    problem = Problem(layer, 2, 70, 35, (22, 27), 3, pad=1)
    arguments = problem.arguments("float32")
    image, response = ("gradOutput", "input") if problem.transposed else ("input", "gradOutput")
    arguments[image][1, 5, 9, 14] = -1e9
    arguments[response][1, :, 8:11, 13:16] = 0
    wanted = problem.expected(arguments)["gradWeight"]
    np.testing.assert_allclose(problem.run(arguments)["gradWeight"], wanted, atol=1e-3)
    assert uses_winograd(problem, arguments, "gradWeight")


@pytest.mark.parametrize("result", ["output", "gradInput", "gradWeight"])
def test_switched_off_whole_numbers_are_exact(result):
    arguments = PLAIN.arguments("float32") | {"scale": 1}
    for name in ("input", "weight", "bias", "gradOutput", "gradWeight"):
        arguments[name] = np.round(3 * arguments[name])
    wanted = PLAIN.expected(arguments)[result]
    assert not np.array_equal(PLAIN.run(arguments)[result], wanted)
    with winograd(False):
        assert thnn.get_winograd() is False
        np.testing.assert_array_equal(PLAIN.run(arguments)[result], wanted)


@pytest.mark.parametrize("value", [None, 0, "off"])
def test_the_switch_takes_only_a_bool(value):
    with pytest.raises(TypeError, match=r"set_winograd.*enabled"):
        thnn.set_winograd(value)
    assert thnn.get_winograd() is True


def start_with(text):
    """The setting of a process that has THNN_WINOGRAD=text, and what it printed as errors."""
    environment = os.environ | {"THNN_WINOGRAD": text}
    program = [sys.executable, "-c", "import thnn; print(thnn.get_winograd())"]
    done = subprocess.run(program, env=environment, text=True, capture_output=True, check=True)
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize(
    ("text", "enabled"), [("0", False), ("Off", False), ("1", True), ("Yes", True), ("", True)]
)
def test_the_environment_sets_the_default(text, enabled):
    assert start_with(text) == (str(enabled), "")


@pytest.mark.parametrize("text", ["disabled", "0 ", "2"])
def test_an_unknown_value_turns_it_off_and_says_so(text):
    complaint = f"thnn: THNN_WINOGRAD is '{text}', expected 0 or 1; Winograd's method is off\n"
    assert start_with(text) == ("False", complaint)


@pytest.mark.parametrize(
    ("layer", "shape", "taps"),
    [
        (lambda: thnn.nn.SpatialConvolution(1, 1, 101, 101), (1, 1, 103, 103), 101**2),
        (lambda: thnn.nn.SpatialDepthWiseConvolution(1, 1, 151, 151), (1, 1, 153, 153), 151**2),
        (lambda: thnn.nn.SpatialFullConvolution(1, 1, 101, 101), (1, 1, 101, 101), 101**2),
        (lambda: thnn.nn.TemporalConvolution(1024, 2, 9), (1, 12, 1024), 9 * 1024),
    ],
)
@pytest.mark.parametrize("weight", [0.1, 0.7, 1 / 3, 1.0003])
def test_long_sums_of_equal_terms_keep_the_bound(layer, shape, taps, weight):
    layer = layer()
    layer.weight.fill_(weight)
    layer.bias.zero_()
    for value in np.float32([1, 0.3, 0.9]):
        exact = taps * float(np.float32(weight)) * float(value)
        assert abs(layer(np.full(shape, value)).max() - exact) <= 1e-4 * exact
