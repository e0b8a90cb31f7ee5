import ast
import enum
import inspect
import pickle
import resource
from pathlib import Path

import numpy as np
import par
import pytest

ops = par.ops
X = np.array([1, 3, 2], np.float32)
TEXT = 'a"\\*/\né??/ */ é'


def named(op, name):
    return next(p for p in op.parameters if p.name == name)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_defaults(dtype):
    x = X.astype(dtype)
    assert ops.affine(x).tolist() == [-15.75, -15.25, -15.5]
    assert ops.affine(x, 2, negate=False).tolist() == [18, 22, 20]
    assert str(inspect.signature(ops.affine)) == "(x, gain=-0.25, shift=16, negate=True, *, y=None)"
    with pytest.raises(TypeError, match="gain is missing"):
        par.Floataffine(X, X.copy())


def test_enums():
    assert issubclass(par.Mode, enum.IntEnum)
    assert {m.name: m.value for m in par.Mode} == {"Sum": 0, "Max": 4, "None_": -1}
    assert pickle.loads(pickle.dumps(par.Mode.Max)) is par.Mode.Max
    assert ops.fold(X).tolist() == [1, 3, 3]
    assert ops.fold(X, par.Mode.Sum).tolist() == ops.fold(X, 0).tolist() == [1, 4, 6]
    assert inspect.signature(ops.fold).parameters["mode"].default is par.Mode.Max
    assert named(ops.fold, "mode").enum is par.Mode
    assert ops.fold.result_shapes(X) == ((3,),)
    assert ops.fold.result_shapes(X, par.Mode.None_) == (ops.fold(X, -1).shape,) == ((1,),)
    members = r"Mode \(Sum = 0, Max = 4 or None = -1\)"
    with pytest.raises(ValueError, match=f"fold: mode is 2, expected {members}"):
        ops.fold(X, 2)
    with pytest.raises(TypeError, match=f"mode must be {members}, not str"):
        ops.fold(X, "Sum")


def test_strings():
    assert named(ops.bytes, "text").default == TEXT
    assert ops.bytes(X) == sum(TEXT.encode())
    assert ops.bytes(X, "é", "") == par.Floatbytes(X, "é", "") == 1000000 + 0xC3 + 0xA9
    assert ops.bytes(X, "", None) == 0
    for text, error, words in [
        (b"a", TypeError, "must be str, not bytes"),
        (None, TypeError, "must be str, not None"),
        ("a\0b", ValueError, "has a NUL character"),
        ("\ud800", ValueError, "has no UTF-8 form"),
    ]:
        with pytest.raises(error, match=f"bytes: text {words}"):
            ops.bytes(X, text)


def test_lists_of_integers():
    for places in [2, 0], (np.int32(2), 0), range(2, -1, -2):
        assert ops.pick(X, places).tolist() == [2, 1]
        assert ops.pick.result_shapes(X, places) == ((2,),)
    assert ops.pick(X, []).shape == (0,)
    assert ops.pick(X, [1] * 1000).sum() == 3000
    with pytest.raises(TypeError, match="places must be a sequence of int64, not float"):
        ops.pick(X, [0, 1.0])
    with pytest.raises(OverflowError, match="places"):
        ops.pick(X, [2**63])


def test_lists_of_tensors():
    rows = [X, X[::-1], *(X + i for i in range(100))]
    np.testing.assert_array_equal(ops.stack(rows), np.stack(rows))
    assert ops.stack.result_shapes(rows) == ((102, 3),)
    assert ops.stack((X.astype(np.float16),)).dtype == np.float16
    assert (named(ops.stack, "xs").type, named(ops.stack, "xs").dtype) == ("tensors", "float32")
    assert ops.count(X) == ops.count(X, [], []) == 3
    assert ops.count(X, [X[:1], np.ones((2, 2), np.float32)], [7]) == 9
    for call in ops.stack, ops.stack.result_shapes:
        with pytest.raises(ValueError, match=r"stack: xs\[1\] has shape \[2\]"):
            call([X, X[:2]])
        with pytest.raises(ValueError, match="stack: xs is empty"):
            call([])
        with pytest.raises(TypeError, match="stack: xs must be a list"):
            call(X)
    with pytest.raises(TypeError, match="xs must be a list of float32 tensors, not float64"):
        ops.stack([X, X.astype(np.float64)])


