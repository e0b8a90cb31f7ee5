"""One column of a kernel: binding of arguments, resizing, errors and introspection."""

import inspect
import pickle
import pydoc

import numpy as np
import probe
import pytest

import thnn
from tests.python.support import Foreign, OldForeign, floats, relu, values

THRESHOLD = thnn._THNN.FloatThreshold_updateOutput


@pytest.mark.parametrize("wrap", [np.array, thnn.tensor, thnn.from_dlpack, Foreign, OldForeign])
def test_every_kind_of_input(wrap):
    output = np.empty(3, np.float32)
    relu(wrap(floats(-1, 0, 2)), output)
    assert values(output) == [0, 0, 2]


@pytest.mark.parametrize("padding", [0, 1, 4])
@pytest.mark.parametrize("threshold", [2.0, 2, np.float32(2)])
def test_numpy_arrays_with_any_step_beside_any_number(padding, threshold):
    rows = np.zeros((2, 3), [("value", np.float32), ("padding", np.uint8, padding)])
    rows["value"][0] = 1, 3, 5
    output = np.empty(3, np.float32)
    THRESHOLD(0, rows["value"][0, ::-1], output, threshold, 7.0, False)
    assert values(output) == [5, 3, 7]


def test_keywords_in_any_order():
    output = np.empty(2, np.float32)
    computed_name = "".join(["thresh", "old"])  # equal to the parameter's name, but not interned
    THRESHOLD(0, floats(1, 3), inplace=False, val=7, output=output, **{computed_name: 2})
    assert values(output) == [7, 3]


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "input is missing"),
        ((1, 2, 3), {}, "takes 2 positional arguments, not 3"),
        ((), {"input": 1}, "output is missing"),
        ((1,), {"input": 1}, "input is given twice"),
        ((1,), {"outptu": 1}, "has no parameter named outptu"),
    ],
)
def test_a_wrong_argument_list_is_explained(args, kwargs, message):
    with pytest.raises(TypeError, match=f"FloatReverse: {message}") as raised:
        probe.FloatReverse(*args, **kwargs)
    assert str(raised.value).endswith("expected: (input, output)")


@pytest.mark.parametrize("given", [None, [1.0], 1.0, "x", thnn.DoubleTensor(), thnn.FloatTensor])
def test_what_is_no_float_tensor_is_refused(given):
    with pytest.raises(TypeError, match="input must be float32 tensor, not"):
        relu(given, thnn.FloatTensor())


@pytest.mark.parametrize("state", [None, True, 0.0, floats(1)])
def test_the_state_is_an_int(state):
    with pytest.raises(TypeError, match="state must be int"):
        THRESHOLD(state, floats(1), floats(1), 0, 0, False)


def test_too_many_dimensions():
    with pytest.raises(ValueError, match="input has more than 16 dimensions"):
        relu(np.zeros((1,) * 17, np.float32), thnn.FloatTensor())


def test_an_array_that_cannot_say_it_is_writable_is_only_read():
    with pytest.raises(ValueError, match="output is read-only"):
        relu(floats(1), OldForeign(floats(0)))


def test_a_failing_export_names_the_argument():
    with pytest.raises(TypeError, match="input refused a DLPack export"):
        relu(Foreign(np.zeros(1, ">f4")), thnn.FloatTensor())


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (5,), (2, 3)])
def test_an_owning_output_is_resized(shape):
    output = thnn.FloatTensor(4)
    relu(np.ones(shape, np.float32), output)
    assert output.shape == shape
    assert (np.asarray(output) == 1).all()


@pytest.mark.parametrize("wrap", [lambda array: array, thnn.from_dlpack, Foreign])
@pytest.mark.parametrize("size", [0, 2, 4])
def test_a_borrowed_output_is_never_resized(wrap, size):
    with pytest.raises(ValueError, match=rf"output has shape \[{size}\], expected \[3\]"):
        relu(floats(1, 2, 3), wrap(np.zeros(size, np.float32)))


def test_in_place_an_owning_output_aliases_the_input_until_it_is_next_written():
    x, output = floats(-1, 2), thnn.FloatTensor()
    relu(x, output, inplace=True)
    assert values(x) == [0, 2]
    assert np.shares_memory(x, np.asarray(output))
    relu(floats(5, 6), output)
    assert (values(x), values(output)) == ([0, 2], [5, 6])


