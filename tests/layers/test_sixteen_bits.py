"""float16 and bfloat16 on the CPU, at sizes that reach the vector loops, tiles and threads."""

import ml_dtypes
import numpy as np
import pytest

import thnn
from tests.conformance.rounding import SIXTEEN_BITS, assert_rounded_once, call_both
from tests.layers.checks import threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import ops

pytestmark = pytest.mark.parametrize("dtype", SIXTEEN_BITS)
rng = np.random.default_rng(0)


def normal(dtype, *shape):
    return thnn.tensor(rng.normal(size=shape), dtype)


def bits(tensor):
    """With one pattern for every NaN."""
    array = np.asarray(tensor)
    return np.where(array != array, 0x7FFF, array.view(np.uint16))


def ladder(dtype):
    """Every finite number that is not negative, and the one that would come next."""
    values = np.arange(bits(np.array(np.inf, dtype)), dtype=np.uint16).view(dtype).astype(float)
    return np.append(values, 2 * values[-1] - values[-2])


@every_target
def test_every_value_widens_exactly(dtype):
    values = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    with np.errstate(invalid="ignore"):
        for view in values, values[::-1], values[:7]:
            np.testing.assert_array_equal(thnn.from_dlpack(view).float(), view.astype(np.float32))


@every_target
@pytest.mark.parametrize("source", [np.float32, np.float64])
@pytest.mark.parametrize("step", [1, -1])
def test_narrowing_rounds_once_and_ties_to_even(dtype, source, step):
    values = ladder(dtype)
    ties, below = ((values[:-1] + values[1:]) / 2).astype(source), np.arange(len(values) - 1)
    for wide, expected in [
        (ties, below + below % 2),
        (np.nextafter(ties, source(0)), below),
        (np.nextafter(ties, source(np.inf)), below + 1),
        (-ties, below + below % 2 + 0x8000),
    ]:
        np.testing.assert_array_equal(bits(thnn.tensor(wide[::step], dtype)), expected[::step])
    special = np.array([np.nan, np.inf, -np.inf, np.finfo(source).max] * 9, source)
    special.view(f"u{special.itemsize}")[0] = special[1:2].view(f"u{special.itemsize}")[0] + 1
    expected = [np.nan, np.inf, -np.inf, np.inf] * 9
    np.testing.assert_array_equal(thnn.tensor(special[::step], dtype).float(), expected[::step])


def test_a_number_is_rounded_once_and_must_fit(dtype):
    above_a_tie = 1 + float(ml_dtypes.finfo(dtype).eps) / 2 + 2**-40
    expected = 1 + float(ml_dtypes.finfo(dtype).eps)
    assert thnn.tensor([above_a_tie], dtype).item() == expected
    assert normal(dtype, 1).fill_(above_a_tie).item() == expected
    assert normal(dtype, 1).fill_(np.dtype(dtype).type(3)).item() == 3
    with pytest.raises(OverflowError, match=f"does not fit in {dtype}"):
        normal(dtype, 1).fill_(1e39)


def test_a_numpy_scalar_of_the_type_is_a_real_like_any_other(dtype):
    scalar = ml_dtypes.finfo(dtype).dtype.type
    for data in [scalar(-3)], [np.array(scalar(-3))]:
        with pytest.raises(OverflowError):
            thnn.tensor(data, "uint8")
    with pytest.raises(TypeError):
        thnn.IntTensor([1]) * scalar(1.5)


def test_a_table_of_many_terms_is_rounded_once(dtype):
    terms = [np.ones(2, dtype)] * 4096
    assert thnn.nn.CAddTable().forward(terms).tolist() == [4096] * 2


def test_alpha_scales_the_finished_sum(dtype):
    large = float(ml_dtypes.finfo(dtype).max)
    a, b = thnn.full([2, 2], large, dtype=dtype), thnn.full([2, 2], 2**-12, dtype=dtype)
    assert thnn.addmm(a, a, b, beta=0, alpha=8).tolist() == [[large / 256] * 2] * 2


def test_numpy_arrays_go_in_and_come_out(dtype):
    y = ops.Abs_updateOutput(np.array([[-1.5, 2], [3, -4]], dtype).T)
    assert (type(y), y.dtype.name, y.tolist()) == (np.ndarray, dtype, [[1.5, 3], [2, 4]])


@every_target
def test_element_wise_layers_and_losses(dtype):
    x, dy = normal(dtype, 3, 1001), normal(dtype, 3, 1001)
    call_both(ops.Tanh_updateGradInput, x, dy, call_both(ops.Tanh_updateOutput, x))
    call_both(ops.PReLU_updateOutput, x.view(3, 7, 143), normal(dtype, 7), 7)
    call_both(ops.GatedLinear_updateOutput, x.view(-1)[:3000].view(3, 1000), 1)
    call_both(ops.MSECriterion_updateOutput, x, dy, False)
    call_both(
        ops.GRUFused_updateOutput,
        *(normal(dtype, *s) for s in [(3, 111)] * 2 + [[111]] * 2 + [(3, 37)]),
    )
    call_both(ops.SpatialCrossMapLRN_updateOutput, x.view(3, 7, 11, 13), 3, 0.5, 0.75, 1)


