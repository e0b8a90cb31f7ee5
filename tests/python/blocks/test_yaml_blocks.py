"""Runs every key of yaml.cwrap, and the plain functions of plain.cwrap."""

import inspect
import pickle
import sys
from typing import NamedTuple

import embedding
import numpy as np
import plain_blocks
import pytest
import yaml_blocks as f

import thnn


class Floats(thnn.FloatTensor, f.TensorMethods):
    pass


class Longs(thnn.LongTensor, f.TensorMethods):
    pass


class Halves(thnn.HalfTensor, f.TensorMethods):
    pass


class Sparse(NamedTuple):
    indices: object
    values: object
    shape: object


thnn._runtime.set_sparse_type(Sparse)
SPARSE = Sparse(Longs([[0, 2]]), Floats([1, 1]), (5,))


def values(array):
    return np.asarray(array).tolist()


def test_real_follows_the_column():
    assert [t.echo() for t in (Floats(), Halves(), Longs())] == [1.5, 1.5, 1]
    assert [t.constant() for t in (Floats(), Halves(), Longs())] == [2, 2, 2]
    assert Halves().echo(0.1) == np.float16(0.1)
    with pytest.raises(TypeError, match="value must be int64 number, not float"):
        Longs().echo(0.5)
    with pytest.raises(OverflowError, match="value is 70000, which does not fit in float16"):
        Halves().echo(70000)


def test_results_are_allocated_or_given():
    a, b = Floats([1, 2]), Floats([10, 20])
    assert values(a.plus(b)) == values(f.plus(a, b, out=None)) == [11, 22]
    assert values(f.plus(other=b, self=a, scale=2)) == [21, 42]
    for out in (Floats(5), np.empty(2, np.float32)):
        assert f.plus(a, b, out=out) is out
        assert values(out) == [11, 22]
    assert type(f.plus(np.asarray(a), b)) is np.ndarray


def test_the_older_spelling_takes_its_result_first():
    a, out = Floats([1]), Floats()
    assert f.old_plus(out, a, a) is out
    assert values(out) == values(f.old_plus(a, a)) == [2]


def test_several_results():
    out = (Floats(), Longs())
    results = f.pair(Floats([3, 4]), out=out)
    assert [result is given for result, given in zip(results, out, strict=True)] == [True, True]
    assert list(map(values, out)) == list(map(values, Floats([3, 4]).pair())) == [[6, 8], [0, 1]]


READ_ONLY = np.broadcast_to(np.float32(0), 1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.plus(x, 2), TypeError, "takes 1 positional arguments, not 2"),
        (lambda x: x.plus(x, scael=2), TypeError, "has no parameter named scael"),
        (lambda x: x.plus(x, other=x), TypeError, "other is given twice"),
        (lambda x: x.plus(), TypeError, "other is missing"),
        (lambda x: f.plus(x, x, out=Longs()), TypeError, "out must be float32 tensor"),
        (lambda x: f.plus(x, x, out=READ_ONLY), ValueError, "out is read-only"),
        (lambda x: f.plus(1, x), TypeError, "self must be an int64 or float32 tensor, not int"),
        (lambda x: f.pair(x, out=x), TypeError, "out must be a tuple of 2 tensors"),
        (lambda x: f.make(2, 2.0), TypeError, "size must be .*, not one that holds float"),
        (lambda x: f.make(2**70), OverflowError, "size is .*, which does not fit in int64"),
        (lambda x: f.make(2, dtype="int8"), TypeError, "can only make an int64 or float32"),
        (lambda x: f.make(2, dtype="uint32"), TypeError, "dtype must be one of"),
        (lambda x: f.make(2, dtype="int64", out=x), TypeError, "out must be int64 tensor"),
        (lambda x: f.firsts([x, Longs(1)]), TypeError, "list of float32 tensors, not one that"),
        (lambda x: f.firsts([]), ValueError, "tensors is empty"),
        (lambda x: f.firsts(x), TypeError, "tensors must be a list"),
        (lambda x: x.which("1"), TypeError, "other must be float32 tensor or sparse float32"),
        (lambda x: x.which(SPARSE._replace(values=Longs())), TypeError, "sparse .* holds .*Longs"),
        (lambda x: x.which(SPARSE._replace(shape=(2**70,))), OverflowError, "fit in int64\n"),
        (lambda x: plain_blocks.FloatScale(100, x, "x", 3), TypeError, "tensor or None, not str"),
        (lambda x: x.longs_only(), TypeError, "self must be an int64 tensor"),
        (lambda x: x.compiled_out(), TypeError, "compiled_out"),
        (lambda x: f.TensorMethods.plus(), TypeError, "self is missing"),
    ],
)
def test_wrong_calls_are_explained_and_leak_nothing(call, error, message):
    x = Floats([1])
    before = sys.getrefcount(x)
    with pytest.raises(error, match=message):
        call(x)
    assert sys.getrefcount(x) == before