def test_a_result_may_overlap_the_tensors_of_a_list():
    y = np.array([[1, 2], [3, 4]], np.float32)
    assert ops.stack([y[1], y[0]], y=y).tolist() == [[3, 4], [1, 2]]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_indices_that_are_read_may_be_int32(dtype):
    y, copy = ops.gather(X, np.array([2, 9, 0], dtype)[::2])
    assert (y.tolist(), copy.tolist(), copy.dtype) == ([2, 1], [2, 0], np.int64)


def test_other_indices_are_refused():
    with pytest.raises(TypeError, match="indices must be int32 or int64 tensor, not int16"):
        ops.gather(X, np.zeros(1, np.int16))
    with pytest.raises(TypeError, match="copy must be int64 tensor, not int32"):
        ops.gather(X, np.zeros(1, np.int32), copy=np.zeros(1, np.int32))


def test_a_kernel_that_reads_the_callers_own_indices_never_sees_int32():
    assert ops.rank(X, np.zeros(1, np.int64)) == 1
    with pytest.raises(TypeError, match="rank: indices holds int32, expected int64"):
        ops.rank(X, np.zeros(1, np.int32))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_strided_result(dtype):
    y = np.zeros(4, dtype)
    ops.pick(X.astype(dtype), [1, 2], y=y[::-2])
    assert y.tolist() == [0, 2, 0, 3]


def test_strided_arrays_are_not_copied():
    x, y = np.arange(9, dtype=np.float32), np.ones(6, np.float32)
    assert ops.step(x[::-3], y[::2]) == -3
    assert y.tolist() == [9, 1, 6, 1, 3, 1]
    assert named(ops.step, "x").strided


def test_derived_integers():
    assert list(inspect.signature(ops.step).parameters) == ["x", "y"]
    x = np.zeros(128, np.float32)
    with pytest.raises(OverflowError, match="step: n would be 128, but can be at most 127"):
        ops.step(x, x.copy())


def test_plain_functions():
    assert str(inspect.signature(ops.twice)) == "(x, calls=None, factor=2.0, *, y=None)"
    calls = np.zeros(1, np.int32)
    count, y = ops.twice(X[::-1], calls)
    assert (count, y.tolist(), calls[0]) == (3, [2, 6, 4], 1)
    assert ops.twice.result_shapes(X) == ((), (3,))
    x = X.copy()
    assert ops.twice(x, factor=1, y=x)[1].tolist() == [2, 3, 1]
    assert ops.twice(X[:0])[0] == 0, "an empty array is not NULL"
    assert ops.abs(-3) == 3
    with pytest.raises(OverflowError, match="twice: n would be 256"):
        ops.twice(np.zeros(256, np.float32))
    with pytest.raises(TypeError, match="twice: x must be a float32 tensor, not float64"):
        ops.twice(np.zeros(1))
    with pytest.raises(ValueError, match=r"twice: y has shape \[2\], expected \[3\]"):
        ops.twice(X, y=np.zeros(2, np.float32))


def test_the_stub():
    stub = Path(par.__file__).with_name("par.pyi").read_text()
    ast.parse(stub)
    for piece in (
        "class Mode(_IntEnum):\n    Sum = 0\n    Max = 4\n    None_ = -1\n",
        "mode: Mode = Mode.Max",
        "gain: _t.Real = -0.25",
        f"text: _builtins.str = {TEXT!a}, other: _builtins.str | None = None",
        "places: _t.Integers",
        "xs: _t.Sequence[_Array], *, y: _Array | None = None) -> _Array",
    ):
        assert piece in stub


@pytest.mark.parametrize("count", [par.Floatcount, par._backend.count, ops.count])
def test_a_list_that_memory_cannot_hold_twice(count):
    more, limits = (1,) * 10**7, resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + (8 << 20), limits[1]))
    try:
        with pytest.raises(MemoryError):
            count(X, None, more)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
