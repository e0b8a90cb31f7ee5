"""What a checked build catches."""

import checked
import numpy as np
import pytest


def test_a_correct_call_gives_its_results():
    totals = np.zeros(6, np.float32)
    assert checked.ops.poke(totals[::2], 1, 2).tolist() == [0, 7]
    assert totals.tolist() == [0, 0, 0, 0, 1, 0]
    assert checked.Floatsize(np.zeros((2, 3), np.float32), -2, False) == 2


@pytest.mark.parametrize(
    ("i", "j", "message"),
    [
        (2, 0, "element 2 of output, which has 2"),
        (-3, 0, "element -3 of output, which has 2"),
        (16000, 0, "element 16000 of output"),
        (0, 3, "element 3 of totals, which has 3"),
    ],
)
def test_a_write_past_a_result_is_named_and_changes_nothing(i, j, message):
    memory = np.ones(8, np.float32)
    with pytest.raises(IndexError, match=f"poke: the kernel wrote to {message}"):
        checked.Floatpoke(memory[:2], memory[4:7], i, j)
    assert memory.tolist() == [1] * 8


def test_an_empty_tensor_is_guarded_too():
    with pytest.raises(IndexError, match="element 0 of totals, which has 0"):
        checked.ops.poke(np.zeros(0, np.float32), 0, 0)


@pytest.mark.parametrize("axis", [2, -3])
@pytest.mark.parametrize(("of_shape", "name"), [(False, "input"), (True, "a tensor")])
def test_an_axis_out_of_range_is_named(axis, of_shape, name):
    with pytest.raises(IndexError, match=rf"axis {axis} of {name}, which has shape \[2, 3\]"):
        checked.Floatsize(np.zeros((2, 3), np.float32), axis, of_shape)


@pytest.mark.parametrize("of_shape", [False, True])
def test_an_absent_tensor_has_no_shape(of_shape):
    with pytest.raises(RuntimeError, match="the shape of input, which is absent"):
        checked.Floatsize(None, 0, of_shape)
