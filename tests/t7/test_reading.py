"""Values, and files that are cut, corrupt or hostile."""

import random
import re
import struct
import tracemalloc

import numpy as np
import pytest

import thnn
from tests.t7.writer import (
    FORMATS,
    KINDS,
    Function,
    Key,
    Saved,
    Storage,
    View,
    Writer,
    graph,
    holding,
    serialized,
    sizes,
)
from thnn import t7

every_format = pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
TEN = Storage(np.arange(10.0))


@every_format
def test_plain_values(load, form):
    value = {"list": [1, 2.5, "two\nlines", "", True], 0: {}, 1.5: False, "holes": {1: 1, 3: "é"}}
    assert load(value, form) == value
    assert [type(x) for x in load([3.0, 1e300, -np.inf], form)] == [int, float, float]
    assert load({2: "b", 1: "a"}, form) == ["a", "b"]
    assert load(None, form) is None
    assert load([b"\xff\0"], form)[0].encode(errors="surrogateescape") == b"\xff\0"


@every_format
@pytest.mark.parametrize("cuda", [False, True])
@pytest.mark.parametrize("dtype", KINDS)
def test_every_element_type(load, form, cuda, dtype):
    values = (np.arange(24).reshape(2, 3, 4) * 2.5 - 10).astype(int).astype(dtype)
    wanted = [values, values.ravel(), values[:0, 0, 0]]
    got = load([values, Storage(wanted[1]), wanted[2]], form | {"cuda": cuda})
    for array, want in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(array, want, strict=True)


@every_format
def test_views_share_their_storage(load, form):
    whole, columns, repeated = load([TEN, View(TEN, [3, 2], [1, 4], 2), View(TEN, [3], [0])], form)
    whole += 1
    assert (columns.tolist(), repeated.tolist()) == ([[2, 6], [3, 7], [4, 8]], [1, 1, 1])


@every_format
def test_shared_and_cyclic_references(load, form):
    ring, key, saved = [1], Key({1: "a"}), Saved("my.Class", version=0)
    ring.append(ring)
    saved.fields["me"] = saved
    got = load({"a": ring, "b": ring, key: key, "saved": saved}, form, raw=True)
    assert got["a"] is got["b"] is got["a"][1]
    (key,) = (key for key in got if isinstance(key, t7.Table))
    assert got[key] is key
    saved = got["saved"]
    assert (saved.class_name, saved.version, saved.fields["me"]) == ("my.Class", 0, saved)


def test_a_tensor_as_a_key(load):
    writer = Writer()
    writer.is_new(3, writer)
    writer.put("i", 1)
    writer.value(np.ones(2))
    writer.value(7)
    ((key, value),) = load(bytes(writer.data)).items()
    assert (type(key), key.tolist(), value) == (thnn.DoubleTensor, [1, 1], 7)


@every_format
@pytest.mark.parametrize(("name", "want"), [("tds.Vec", ["a", 1, "b", 2]), ("tds.Hash", None)])
def test_tds_containers(load, form, name, want):
    writer = Writer(**form)
    writer.is_new(4, writer)
    writer.class_name(name)
    writer.longs(4 if want else 2)
    for item in "a", 1, "b", 2:
        writer.value(item)
    assert load(bytes(writer.data)) == (want or {"a": 1, "b": 2})


@every_format
@pytest.mark.parametrize("kind", [6, 7, 8])
def test_functions_are_data(load, form, kind):
    function = load({"f": Function(b"os.exit(1)\n", [5], kind)}, form)["f"]
    assert (function.bytecode, function.upvalues) == (b"os.exit(1)\n", [5])
    assert not callable(function)


def test_text_from_windows(load):
    value = {"name": "two\nlines", "x": np.array([np.inf, -np.inf, np.nan, 0.1])}
    data = serialized(value, text=True).replace(b"inf", b"1.#INF").replace(b"nan", b"-1.#IND")
    data = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
    np.testing.assert_equal(dict(load(data)), value)
    with pytest.raises(t7.FormatError, match=f"offset {data.index(b'0.1')}: .* found b'0,1'"):
        load(data.replace(b"0.1", b"0,1"))


RING = [1]


@pytest.mark.parametrize("last", [True, "text", {}, RING, 0.1 + 0.2, 100 / 3, np.inf])
def test_text_needs_no_last_line_break(load, last):
    data = serialized({"first": RING, "last": last}, text=True)
    assert load(data[:-1]) == load(data)


@pytest.mark.parametrize("last", [60, 0.25, 1.0000000000000002, sizes(2, 3)])
def test_unless_digits_could_be_lost(load, last):
    with pytest.raises(t7.FormatError, match="add a line break"):
        load(serialized([last], text=True)[:-1])


def network():
    rng = np.random.default_rng(0)
    shape = {"nInputPlane": 2, "nOutputPlane": 2, "kW": 1, "kH": 1}
    grouped = Saved("cudnn.SpatialConvolution", **shape, groups=2, weight=rng.random((2, 1, 1, 1)))
    norm = Saved("SpatialBatchNormalization", running_mean=np.zeros(2), running_std=np.ones(2))
    pooling, relu = Saved("SpatialMaxPooling", kW=2, kH=2), Saved("ReLU", inplace=True)
    return holding(
        "Sequential",
        graph(1, [(grouped, 0), (relu, 0), (Saved("JoinTable", dimension=2), 1, 2)], [3]),
        holding("DepthConcat", norm, relu, dimension=2),
        pooling,
        Saved("SpatialMaxUnpooling", pooling=pooling),
        Saved("View", size=sizes(-1, 5), hook=Function(b"code", [1])),
        Saved("Linear", weight=View(TEN, [2, 5], [5, 1]), bias=View(TEN, [2], [1])),
    )


