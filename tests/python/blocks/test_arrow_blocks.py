"""Runs every return kind and flag of arrow.cwrap."""

import ast
import sys
import weakref
from pathlib import Path

import arrow_blocks as f
import numpy as np
import pytest

import thnn


class Floats(thnn.FloatTensor, f.TensorMethods):
    pass


class Longs(thnn.LongTensor, f.TensorMethods):
    pass


def values(array):
    return np.asarray(array).tolist()


def typed(value):
    return value, type(value)


def test_scalar_returns():
    assert (Floats().is_empty(), Floats(1).is_empty()) == (True, False)
    assert typed(Floats(2, 3).count()) == typed(f.count(np.ones(6, np.int64))) == (6, int)
    assert typed(Longs([3]).middle()) == (1.5, float)
    assert typed(f.first(Floats([2]))) == typed(Floats([1, 1]).total()) == (2.0, float)
    assert (
        typed(f.first(Longs([2**62 + 1]))) == typed(Longs([2**62, 1]).total()) == (2**62 + 1, int)
    )


def test_block_flags_choose_the_variants():
    assert not hasattr(f, "middle")
    assert not hasattr(f.TensorMethods, "first")


def test_a_returned_tensor_is_owned_and_of_the_callers_kind():
    array = np.array([1, 2], np.float32)
    alive, view = weakref.ref(array), f.whole(array)
    assert type(view) is np.ndarray
    assert np.shares_memory(view, array)
    del array
    assert alive() is not None
    del view
    assert alive() is None
    assert type(Floats(1).whole()) is thnn.FloatTensor


def test_storages():
    tensor = Longs([[1, 2], [3, 4]])
    storage = tensor.storage()
    assert Longs(2, 3).sizes() == (2, 3)
    del tensor
    assert values(storage) == [1, 2, 3, 4]
    assert f.length(storage) == 4
    assert f.length(np.ones(9, np.float32)[2:]) == 7
    with pytest.raises(TypeError, match="storage must be contiguous, writable 1-D float32 tensor"):
        f.length(np.ones(9, np.float32)[::2])


def test_optional_self():
    tensor, source = Floats(), Floats([1, 2])
    assert source.blur() == 3
    assert tensor.blur(source) is tensor
    assert values(tensor) == values(f.blur(source)) == [4, 5]  # the allocating form hides total
    result = np.empty(2, np.float32)
    assert f.blur(result, source) is result
    assert values(result) == [4, 5]


def test_repeated_self_and_an_optional_argument():
    tensor = Longs([1])
    assert tensor.shift_().shift_(10).shift_(by=100) is tensor
    assert values(tensor) == [112]


def test_new_tensors_and_expressions():
    tensor = Floats([[-1, 2]])
    assert values(tensor.shifted()) == values(f.shifted(tensor)) == [[19, 22]]
    for result, kind in [
        (tensor.positive_bytes(), thnn.ByteTensor),
        (tensor.positive_longs(), thnn.LongTensor),
    ]:
        assert (type(result), values(result)) == (kind, [[0, 1]])


@pytest.mark.parametrize(
    ("name", "second", "kind"),
    [("index", [0, 1], thnn.LongTensor), ("value", [7, 8], thnn.FloatTensor)],
)
def test_pairs(name, second, kind):
    source, result, other = Floats([5, 6]), Floats(), kind()
    into_self = getattr(f, f"self_{name}")
    pairs = [
        getattr(source, f"value_{name}")(),
        getattr(f, f"value_{name}")(source),
        getattr(result, f"self_{name}")(source),
        into_self(result, source),
        into_self(result, other, source),
    ]
    for pair in pairs:
        assert (values(pair[0]), values(pair[1]), type(pair[1])) == ([6, 7], second, kind)
    assert [pair[0] is result for pair in pairs] == [False, False, True, True, True]
    assert [pair[1] is other for pair in pairs] == [False, False, False, False, True]


def test_custom_code():
    assert Floats([1, 2]).custom() == ("total", 3)


def test_c_code_may_change_the_geometry_of_self():
    tensor = Floats([[1, 2, 3], [4, 5, 6]])
    assert values(tensor.swap_axes_()) == [[1, 4], [2, 5], [3, 6]]


def test_optional_arguments_are_present_before_absent():
    assert [f.digits(1), f.digits(1, 2), f.digits(1, 2, 3)] == [189, 129, 123]


def test_a_repeated_name_passes_one_value_and_bool_takes_only_booleans():
    assert f.digits(True) == 110
    with pytest.raises(TypeError):
        f.digits(None)


def test_long_args_are_tried_last():
    tensor = Floats()
    assert [tensor.gather(5), tensor.gather(1, 2), tensor.gather(1, 2, 3)] == [105, 127, 303]
    assert tensor.gather([1, 2]) == 202
    assert tensor.gather(*range(1000)) == 100999
    with pytest.raises(TypeError):
        tensor.gather()


def test_real_shadows_a_later_long():
    assert Floats().shadow(3) == 301


def test_a_generator():
    assert f.seed_of(thnn.Generator(11)) == 11


def test_guards_choose_the_block():
    assert (Floats().guarded(), Longs().guarded()) == (1, 2)
    with pytest.raises(TypeError, match="self must be an int64 or float32 tensor"):
        f.count(thnn.HalfTensor())


def test_a_mismatch_lists_every_overload_and_marks_the_nearest():
    with pytest.raises(TypeError) as raised:
        f.blur(Floats(), np.ones(1))
    assert str(raised.value).splitlines() == [
        "blur: source must be float32 tensor, not float64 numpy.ndarray",
        f"  given:    ({__name__}.Floats, float64 numpy.ndarray)",
        "  expected: one of these overloads, with > at the nearest",
        "    blur(source: Tensor)",
        "  > blur(self: Tensor, source: Tensor)",
    ]
    with pytest.raises(TypeError, match="blur: takes 1 positional arguments, not 2"):
        Floats().blur(Floats(), Floats())


@pytest.mark.parametrize("function", [f.fail_fresh, f.fail_view, f.self_index])
def test_failing_calls_leak_nothing(function):
    array = np.ones(2, np.float32)
    before = sys.getrefcount(array)
    for _ in range(10):
        with pytest.raises((IndexError, TypeError)):
            function(array)
    assert sys.getrefcount(array) == before


def test_documentation_reaches_the_function_and_the_stub():
    text = 'Whether there are "no" elements \\ at all.'
    assert f.is_empty.__doc__ == f"is_empty(self: Tensor)\n\n{text}"
    stub = ast.parse(Path(f.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    functions = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef)}
    assert ast.get_docstring(functions["is_empty"]) == text
