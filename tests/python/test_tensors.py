"""Making tensors, and exchanging them with other libraries."""

import numpy as np
import pytest

import thnn
from tests.python.support import Foreign, OldForeign, floats, values

CLASSES = {
    "uint8": thnn.ByteTensor,
    "int8": thnn.CharTensor,
    "int16": thnn.ShortTensor,
    "int32": thnn.IntTensor,
    "int64": thnn.LongTensor,
    "float16": thnn.HalfTensor,
    "float32": thnn.FloatTensor,
    "float64": thnn.DoubleTensor,
}


@pytest.mark.parametrize("dtype", CLASSES)
def test_every_element_type_makes_the_round_trip(dtype):
    array = np.arange(6, dtype=dtype).reshape(2, 3).T
    for tensor in (thnn.tensor(array), thnn.from_dlpack(array), thnn.from_dlpack(Foreign(array))):
        assert (type(tensor), tensor.dtype, tensor.shape) == (CLASSES[dtype], dtype, (3, 2))
        for back in (np.asarray(tensor), np.from_dlpack(tensor), tensor.numpy()):
            assert (back.dtype, values(back)) == (dtype, values(array))


def test_constructors():
    empty = thnn.FloatTensor()
    assert (empty.shape, empty.ndim, empty.resizable, empty.device) == ((0,), 1, True, "cpu")
    assert values(thnn.IntTensor(2, np.int64(1))) == [[0], [0]]
    assert values(thnn.LongTensor([[1, 2**62 + 1]])) == [[1, 2**62 + 1]]
    assert values(thnn.DoubleTensor(thnn.IntTensor([3]))) == [3.0]
    assert (type(empty.new(2)), empty.new(2).shape) == (thnn.FloatTensor, (2,))


@pytest.mark.parametrize(
    ("make", "exception"),
    [
        (lambda: thnn.Tensor(), TypeError),
        (lambda: thnn.FloatTensor(2.5), TypeError),
        (lambda: thnn.FloatTensor(size=2), TypeError),
        (lambda: thnn.FloatTensor(-1), ValueError),
        (lambda: thnn.FloatTensor(*[1] * 17), ValueError),
        (lambda: thnn.FloatTensor(2**40, 2**40), OverflowError),
        (lambda: thnn.FloatTensor([[1], [1, 2]]), ValueError),
        (lambda: thnn.ByteTensor([256]), OverflowError),
        (lambda: thnn.tensor([1j]), TypeError),
        (lambda: thnn.tensor("text"), TypeError),
        (lambda: thnn.tensor([1], "uint32"), TypeError),
        (lambda: thnn.from_dlpack([1.0]), TypeError),
    ],
)
def test_bad_data_is_refused(make, exception):
    with pytest.raises(exception):
        make()


def test_a_subclass_keeps_its_element_type():
    class Weight(thnn.FloatTensor):
        pass

    weight = Weight([-1, 2])
    weight.note = "kept"
    assert type(weight) is Weight
    assert values(thnn.ops.Threshold_updateOutput(weight, 0, 0)) == [0, 2]


def test_tensor_copies_and_from_dlpack_views():
    array = floats(1, 2)
    copy, view = thnn.tensor(array), thnn.from_dlpack(array)
    array[0] = 9
    assert (values(copy), values(view)) == ([1, 2], [9, 2])
    assert (copy.resizable, view.resizable) == (True, False)
    np.asarray(copy)[1] = np.from_dlpack(view)[1] = 5
    assert (values(copy), values(array)) == ([1, 5], [9, 5])


def test_tensor_converts():
    assert type(thnn.tensor([1.5])) is thnn.DoubleTensor
    assert type(thnn.tensor([1.5], np.float32)) is thnn.FloatTensor
    assert values(thnn.tensor(np.array([1, 2], ">f4"))) == [1, 2]
    assert values(thnn.tensor([True, False])) == [1, 0]
    assert thnn.tensor(3).shape == ()


def test_numpy_array_copies_and_casts_on_request():
    tensor = thnn.FloatTensor([1, 2])
    np.array(tensor)[0] = 9
    assert values(tensor) == [1, 2]
    assert np.asarray(tensor, np.float64).dtype == np.float64
    with pytest.raises(ValueError):
        np.asarray(tensor, np.float64, copy=False)


def test_read_only_memory_stays_read_only():
    array = floats(1, 2)
    array.flags.writeable = False
    view = thnn.from_dlpack(array)
    assert view.read_only
    assert not np.asarray(view).flags.writeable
    assert not np.from_dlpack(view).flags.writeable
    assert not np.shares_memory(np.from_dlpack(OldForeign(view)), array)


def test_a_reversed_view_is_imported_in_place_and_exported_as_a_copy():
    array = floats(1, 2, 3)
    view = thnn.from_dlpack(Foreign(array[::-1]))
    assert values(view) == [3, 2, 1]
    assert np.shares_memory(np.asarray(view), array)
    exported = np.from_dlpack(view)
    assert (values(exported), exported.strides) == ([3, 2, 1], (4,))
    with pytest.raises(BufferError, match="negative strides"):
        view.__dlpack__(copy=False)


def test_export_options():
    tensor = thnn.FloatTensor([1, 2])
    assert tensor.__dlpack_device__() == (1, 0)
    assert not np.shares_memory(np.from_dlpack(tensor, copy=True), np.asarray(tensor))
    assert np.shares_memory(np.from_dlpack(tensor, device="cpu"), np.asarray(tensor))
    with pytest.raises(ValueError, match="stream"):
        tensor.__dlpack__(stream=1)
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(7, 0))


def test_a_capsule_is_consumed_once():
    capsule = floats(1, 2).__dlpack__()
    assert values(thnn.from_dlpack(capsule)) == [1, 2]
    with pytest.raises(TypeError, match="unused DLPack capsule"):
        thnn.from_dlpack(capsule)


@pytest.mark.parametrize("row", thnn._runtime.element_types, ids=lambda row: row[0])
def test_each_row_of_the_type_table_has_its_classes(row):
    name, kind = row[0], f"{row[1]}Tensor"
    assert kind in thnn.__all__
    assert kind in thnn.cuda.__all__
    tensor = thnn.tensor([1, 1], name)
    assert type(tensor) is getattr(thnn, kind)
    assert tensor.dtype == np.asarray(tensor).dtype == name
    assert type(thnn.from_dlpack(tensor)) is type(thnn.tensor(np.asarray(tensor))) is type(tensor)