@every_format
def test_every_cut_is_an_error_with_an_offset(load, form):
    data = serialized({"net": network().fields["modules"][-2:], "last": np.ones(2) / 3}, **form)
    for length in range(len(data)):
        with pytest.raises(t7.FormatError, match=r"file\.t7: offset \d+: ") as caught:
            load(data[:length])
        assert int(re.search(r"offset (\d+)", str(caught.value))[1]) <= length


def mutated(data, rng):
    data = bytearray(data)
    words = [0, 1, 2, 3, 4, 8, -1, 65, 2**31 - 1]
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, word = rng.randrange(len(data)), rng.choice(words)
        packed = [struct.pack(code, word) for code in ("<i", "<q", "<d")]
        piece = rng.choice([*packed, rng.randbytes(1), b"%d" % word, data[at // 2 :][:12]])
        data[at : at + rng.choice([len(piece)] * 8 + [0, 1])] = piece
    return bytes(data)


@every_format
def test_mutated_files_load_or_are_refused(load, form):
    data, rng, refused = serialized(network(), **form), random.Random(0), 0
    for _ in range(400):
        try:
            load(mutated(data, rng))
        except t7.FormatError:
            refused += 1
    assert 0 < refused < 400


def nested(count):
    return b"".join(struct.pack("<4id", 3, i, 1, 1, 1) for i in range(count)) + bytes(4)


def doubling(count):
    module = Saved("Tanh")
    for _ in range(count):
        module = holding("Sequential", module, module)
    return module


def holding_itself():
    module = holding("Sequential")
    module.fields["modules"].append(module)
    return module


def convolution(planes, weight):
    return Saved(
        "SpatialConvolution", nInputPlane=planes, nOutputPlane=2, kW=1, kH=1, weight=weight
    )


STORAGE_HEAD = serialized(TEN)[:-88]
HOSTILE = {
    "no Torch7 file, since it starts with b'PK": b"PK\3\4",
    "offset 8: the file ends early": struct.pack("<3i", 3, 1, 2**31 - 1),
    "a string's length is -1": struct.pack("<2i", 2, -1),
    f"offset {len(STORAGE_HEAD)}: the file ends": STORAGE_HEAD + struct.pack("<q", 2**40 + 2**30),
    "offset 12: 9 is not a type": struct.pack("<4i", 3, 1, 1, 9),
    "offset 12: 4 bytes follow": serialized(1) + b"more",
    "key is True, which is invalid or repeated": struct.pack("<4id4i", 3, 1, 2, 1, 1, 0, 5, 1, 0),
    "its storage has 10 elements": View(TEN, [2, 5], [6, 1]),
    r"offset 11, but its storage": View(TEN, [1], [1], 11),
    r"strides \[-1\]": View(TEN, [2], [-1], 5),
    "has 33 dimensions": View(TEN, [1] * 33, [1] * 33),
    r"would take \d{20} bytes, but max_bytes": View(TEN, [2**31 - 1] * 2, [0, 0]),
    "would take": convolution(400_000, View(TEN, [2, 400_000], [0, 0])),
    r"weight has shape \[2, 2\], expected \[2, 1099511627776,": convolution(2**40, np.eye(2)),
    "nInputPlane is 'two', but must be of type int": convolution("two", np.eye(2)),
    "weight holds int64": convolution(2, np.eye(2, dtype=int)),
    r"offset \d+: nn.Sequential: this would take": doubling(60),
    "or hold themselves": holding_itself(),
    "expected a module, but found 3": holding("Sequential", 3),
    "dimension is 0, but must count from 1": Saved("Sum", dimension=0),
}


@pytest.mark.parametrize("message", HOSTILE)
def test_hostile_files_stay_under_the_cap(load, message):
    load(network())  # which imports all that loading needs
    tracemalloc.start()
    try:
        with pytest.raises(t7.FormatError, match=message):
            load(HOSTILE[message], max_bytes=1 << 23)
        assert tracemalloc.get_traced_memory()[1] < 1 << 23
    finally:
        tracemalloc.stop()


def test_deep_tables_need_no_recursion(load):
    value, depth = load(nested(20_000)), 0
    while value is not None:
        value, depth = value[0], depth + 1
    assert depth == 20_000
    with pytest.raises(t7.FormatError, match="nested more than 100000 deep"):
        load(nested(100_001))


def test_exponentially_shared_tables_stay_shared(load, path):
    value = [np.ones(1)]
    for _ in range(200):
        value = [value, value]
    value = load(value)
    assert value[0] is value[1]
    assert list(t7.load_arrays(path)) == [".".join("0" * 201)]


def test_the_cap_counts_the_file(load):
    with pytest.raises(t7.FormatError, match="max_bytes is 1000"):
        load(np.ones(1000), max_bytes=1000)