@pytest.mark.parametrize("shape", [(900, 5), (7, 3001), (2, 9, 5, 7), (2, 11, 23, 29)])
@pytest.mark.parametrize("layer", ["SoftMax", "LogSoftMax"])
def test_softmax(dtype, shape, layer):
    x, dy = normal(dtype, *shape), normal(dtype, *shape)
    with threads(3):
        y = call_both(getattr(ops, f"{layer}_updateOutput"), x)
        call_both(getattr(ops, f"{layer}_updateGradInput"), x, dy, y)


@pytest.mark.parametrize("shape", [(300, 37), (5, 6, 19, 23)])
def test_batch_norm(dtype, shape):
    x, weight, bias, mean = normal(dtype, *shape), *(normal(dtype, shape[1]) for _ in range(3))
    statistics = mean, thnn.ones_like(mean)
    _, *saved = call_both(
        ops.BatchNormalization_updateOutput, x, weight, bias, *statistics, True, 0.1, 1e-5
    )
    gradients = thnn.zeros_like(mean), thnn.zeros_like(mean)
    call_both(
        ops.BatchNormalization_backward,
        x,
        normal(dtype, *shape),
        *gradients,
        weight,
        *statistics,
        *saved,
        True,
        1,
        1e-5,
    )


@pytest.mark.parametrize(
    "sizes", [(1, 9001, 131), (3, 77, 301), (5, 300, 1100), (140, 600, 1100), (3, 0, 4)]
)
def test_linear(dtype, sizes):
    batch, inputs, outputs = sizes
    x, weight, dy = (normal(dtype, *s) for s in [sizes[:2], (outputs, inputs), (batch, outputs)])
    bias = normal(dtype, outputs)
    with threads(3):
        call_both(ops.Linear_updateOutput, x, weight, bias)
        call_both(ops.Linear_updateGradInput, x, dy, weight)
        call_both(thnn.addmm, weight, dy.T, x)


def test_a_product_with_a_vector_or_few_terms_takes_any_layout(dtype):
    for rows, depth, columns in (37, 23, 1), (1, 23, 37), (37, 0, 1), (21, 3, 37), (37, 1, 21):
        a, b = normal(dtype, rows, depth), normal(dtype, depth, columns)
        c = normal(dtype, rows, columns)
        for left, right in (a, b), (a.T.contiguous().T, b.T.contiguous().T):
            assert_rounded_once(
                thnn.addmm(c, left, right, beta=0.5, alpha=3),
                thnn.addmm(c.float(), a.float(), b.float(), beta=0.5, alpha=3),
            )
            call_both(thnn.mm, left, right)


def test_batched_products_of_any_layout(dtype):
    a, b = normal(dtype, 3, 20, 9), normal(dtype, 3, 9, 31)
    for left in a, a.transpose(1, 2).contiguous().transpose(1, 2), a[:, :1], a[:1].expand(3, 20, 9):
        for right in b, b.transpose(1, 2).contiguous().transpose(1, 2), b[:, :, :1]:
            call_both(thnn.bmm, left, right)


def test_a_widened_layer_delivers_to_strided_and_shared_tensors(dtype):
    x, dy, geometry = normal(dtype, 2, 3, 6, 6), normal(dtype, 2, 4, 6, 6), (3, 3, 1, 1, 1, 1)
    both = normal(dtype, 4, 3, 3, 3, 2)
    neighbours = both[..., 1].float()
    call_both(ops.SpatialConvolutionMM_accGradParameters, x, dy, both[..., 0], None, *geometry, 1)
    assert both[..., 1].float().equal(neighbours)
    expected = ops.SpatialAveragePooling_updateOutput(x.float(), *geometry, False, True)
    ops.SpatialAveragePooling_updateOutput(x, *geometry, False, True, output=x)
    assert_rounded_once(x, expected)
    with pytest.raises(TypeError, match=f"output must be {dtype} tensor"):
        ops.SpatialAveragePooling_updateOutput(x, *geometry, False, True, output=expected)


def test_repeated_indices_are_summed_before_rounding(dtype):
    totals = thnn.zeros(2, dtype=dtype)
    totals.index_add_(0, np.zeros(4096, np.int64), thnn.ones(4096, dtype=dtype))
    assert totals.tolist() == [4096, 0]


def test_tensor_operations(dtype):
    a, b = normal(dtype, 70, 130), normal(dtype, 70, 130)
    for x in a, a.T.contiguous().T, a[:, :1]:
        for function in thnn.add, thnn.mul, thnn.div, thnn.maximum, thnn.atan2, thnn.lt:
            call_both(function, x, b)
        for function in thnn.exp, thnn.sin, thnn.floor, thnn.neg:
            call_both(function, x)
        call_both(thnn.mul, x, 3)
        for function in thnn.sum, thnn.mean, thnn.cumsum, thnn.max, thnn.sort:
            call_both(function, x, 0), call_both(function, x, 1)
    assert (a / 3).dtype == dtype
    assert a.sum() == pytest.approx(a.double().sum(), abs=1e-3)
    with pytest.raises(IndexError, match="holds integers"):
        a[b[0]]
