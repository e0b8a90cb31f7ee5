"""Arguments that binders are known to get silently wrong. tests/torch has those of torch."""

import ast
import inspect
from pathlib import Path

import numpy as np
import probe
import pytest

import thnn
from tests.python.support import Foreign, floats, relu, values

X = np.arange(-6, 6, dtype=np.float32).reshape(3, 4)
X.flags.writeable = False
RELU_X = np.maximum(X, 0)

LAYOUTS = {
    "sliced": lambda base: base.reshape(6, 8)[::2, 1::2],
    "transposed": lambda base: base[:12].reshape(4, 3).T,
    "reversed": lambda base: base[:12].reshape(3, 4)[::-1, ::-1],
    "fortran": lambda base: base[:12].reshape((3, 4), order="F"),
}
WRAPPERS = [lambda array: array, thnn.from_dlpack, Foreign]


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_strided_output_is_written_through(layout, wrap):
    base, expected = np.full(48, 99, np.float32), np.full(48, 99, np.float32)
    relu(X, wrap(LAYOUTS[layout](base)))
    LAYOUTS[layout](expected)[...] = RELU_X
    assert values(base) == values(expected)


@pytest.mark.parametrize("dtype", ["float64", "int32", "float16", ">f4", "complex64", "object"])
def test_an_output_of_another_type_is_refused(dtype):
    output = np.full((3, 4), 9, dtype)
    with pytest.raises(TypeError, match=f"output must be float32 tensor, not {dtype} numpy"):
        relu(X, output)
    assert (output == 9).all()


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_read_only_output_is_refused(wrap):
    output = np.full((3, 4), 9, np.float32)
    output.flags.writeable = False
    with pytest.raises(ValueError, match="output is read-only"):
        relu(X, wrap(output))
    assert (output == 9).all()


@pytest.mark.parametrize("strides", [(0, 4), (4, 0), (4, 4)])
def test_an_output_whose_elements_coincide_is_refused(strides):
    base = np.full(12, 9, np.float32)
    with pytest.raises(ValueError, match="output share memory"):
        relu(X, np.lib.stride_tricks.as_strided(base, (3, 4), strides))
    assert (base == 9).all()


@pytest.mark.parametrize("shift", [-3, -1, 1, 3])
def test_an_output_that_partly_overlaps_an_input_gets_the_right_values(shift):
    base = np.arange(-50, 50, dtype=np.float32)
    input, output = base[10:90], base[10 + shift : 90 + shift]
    expected = np.maximum(input, 0)
    relu(input, output)
    assert values(output) == values(expected)


def test_one_array_as_input_and_output():
    x = floats(-1, 2, 3)
    relu(x, x)
    assert values(x) == [0, 2, 3]
    probe.FloatReverse(x, x)
    assert values(x) == [3, 2, 0]


def unaligned(count):
    return np.zeros(4 * count + 1, np.uint8)[1:].view(np.float32)


def packed_field(count):
    return np.zeros(count, [("tag", "u1"), ("value", "f4")])["value"]


@pytest.mark.parametrize("make", [unaligned, packed_field])
def test_an_unaligned_input_gives_the_right_values(make):
    input, output = make(12), np.empty(12, np.float32)
    input[:] = X.ravel()
    relu(input, output)
    assert values(output) == values(RELU_X.ravel())
    assert values(thnn.tensor(input)) == values(X.ravel())


def test_an_unaligned_output_gets_the_right_values():
    output = unaligned(12)
    relu(X.ravel(), output)
    assert values(output) == values(RELU_X.ravel())


def test_a_field_of_a_packed_record_is_never_written():
    field = packed_field(12)
    with pytest.raises(ValueError, match="output cannot be written, because its strides"):
        relu(X.ravel(), field)
    with pytest.raises(ValueError, match="input cannot be written"):
        relu(field, thnn.FloatTensor(), inplace=True)
    with pytest.raises(ValueError, match="cannot be viewed"):
        thnn.from_dlpack(field)
    assert not field.any()


def test_read_only_and_broadcast_inputs_work():
    output = np.empty((3, 4), np.float32)
    relu(X, output)
    assert values(output) == values(RELU_X)
    relu(np.broadcast_to(floats(-1, 1, -2, 2), (3, 4)), output)
    assert values(output) == [[0, 1, 0, 2]] * 3