def test_broadcast():
    column, row = Floats([[10], [20]]), Floats([1, 2, 3])
    assert values(column.plus(row)) == [[11, 12, 13], [21, 22, 23]]
    assert values(f.plus(column, row, out=row)) == [[11, 12, 13], [21, 22, 23]]
    assert Floats(2, 1, 1).three(Floats(3, 1), thnn.ByteTensor(4)) == (2, 3, 4)
    assert Floats(1).plus(Floats(0)).shape == (0,)
    with pytest.raises(ValueError, match=r"self has shape \[2\], other has shape \[3\], and these"):
        Floats(2).plus(Floats(3))


def test_broadcast_fallback_accepts_equal_counts():
    assert values(Floats([[1, 2], [3, 4]]).plus(Floats([1, 1, 1, 1]))) == [[2, 3], [4, 5]]


def test_broadcast_in_place_holds_the_shape():
    tensor = Floats([[1, 2], [3, 4]])
    assert tensor.plus_(Floats([10, 20])) is tensor
    assert values(tensor) == [[11, 22], [13, 24]]
    with pytest.raises(ValueError, match="do not broadcast in place"):
        Floats(2).plus_(tensor)


def test_broadcast_to_dims():
    assert Floats(1).outer_shape(Floats(2, 3), Floats(3, 4)) == (2, 4)
    with pytest.raises(ValueError, match=r"does not broadcast to \[2, 4\]"):
        Floats(3).outer_shape(Floats(2, 3), Floats(3, 4))
    with pytest.raises(ValueError, match=r"b has shape \[3\], which has no axis 1"):
        Floats(1).outer_shape(Floats(2, 3), Floats(3))


def test_long_args_and_the_choice_of_column_without_a_tensor():
    for tensor in (f.make(1, 2), f.make((1, 2)), f.make(size=[1, 2]), f.make(range(1, 3))):
        assert (type(tensor), values(tensor)) == (thnn.FloatTensor, [[7, 7]])
    assert type(f.make(1, dtype=np.int64, device="cpu")) is thnn.LongTensor
    assert values(f.make(1, value=2**62 + 1, out=Longs())) == [2**62 + 1]
    assert f.make(()).shape == ()


def test_a_zero_dim_or_sparse_tensor_takes_its_own_overload():
    tensor = Floats()
    assert [tensor.which(5), tensor.which(Floats(1)), tensor.which(SPARSE)] == [1005, 2001, 3005]
    for scalar in (thnn.tensor(5, "float32"), thnn.tensor(5), np.array(5.0)):
        assert tensor.which(scalar) == tensor.echo(scalar) + 1000 == 1005
    with pytest.raises(TypeError):
        Longs().which(np.array(0.5))
    assert f.entries(SPARSE) == 2


def test_zero_dim_tensor_only():
    assert Floats().scalar_only(thnn.tensor(5, "float32")) == 1005
    with pytest.raises(ValueError, match=r"value has shape \[1\], expected \[\]"):
        Floats().scalar_only(Floats(1))


def test_wrap_dim():
    tensor = Floats(1, 1, 1)
    assert [tensor.axis(), tensor.axis(-3), tensor.axis(1)] == [2, 0, 1]
    assert [f.new_axis([tensor]), f.new_axis([tensor], -4), f.new_axis((tensor,), 3)] == [3, 0, 3]
    for dim in (3, -4):
        with pytest.raises(IndexError, match=f"axis: dim is {dim}, expected -3 to 2"):
            tensor.axis(dim)


