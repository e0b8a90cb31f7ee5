"""The `ops` form: dispatch, defaults and results."""

import inspect
import sys
import types

import numpy as np
import probe
import pytest

import thnn
from tests.python.support import Foreign, floats, values

ORDER = np.array([2, 0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("wrap", [np.array, thnn.tensor])
def test_the_result_is_the_kind_of_array_that_went_in(wrap, dtype):
    input = wrap(np.array([-1, 2], dtype))
    output = thnn.ops.Threshold_updateOutput(input, 0, 7)
    assert (type(output), output.dtype, values(output)) == (type(input), dtype, [7, 2])
    assert np.asarray(output).flags.writeable


def test_another_librarys_array_comes_back_through_its_from_dlpack(monkeypatch):
    assert type(probe.ops.Reverse(Foreign(floats(1, 2)))) is thnn.FloatTensor

    library = types.SimpleNamespace(from_dlpack=lambda x: Foreign(np.from_dlpack(x)))
    monkeypatch.setitem(sys.modules, "tests", library)
    assert values(probe.ops.Reverse(Foreign(floats(1, 2))).array) == [2, 1]


def test_signature():
    assert str(inspect.signature(probe.ops.Everything)) == (
        "(order, input, bias=None, scale, lateBias=None, *, "
        "output=None, columns=None, ones=None, counts=None, total=None)"
    )
    assert str(inspect.signature(thnn.ops.Threshold_updateOutput)) == (
        "(input, threshold, val, inplace=False, *, output=None)"
    )


def test_results_are_returned_in_order_and_scratch_is_supplied():
    output, counts, total = probe.ops.Everything(ORDER, floats(1, 2, 3), floats(10), 2)
    assert (values(output), values(total)) == ([16, 12], [28])
    assert (counts.dtype, values(counts)) == (np.int64, [1, -1])


def test_an_optional_input_can_be_skipped_by_keyword():
    output, _, _ = probe.ops.Everything(ORDER, floats(1, 2, 3), scale=2, lateBias=floats(1))
    assert values(output) == [7, 3]


def test_given_results_and_buffers_are_used():
    given, ones = thnn.FloatTensor(), thnn.FloatTensor()
    output, counts, _ = probe.ops.Everything(
        ORDER, floats(1, 2, 3), None, 1, output=given, ones=ones, counts=None
    )
    assert output is given
    assert (values(given), values(counts)) == ([3, 1], [1, 2])


def test_in_place_returns_the_input():
    x = floats(-1, 2)
    assert thnn.ops.Threshold_updateOutput(x, 0, 0, True) is x
    assert values(x) == [0, 2]


def test_a_gradient_that_the_kernel_fills_in_part_starts_as_zeros():
    assert values(probe.ops.Partial_updateGradInput(np.ones((2, 2)), 5)) == [[5, 0], [0, 0]]
    given = np.ones(2)
    assert values(probe.ops.Partial_updateGradInput(np.ones(2), 5, gradInput=given)) == [5, 1]


def test_an_output_whose_size_the_kernel_reads_is_demanded():
    with pytest.raises(TypeError, match="output is missing"):
        probe.ops.Sized_updateOutput(floats(1))
    saved, output = probe.ops.Sized_updateOutput(floats(1), output=floats(0, 0))
    assert (values(saved), values(output)) == ([2], [2, 2])


def test_accumulators_are_positional_and_not_returned():
    total = floats(1, 1)
    assert probe.ops.Accumulate(floats(1, 2), total) is None
    assert values(total) == [2, 3]


def test_a_value_is_returned():
    assert probe.ops.Mix(np.ones(3), 2, 1) == 7


def test_without_inputs_the_result_picks_the_column():
    assert values(probe.ops.Ones(2, output=thnn.DoubleTensor())) == [1, 1]
    with pytest.raises(TypeError, match="no argument picks the element type"):
        probe.ops.Ones(2)


@pytest.mark.parametrize("input", [np.arange(3), np.ones(3, np.float16), [1.0], None])
def test_a_type_without_a_column_is_refused(input):
    with pytest.raises(TypeError, match="Reverse: input must be a float32 or float64 tensor, not"):
        probe.ops.Reverse(input)


def test_mixed_types_are_refused():
    with pytest.raises(TypeError, match="total must be float32 tensor, not float64"):
        probe.ops.Accumulate(floats(1), np.ones(1))


def test_there_is_no_state_and_results_are_keywords_only():
    with pytest.raises(TypeError, match="has no parameter named state"):
        thnn.ops.Threshold_updateOutput(floats(1), 0, 0, state=0)
    with pytest.raises(TypeError, match="takes 1 positional arguments, not 2"):
        probe.ops.Reverse(floats(1), floats(1))


def test_empty_and_scalar_results():
    assert probe.ops.Reverse(np.ones((2, 0))).shape == (2, 0)
    assert probe.ops.Reverse(np.array(3.0)).shape == ()


def test_every_kernel_has_an_op():
    kernels = {name.removeprefix("Float") for name in vars(thnn._THNN) if name.startswith("Float")}
    assert kernels == {
        name for name in vars(thnn.ops) if isinstance(vars(thnn.ops)[name], type(probe.ops.Mix))
    }


def test_a_kernel_gives_a_mask_where_it_declares_one_and_else_bytes():
    values, counts = np.float32([1, -1]), thnn.tensor([False, True])
    positive = probe.ops.Tally(values, counts)
    np.testing.assert_array_equal(positive, [True, False], strict=True)
    np.testing.assert_array_equal(counts.numpy(), np.uint8([1, 1]), strict=True)
    probe.FloatTally(-values, positive, counts)
    assert positive.tolist() == [False, True]
    with pytest.raises(ValueError, match="counts is read-only"):
        probe.ops.Tally(values, positive)