def test_a_read_only_input_is_refused_only_in_place():
    with pytest.raises(ValueError, match="input is read-only"):
        relu(X, thnn.FloatTensor(), inplace=True)


@pytest.mark.parametrize(
    ("function", "value"),
    [
        ("EchoInt", 2**32 + 3),
        ("EchoInt", 2**31),
        ("EchoInt", -(2**31) - 1),
        ("EchoInt", np.int64(2**32 + 3)),
        ("EchoLong", 2**63),
        ("EchoLong", np.uint64(2**63)),
        ("EchoByte", 256),
        ("EchoByte", -1),
        ("EchoUnsigned", -1),
        ("EchoUnsigned", 2**64),
        ("EchoReal", 1e39),
        pytest.param("EchoReal", 10**5000, id="huge"),
    ],
)
def test_a_number_that_does_not_fit_is_refused(function, value):
    with pytest.raises(OverflowError, match=f"Float{function}: value .*does not fit"):
        getattr(probe, "Float" + function)(value)


@pytest.mark.parametrize(
    ("function", "value"),
    [
        *(("EchoInt", v) for v in (np.float32(2.7), 2.0, True, np.True_, "2", None, np.array(2))),
        *(("EchoFlag", v) for v in (None, 0.5, 1, "yes")),
        *(("EchoReal", v) for v in (None, True, "1", 1j, np.complex64(1), np.timedelta64(1, "s"))),
    ],
)
def test_a_scalar_of_the_wrong_kind_is_refused(function, value):
    with pytest.raises(TypeError, match=f"Float{function}: value must be"):
        getattr(probe, "Float" + function)(value)


@pytest.mark.parametrize(
    ("function", "value", "expected"),
    [
        ("EchoInt", np.int64(-7), -7),
        *(("EchoInt", v, v) for v in (0, -1, 2**30 - 1, 2**30, 2**31 - 1, -(2**31))),
        ("EchoLong", 2**63 - 1, 2**63 - 1),
        ("EchoByte", np.uint8(255), 255),
        ("EchoUnsigned", np.uint64(2**64 - 1), 2**64 - 1),
        ("EchoReal", np.float32(2.5), 2.5),
        ("EchoReal", np.float16(-1), -1.0),
        ("EchoReal", np.int64(3), 3.0),
        ("EchoReal", 3, 3.0),
        ("EchoReal", float("-inf"), float("-inf")),
        ("EchoFlag", np.True_, True),
        ("EchoFlag", np.False_, False),
    ],
)
def test_numpy_scalars_and_extreme_values_work(function, value, expected):
    result = getattr(probe, "Float" + function)(value)
    assert (result, type(result)) == (expected, type(expected))


def test_a_parameter_named_like_a_keyword_gets_an_underscore():
    assert probe.FloatMix(in_=floats(1, 2), lambda_=2.0, def_=1) == 7
    assert list(inspect.signature(probe.FloatMix).parameters) == ["in_", "lambda_", "def_"]
    stub = ast.parse(Path(probe.__file__).with_name("probe.pyi").read_text(encoding="utf-8"))
    (mix,) = (node for node in stub.body if getattr(node, "name", "") == "FloatMix")
    assert [argument.arg for argument in mix.args.args] == ["in_", "lambda_", "def_"]


def test_one_wrong_dtype_among_many_arguments_is_named_first():
    f, index = thnn.FloatTensor, thnn.LongTensor
    with pytest.raises(TypeError) as raised:
        probe.FloatEverything(0, index(), f(), f(), np.ones(1), f(), f(), index(), f(), 1.0, None)
    first, given, expected = str(raised.value).splitlines()
    assert (
        first == "FloatEverything: bias must be float32 tensor or None, not float64 numpy.ndarray"
    )
    assert "thnn.FloatTensor, float64 numpy.ndarray, thnn.FloatTensor" in given
    assert "[float32 tensor bias or None]" in expected


def test_an_overflow_shows_the_call_too():
    with pytest.raises(OverflowError) as raised:
        probe.FloatMix(floats(1), 2.0, 2**70)
    first, given, expected = str(raised.value).splitlines()
    assert first.startswith(f"FloatMix: def_ is {2**70}, which does not fit in int")
    assert given == "  given:    (float32 numpy.ndarray, float, int)"
    assert expected.startswith("  expected: (float32 tensor in_, ")
