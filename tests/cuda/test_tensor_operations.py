"""Every tensor operation against the CPU, in each real type, at sizes that span many blocks."""

from functools import cached_property

import numpy as np
import pytest

import thnn
from tests.cuda.reals import assert_agree, each_real

pytestmark = pytest.mark.usefixtures("device")
ROWS, COLUMNS = 35, 1031


class Operands:
    """Multiples of 1/64: they are exact in every type, and their sums are in float."""

    def __init__(self, dtype, device, transposed):
        self.place = {"dtype": dtype, "device": device}
        self.transposed, self.rng = transposed, np.random.default_rng(0)
        self.random = {"generator": thnn.Generator(0)}

    def of(self, values, dtype=None):
        def put(array):
            tensor = thnn.tensor(array, dtype or self.place["dtype"])
            return tensor if self.place["device"] == "cpu" else tensor.cuda()

        return put(values.T).T if self.transposed else put(values)

    def draw(self, low, high):
        return self.rng.integers(low, high, (ROWS, COLUMNS))

    a = cached_property(lambda self: self.of(self.draw(-63, 64) / 64))
    positive = cached_property(lambda self: self.of(self.draw(8, 128) / 64))
    signs = cached_property(lambda self: self.of(2.0 * self.draw(0, 2) - 1))
    mask = cached_property(lambda self: self.of(self.draw(0, 2), "uint8"))
    bits = cached_property(lambda self: self.of(self.draw(-999, 999), "int32"))
    rows = cached_property(lambda self: self.of(self.draw(0, ROWS), "int64"))


def along_each_axis(function, t):
    return function(t, 0), function(t, 1), function(t.reshape(-1), 0)


def reduced(function, t):
    return function(t), along_each_axis(function, t)