def test_a_long_list_of_tensors():
    arrays = [np.array([i]) for i in range(3000)]
    assert f.firsts(arrays + arrays) == 2 * sum(range(3000))


def test_defaults():
    t = Floats()
    assert [t.defaults(), t.defaults(4), t.defaults(4, 0), t.defaults(4, 0, 7)] == [
        123,
        453,
        403,
        407,
    ]
    assert [t.defaults(c=7), t.defaults(default=0), t.defaults(lambda_=4, c=7)] == [127, 103, 457]
    assert [t.leading_default(True), t.leading_default(2, False)] == [114, 204]


def test_if_true_and_if_false():
    tensor = Floats()
    assert [chr(tensor.letter(*upper)) for upper in ([], [True], [False])] == ["L", "U", "L"]
    assert (tensor.signum(True), tensor.signum(np.False_)) == (1, -1)


def test_null_tensors_and_assert_ndim():
    tensor = Floats()
    assert [tensor.rank(), tensor.rank(None), tensor.rank(Floats(1, 1))] == [-1, -1, 2]
    assert [tensor.nullable_rank(None), tensor.nullable_rank(Longs(1))] == [-1, 1]
    with pytest.raises(ValueError, match=r"other has shape \[1\], expected 2 dimensions"):
        tensor.rank(Floats(1))


def test_resize_and_cpu_zero():
    assert values(f.sized(Floats(2), out=Floats([5, 5]))) == [0, 0]
    assert values(f.sized(Floats(2), Floats(9, 1))) == [[0], [0]]
    assert values(f.sized(thnn.tensor(1, "float32"), Floats(9, 2))) == [[0, 0]]
    assert values(f.sized([1, 2])) == [[0, 0]]
    with pytest.raises(ValueError, match=r"sized: result has shape \[3\], expected \[2\]"):
        f.sized(Floats(2), out=np.ones(3, np.float32))


def test_scalar_check():
    assert values(f.one(Floats([4, 5]))) == values(f.one(Floats([4]), out=Floats())) == 4
    assert values(f.one(Floats([[4, 5]]))) == [4]


def test_code_around_the_call():
    tensor = Floats(1)
    assert (tensor.hooks(4), values(tensor)) == (8, [8])
    with pytest.raises(KeyError, match="negative"):
        tensor.hooks(-1)


def test_the_gil_is_released_around_large_calls_unless_the_block_keeps_it():
    small, large = Floats(1), Floats(1 << 16)
    assert [small.holds_gil(), large.holds_gil(), large.keeps_gil()] == [True, False, True]


def test_where_an_option_exists():
    assert (Floats().element_size(), Longs().element_size()) == (4, 8)
    assert (Longs().longs_only(), Floats().compiled_in()) == (None, None)


def test_introspection():
    assert str(inspect.signature(f.plus)) == "(self, other, *, scale=1, out=None)"
    assert str(inspect.signature(Floats().letter)) == "(upper=False)"
    assert str(inspect.signature(f.sized)) == "(*args, **kwargs)"
    for function in (f.plus, f.TensorMethods.plus):
        assert pickle.loads(pickle.dumps(function)) is function


def test_plain_functions_and_their_plugins():
    x = Floats([2])
    assert plain_blocks.FloatScale(100, x, None, 3) == 106
    assert embedding.FloatScale(100, x, x, factor=3) == 108
    with pytest.raises(TypeError, match="shift must be float32 tensor, not None"):
        embedding.FloatScale(100, x, None, 3)  # generated without NullableArguments


def test_the_declared_type_says_whether_bytes_are_a_mask():
    like = np.zeros(2, np.float32)
    assert f.new_mask(like, 1).dtype == f.new_mask(like[:0], 1).dtype == np.bool_
    assert f.new_bytes(like, 1).dtype == f.new_mask(like, 255).dtype == np.uint8


def test_as_real_casts_as_tensors_do():
    assert Longs([0]).huge() == 2**63 - 1
