"""`result_shapes` tells what a call would give, from shapes alone."""

import inspect
from types import SimpleNamespace

import numpy as np
import pytest

import thnn
from tests.trust.calls import FUNCTIONS, valid_calls
from thnn import _shapes, ops


class Symbol:
    """A size that can be computed with, but that no code can branch on."""

    def __init__(self, value):
        self.value = value

    def __abs__(self):
        return Symbol(abs(self.value))

    def __bool__(self):
        raise AssertionError("a branch on a size")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = lambda self, _: bool(self)


def plain(size):
    return getattr(size, "value", size)


for operation in "add sub mul floordiv mod radd rsub rmul rfloordiv rmod".split():  # noqa: SIM905
    method = getattr(int, f"__{operation}__")
    setattr(Symbol, method.__name__, lambda a, b, method=method: Symbol(method(a.value, plain(b))))


def shaped(*shape):
    return SimpleNamespace(shape=shape)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_results_of_drawn_calls(function):
    op = getattr(ops, function)
    for given in valid_calls(function):
        inspect.signature(op).bind(**given)
        arrays = {name: v for name, v in given.items() if isinstance(v, np.ndarray)}
        predicted = op.result_shapes(**given | {n: shaped(*v.shape) for n, v in arrays.items()})
        symbols = {name: shaped(*map(Symbol, array.shape)) for name, array in arrays.items()}
        symbolic = op.result_shapes(**given | symbols)
        results = op(**given)
        results = () if results is None else results if type(results) is tuple else (results,)
        assert predicted == tuple(result.shape for result in results), given
        assert tuple(tuple(map(plain, shape)) for shape in symbolic) == predicted


def test_nothing_is_allocated():
    huge = shaped(2**20, 2**20, 2**10, 2**10)
    shapes = ops.SpatialMaxPooling_updateOutput.result_shapes(huge, 2, 2, 2, 2, 0, 0, False)
    assert shapes == ((2**20, 2**20, 2**9, 2**9),) * 2


def test_a_given_result_counts_where_its_mark_lets_it():
    x, loss = shaped(4), ops.MSECriterion_updateOutput
    assert loss.result_shapes(x, x, True) == ((1,),)
    assert loss.result_shapes(x, x, True, output=shaped()) == ((),)
    assert loss.result_shapes(x, x, True, output=thnn.FloatTensor()) == ((1,),)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((shaped(4, 4), 2, 2, 1, 1), ValueError, r"input has shape \[4, 4\], expected \[batch\?,"),
        ((shaped(1, 4, 4), 2, 2, 0, 1), ValueError, "dW > 0 must hold, but is 0 > 0"),
        ((shaped(1, 1, 4), 2, 2, 1, 1), ValueError, ">= kH must hold.*too small for the window"),
        ((shaped(1, 4, 4), 2.0, 2, 1, 1), TypeError, "kW needs an integer"),
        ((shaped(1, 4, 4), np.array([2, 2]), 2, 1, 1), TypeError, "kW needs an integer"),
        ((shaped(1, 4, 4), 2, np.array(9), 1, 1), ValueError, ">= kH must hold"),
        ((None, 2, 2, 1, 1), TypeError, "input must have a shape"),
        ((shaped(1, 4, 4), 2, 2, 1), TypeError, "ceil_mode is missing"),
    ],
)
def test_a_bad_call_is_refused(arguments, error, message):
    with pytest.raises(error, match=f"SpatialMaxPooling_updateOutput: .*{message}"):
        ops.SpatialMaxPooling_updateOutput.result_shapes(*arguments, 0, 0, False)


def spoilt(given):
    """The arguments, with one fault at a time."""
    yield given | {"unheard_of": 1}
    for name, value in given.items():
        yield {other: x for other, x in given.items() if other != name}
        if isinstance(value, np.ndarray):
            for shape in (*value.shape, 2, 2), (*value.shape[:-1], 37), value.shape[1:]:
                yield given | {name: np.zeros(shape, value.dtype)}
        elif type(value) is int:
            yield from (given | {name: wrong} for wrong in (-1, 0, 50))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_call_refuses_whatever_this_refuses(function):
    op = getattr(ops, function)
    for arguments in spoilt(valid_calls(function)[0]):
        try:
            op.result_shapes(**arguments)
        except (TypeError, ValueError, OverflowError) as error:
            with pytest.raises(type(error)):
                op(**arguments)


def test_inputs_must_agree():
    with pytest.raises(ValueError, match=r"weight has shape \[2, 4\], expected \[2, 3\]"):
        ops.Linear_updateOutput.result_shapes(shaped(5, 3), shaped(2, 4))


def test_a_flag_must_be_a_bool():
    with pytest.raises(TypeError, match="ceil_mode must be a bool, not 2"):
        ops.SpatialMaxPooling_updateOutput.result_shapes(shaped(1, 9, 9), 2, 2, 3, 3, 0, 0, 2)


@pytest.mark.parametrize(
    ("of_mark", "of_form"),
    [
        ({"condition": ["/", 1, "k"]}, {}),
        ({}, {"requirements": [["1 % k == 0", "", "==", ["%", 1, "k"], 0]]}),
        ({}, {"axes": [["computed", ["/", 1, "k"]]]}),
    ],
    ids=["condition", "requirement", "axis"],
)
def test_a_division_by_zero_is_refused(of_mark, of_form):
    marks = {"outputs": [{"name": "y", "forms": [{"kind": "axes", **of_form}], **of_mark}]}
    with pytest.raises(ValueError, match="the shape of y divides by zero"):
        _shapes.Sizes(marks, {}, {"k": 0}, ["y"]).of_result("y")
