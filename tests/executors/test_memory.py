"""How the core treats the memory of arguments, whatever the kernel."""

import numpy as np
import primitives
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import thnn

strides = st.integers(-7, 7)
layouts = st.tuples(st.integers(40, 50), strides, strides)


def view(memory, layout, shape):
    start, *steps = layout
    return as_strided(memory[start:], shape, [step * memory.itemsize for step in steps])


@settings(max_examples=400)
@given(layouts, layouts, layouts)
def test_any_overlap_with_an_input_gives_the_right_values(a_layout, b_layout, output_layout):
    memory, shape = np.arange(100.0), (3, 4)
    a, b, output = (view(memory, layout, shape) for layout in (a_layout, b_layout, output_layout))
    places, expected = output.astype(int), memory.copy()
    if np.unique(places).size < places.size:
        with pytest.raises(ValueError, match="elements of output share memory"):
            primitives.DoublemapRows(a, b, output)
    else:
        expected[places] = a * b + np.arange(3)[:, None]
        primitives.DoublemapRows(a, b, output)
    np.testing.assert_array_equal(memory, expected)


@settings(max_examples=400)
@given(*[st.tuples(st.integers(40, 50), strides.filter(bool))] * 2)
def test_two_outputs_are_refused_only_if_they_share_an_element(first_layout, second_layout):
    memory, values = np.zeros(100), np.arange(8.0).reshape(4, 2)
    first, second = view(memory, first_layout, [4]), view(memory, second_layout, [4])
    if np.shares_memory(first, second):
        with pytest.raises(ValueError, match="general and vectorised share memory"):
            primitives.DoublesumRows(values, first, second)
        assert not memory.any()
    else:
        primitives.DoublesumRows(values, first, second)
        np.testing.assert_array_equal([first, second], [values.sum(1)] * 2)


def test_a_size_past_64_bits_is_an_overflow_even_beside_an_empty_axis():
    for shape in [(2**40, 2**40, 1), (0, 2**40, 2**40), (2**62, 1, 1)]:
        with pytest.raises(OverflowError, match="output"):
            primitives.Floatgrid(thnn.FloatTensor(), *shape)


def test_an_impossible_size_leaves_the_tensor_as_it_was():
    output = thnn.tensor(np.float32([1, 2]))
    with pytest.raises(MemoryError, match="output"):
        primitives.Floatgrid(output, 2**20, 2**20, 2**15)
    assert np.asarray(output).tolist() == [1, 2]


def test_a_long_inner_product_keeps_its_accuracy():
    row, result = np.full((1, 1, 10_000_000), 0.1, np.float32), np.empty((1, 1, 1), np.float32)
    primitives.Floatgemm(result, row, row, 4, 1, 0)
    np.testing.assert_allclose(result.item(), 1e7 * float(np.float32(0.1)) ** 2, 1e-5)


def test_half_converts_as_numpy_does():
    every_half = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(thnn.tensor(every_half).double(), every_half)
    exact = np.unique(every_half[np.isfinite(every_half)]).astype(np.float64)
    ties = np.append((exact[1:] + exact[:-1]) / 2, [65520, -65520])
    values = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties)])
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(thnn.tensor(values).half(), values.astype(np.float16))
