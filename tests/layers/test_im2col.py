import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import thnn
from tests.layers.checks import DOUBLE, assert_gradient, drawn, generators
from tests.layers.vectors import both_types
from thnn import ops

WINDOW = {"kH": 2, "kW": 3, "dilationH": 2, "dilationW": 1, "padH": 1, "padW": 0, "dH": 1, "dW": 2}
# With that window, an image of 4 by 5 has 4 by 2 positions.
UNFOLDING = {"Im2Col_updateOutput": "input", "Col2Im_updateGradInput": "gradOutput"}
FOLDING = {
    "Col2Im_updateOutput": ("input", "output"),
    "Im2Col_updateGradInput": ("gradOutput", "input"),
}


@st.composite
def geometries(draw):
    """An image's shape, and the window's settings in the kernels' order."""
    kernel, dilation, pad, stride = (
        np.array(draw(st.tuples(*[st.integers(least, 3)] * 2))) for least in (1, 1, 0, 1)
    )
    size = np.maximum((kernel - 1) * dilation + 1 - 2 * pad, 1)
    size += draw(st.tuples(*[st.integers(0, 5)] * 2))
    batch = draw(st.sampled_from([(), (0,), (1,), (3,)]))
    shape = (*batch, draw(st.integers(1, 3)), *size.tolist())
    return shape, np.concatenate([kernel, dilation, pad, stride]).tolist()


def unfold(x, kh, kw, dilation_h, dilation_w, pad_h, pad_w, dh, dw):
    padded = np.pad(x, [(0, 0)] * (x.ndim - 2) + [(pad_h, pad_h), (pad_w, pad_w)])
    span = ((kh - 1) * dilation_h + 1, (kw - 1) * dilation_w + 1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, (-2, -1))
    windows = windows[..., ::dh, ::dw, ::dilation_h, ::dilation_w]
    shape = (*x.shape[:-3], x.shape[-3] * kh * kw, windows.shape[-4] * windows.shape[-3])
    return np.moveaxis(windows, (-2, -1), (-4, -3)).reshape(shape)


def fold(columns, shape, window):
    totals = np.zeros(1 + np.prod(shape))
    np.add.at(totals, unfold(np.arange(1, totals.size).reshape(shape), *window), columns)
    return totals[1:].reshape(shape)


@both_types
@drawn
@given(geometry=geometries(), rng=generators)
def test_all_four_match_numpy(dtype, geometry, rng):
    shape, window = geometry
    x = rng.integers(-99, 99, shape).astype(dtype)
    for function in UNFOLDING:
        got = getattr(ops, function)(x, *window)
        np.testing.assert_array_equal(got, unfold(x, *window), strict=True)
    columns = rng.integers(-99, 99, got.shape).astype(dtype)
    for function in FOLDING:
        got = getattr(ops, function)(columns, *shape[-2:], *window)
        np.testing.assert_array_equal(got, fold(columns, shape, window).astype(dtype), strict=True)


def test_the_gradients_match_finite_differences():
    rng, window = np.random.default_rng(0), WINDOW.values()
    x, columns = rng.normal(size=(2, 3, 4, 5)), rng.normal(size=(2, 18, 8))
    gradient = ops.Im2Col_updateGradInput(columns, 4, 5, *window)
    assert_gradient(lambda v: ops.Im2Col_updateOutput(v, *window), x, columns, gradient)
    gradient = ops.Col2Im_updateGradInput(x, *window)
    assert_gradient(lambda v: ops.Col2Im_updateOutput(v, 4, 5, *window), columns, x, gradient)


def test_a_backend_takes_pytorchs_arguments_and_overwrites_the_output():
    x, window = np.arange(120.0).reshape(2, 3, 4, 5), WINDOW.values()
    columns, image = thnn.DoubleTensor(), np.full_like(x, np.nan)
    DOUBLE.Im2Col_updateOutput(DOUBLE.library_state, x, columns, *window)
    DOUBLE.Im2Col_updateGradInput(DOUBLE.library_state, columns, image, 4, 5, *window)
    np.testing.assert_array_equal(image, fold(unfold(x, *window), x.shape, window))


@pytest.mark.parametrize("name", WINDOW)
@pytest.mark.parametrize("function", [*UNFOLDING, *FOLDING])
def test_a_setting_out_of_range_is_refused(function, name):
    given = [np.ones((3, 4, 5))] if function in UNFOLDING else [np.ones((18, 8)), 4, 5]
    with pytest.raises(ValueError, match=f"{function}: {name} must"):
        getattr(ops, function)(*given, **WINDOW | {name: -1 if "pad" in name else 0})


@pytest.mark.parametrize("shape", [(4, 5), (1, 1, 3, 4, 5), (2, 0, 4, 5), (3, 4, 2)])
@pytest.mark.parametrize(("function", "image"), UNFOLDING.items())
def test_an_image_that_does_not_fit_is_refused(function, image, shape):
    with pytest.raises(ValueError, match=f"{function}: {image} has"):
        getattr(ops, function)(np.ones(shape), **WINDOW)


@pytest.mark.parametrize(
    ("shape", "size", "message"),
    [
        ((144,), (4, 5), "{columns} has shape"),
        ((1, 1, 18, 8), (4, 5), "{columns} has shape"),
        ((0, 8), (4, 5), "{columns} has rows = 0"),
        ((17, 8), (4, 5), "{columns} has rows = 17 in dimension 0: it does not divide evenly"),
        ((18, 8), (5, 4), "{columns} has size 8 in dimension 1, expected .*{side}Width.* = 5"),
        ((18, 8), (4, -5), "{side}Width must be positive"),
        ((18, 8), (4, 2), "too small for the window; {side}Width"),
    ],
)
@pytest.mark.parametrize("function", FOLDING)
def test_columns_that_do_not_fit_are_refused(function, shape, size, message):
    columns, side = FOLDING[function]
    with pytest.raises(ValueError, match=message.format(columns=columns, side=side)):
        getattr(ops, function)(np.ones(shape), *size, **WINDOW)