def test_in_place_a_borrowed_output_gets_a_copy():
    x, output = floats(-1, 2), floats(9, 9)
    relu(x, output, inplace=True)
    assert values(x) == values(output) == [0, 2]


@pytest.mark.parametrize(
    ("kind", "exception"),
    list(
        enumerate(
            [TypeError, ValueError, IndexError, OverflowError, MemoryError, RuntimeError], start=1
        )
    ),
)
def test_each_kind_of_error_has_its_exception_and_is_then_forgotten(kind, exception):
    with pytest.raises(exception, match=r"^Fail: as asked$"):
        probe.FloatFail(floats(1), thnn.FloatTensor(), kind)
    assert probe.FloatEchoInt(1) == 1


def test_an_impossible_allocation_is_a_memory_error_and_leaves_the_tensor_alone():
    output = thnn.tensor(floats(1, 2))
    with pytest.raises(MemoryError):
        probe.FloatOnes(output, 2**59)
    assert values(output) == [1, 2]


def test_generators():
    generator = thnn.Generator(2**64 - 1)
    assert probe.FloatSeedOf(generator) == 2**64 - 1
    assert probe.FloatSeedOf(generator.manual_seed(5)) == 5
    assert probe.FloatSeedOf(None) == thnn.default_generator.get_state()[0]
    generator.set_state((3, 4))
    assert pickle.loads(pickle.dumps(generator)).get_state() == (3, 4)
    assert thnn.Generator().get_state() != thnn.Generator().get_state()
    with pytest.raises(TypeError, match="generator must be Generator"):
        probe.FloatSeedOf(np.random.default_rng())
    with pytest.raises(OverflowError, match="seed is -1"):
        thnn.Generator(-1)


def test_signature_name_and_documentation():
    assert str(inspect.signature(THRESHOLD)) == "(state, input, output, threshold, val, inplace)"
    assert (THRESHOLD.__module__, THRESHOLD.__name__) == (
        "thnn._THNN",
        "FloatThreshold_updateOutput",
    )
    assert "output (output): the elements of input, last first" in probe.FloatReverse.__doc__
    assert "FloatReverse(input, output)" in pydoc.plaintext.document(probe.FloatReverse)
    text = 'Quotes "like this", a back\\slash, */, ]], {{ braces }} and an accent: é.'
    assert probe.FloatMix.__doc__ == text


def test_parameters_show_the_marks():
    parameters = {p.name: p for p in probe.DoubleEverything.parameters}
    assert [p.role for p in parameters.values()][:4] == ["state", "read", "read", "out"]
    assert (parameters["input"].dtype, parameters["input"].generic) == ("float64", True)
    assert (parameters["counts"].dtype, parameters["counts"].generic) == ("int64", False)
    assert parameters["counts"].saved
    assert (parameters["ones"].role, parameters["ones"].optional) == ("buffer", True)
    assert parameters["scale"].type == "float64"
    assert THRESHOLD.parameters[1].modified_if == "inplace"


@pytest.mark.parametrize("function", [THRESHOLD, thnn.ops.Threshold_updateOutput, probe.ops.Mix])
def test_functions_pickle_by_name(function):
    assert pickle.loads(pickle.dumps(function)) is function


def test_thread_count():
    before = thnn.get_num_threads()
    try:
        thnn.set_num_threads(np.int64(3))
        assert thnn.get_num_threads() == 3
        with pytest.raises(ValueError):
            thnn.set_num_threads(0)
        with pytest.raises(TypeError, match="count must be int32"):
            thnn.set_num_threads(2.5)
    finally:
        thnn.set_num_threads(before)


def test_vector_targets():
    before = thnn.get_vector_target()
    assert before in thnn.vector_targets()
    try:
        for name in thnn.vector_targets():
            thnn.set_vector_target(name)
            assert thnn.get_vector_target() == name
        with pytest.raises(ValueError, match="abacus"):
            thnn.set_vector_target("abacus")
    finally:
        thnn.set_vector_target(before)