# The names that share a form of call. `f` is the method, or else the function, with that name.
CALLS = {
    "abs neg sign exp expm1 log1p sigmoid tanh sin cos tan asin acos atan erf floor ceil round "
    "trunc clone contiguous zero_ zeros_like ones_like nonzero t squeeze flatten diagonal numel "
    "dim is_contiguous byte char short int long half bfloat16 float double": lambda f, t: f(t.a),
    "sqrt rsqrt reciprocal log": lambda f, t: f(t.positive),
    "add sub mul div floor_divide remainder fmod maximum minimum lt le gt ge eq ne": lambda f, t: (
        [f(t.a.clone(), other) for other in (t.positive, t.positive[0], t.positive[:, :1], 0.75)]
    ),
    "atan2 copy_ equal": lambda f, t: (f(t.a.clone(), t.positive), f(t.a.clone(), t.a)),
    "pow": lambda f, t: (f(t.positive.clone(), t.a), f(t.a, 3)),
    "bitwise_and bitwise_or bitwise_xor": lambda f, t: f(t.bits.clone(), t.bits.flip(1)),
    "clamp": lambda f, t: f(t.a, -0.25, 0.5),
    "addcmul addcdiv": lambda f, t: f(t.a, t.signs, t.positive, value=0.5),
    "lerp": lambda f, t: f(t.a, t.positive, 0.25),
    "fill_": lambda f, t: f(t.a, 3),
    "item": lambda f, t: f(t.a[3, 4]),
    "sum mean var std max min argmax argmin": lambda f, t: reduced(f, t.a),
    "norm": lambda f, t: (f(t.a), f(t.a, 1, 0), f(t.a, 2, 1)),
    "prod": lambda f, t: reduced(f, t.signs),
    "any all": lambda f, t: (reduced(f, t.a.gt(0.98)), reduced(f, t.a.lt(0.98))),
    "cumsum": lambda f, t: along_each_axis(f, t.a),
    "cumprod": lambda f, t: along_each_axis(f, t.signs),
    "sort": lambda f, t: (f(t.a[:, :99], 0), f(t.a[:3], 1, True)),
    "topk": lambda f, t: (f(t.a[:, :99], 5, 0), f(t.a[:3], 70, 1, False)),
    "where": lambda f, t: f(t.a, t.mask, t.positive),
    "masked_select": lambda f, t: f(t.a, t.mask),
    "masked_fill": lambda f, t: f(t.a, t.mask, 3),
    "index_select": lambda f, t: (f(t.a, 0, t.rows[:, 0]), f(t.a, 1, t.rows[0])),
    "index_copy_ index_add_": lambda f, t: f(t.a, 0, t.rows[:, 0], t.positive),
    "index_fill_": lambda f, t: f(t.a, 1, t.rows[:9, 0], 3),
    "gather": lambda f, t: f(t.a, 0, t.rows),
    "scatter_ scatter_add_": lambda f, t: f(t.a, 0, t.rows, t.positive),
    "_point_select": lambda f, t: t.a[t.rows[0], t.rows[1]],
    "_point_copy_": lambda f, t: t.a.__setitem__((t.rows[0], t.rows[1]), t.positive[0]) or t.a,
    "_point_fill_": lambda f, t: t.a.__setitem__((t.rows[0], t.rows[1]), 3) or t.a,
    "to_dense": lambda f, t: thnn.SparseTensor(t.rows[:1, :ROWS], t.a, t.a.shape).to_dense(),
    "cat stack": lambda f, t: (f([t.a, t.positive], 0), f([t.a, t.positive], 1)),
    "mm matmul": lambda f, t: f(t.a, t.signs[:9].T),
    "mv": lambda f, t: f(t.a, t.signs[0]),
    "dot ger": lambda f, t: f(t.a[:, 0], t.signs[:, 1]),
    "bmm": lambda f, t: f(t.a.reshape(5, 7, -1), t.signs.reshape(5, -1, 7)),
    "addmm": lambda f, t: f(t.positive[:, :9], t.a, t.signs[:9].T, beta=2, alpha=0.5),
    "addmv": lambda f, t: f(t.positive[:, 0], t.a, t.signs[0], beta=2, alpha=0.5),
    "addr": lambda f, t: f(t.positive, t.a[:, 0], t.signs[0], beta=2, alpha=0.5),
    "baddbmm": lambda f, t: f(
        t.positive[:, :7].reshape(5, 7, 7), t.a.reshape(5, 7, -1), t.signs.reshape(5, -1, 7)
    ),
    "zeros ones eye": lambda f, t: f(191, **t.place),
    "full": lambda f, t: f([ROWS, COLUMNS], 3, **t.place),
    "arange": lambda f, t: f(250, **t.place),
    "linspace": lambda f, t: f(-1, 1, 129, **t.place),
    "rand randn": lambda f, t: f(ROWS, COLUMNS, **t.random, **t.place),
    "randperm": lambda f, t: f(COLUMNS, **t.random, **t.place | {"dtype": "int64"}),
    "uniform_ normal_ random_": lambda f, t: f(t.a, 1, 9, **t.random),
    "bernoulli": lambda f, t: f(t.a.abs(), **t.random),
    "bernoulli_": lambda f, t: f(t.a, 0.25, **t.random),
    "size stride unsqueeze flip": lambda f, t: f(t.a, 1),
    "transpose permute select": lambda f, t: f(t.a, 1, 0),
    "narrow unfold": lambda f, t: f(t.a, 1, 5, 99),
    "view reshape resize_": lambda f, t: f(t.a.contiguous().clone(), COLUMNS, ROWS),
    "expand": lambda f, t: f(t.a[0], 3, COLUMNS),
}
FORMS = {name: call for names, call in CALLS.items() for name in names.split()}
# An in-place form takes the same arguments.
FORMS = {f"{n}_": call for n, call in FORMS.items() if hasattr(thnn.Tensor, f"{n}_")} | FORMS


def leaves(result):
    if isinstance(result, list | tuple):
        return [leaf for item in result for leaf in leaves(item)]
    return [result]


def test_no_operation_is_left_out():
    module = thnn.cuda._extension("_tensor_cuda")
    members = vars(module) | vars(module.TensorMethods)
    kinds = thnn._runtime.Function, thnn._runtime.Method
    assert {name for name, member in members.items() if isinstance(member, kinds)} == set(FORMS)


@each_real
@pytest.mark.parametrize("name", FORMS)
def test_an_operation_agrees_with_the_cpu(name, dtype):
    function = getattr(thnn.Tensor, name, None) or getattr(thnn, name)
    if (name, dtype) == ("to_dense", "float16"):  # the one type with no sparse operations
        with pytest.raises(TypeError, match="sparse must be"):
            FORMS[name](function, Operands(dtype, "cuda:0", False))
        return
    for transposed in False, True:
        found, wanted = (
            leaves(FORMS[name](function, Operands(dtype, device, transposed)))
            for device in ("cuda:0", "cpu")
        )
        for got, want in zip(found, wanted, strict=True):
            if isinstance(want, thnn.Tensor):
                assert got.device == "cuda:0"
                got = got.cpu()
            assert_agree(got, want, dtype)
