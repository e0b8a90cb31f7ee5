"""Layers that a custom module holds."""

import copy
import pickle
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

import thnn
from thnn import nn

X = np.random.default_rng(0).normal(size=(6, 4)).astype("float32")


class Holder(nn.Identity):
    def __init__(self, **held):
        for name, value in held.items():
            setattr(self, name, value)


class Block(nn.Module):
    def __init__(self, width):
        self.width = width
        self.first = nn.Linear(4, width)
        self.middle = [nn.BatchNormalization(width), (nn.Dropout(),)]
        self._heads = {"out": nn.Sequential(nn.Linear(width, 2))}

    def chain(self):
        return [self.first, self.middle[0], self.middle[1][0], self._heads["out"]]

    def update_output(self, input):
        self._inputs = []
        for layer in self.chain():
            self._inputs.append(input)
            input = layer.update_output(input)
        return input

    def update_gradients(self, input, gradOutput, scale, propagate):
        for layer, given in zip(self.chain()[::-1], self._inputs[::-1], strict=True):
            gradOutput = layer.update_gradients(given, gradOutput, scale, True)
        return gradOutput


def paths(module):
    return [path for path, _ in module.named_modules()][1:]


@pytest.mark.parametrize("wrap", [lambda block: block, nn.Sequential])
def test_they_are_trained_converted_switched_and_saved_like_members(wrap):
    block = Block(3)
    results = []
    for net in nn.Sequential(*copy.deepcopy(block.chain())), wrap(block):
        net = pickle.loads(pickle.dumps(net)).double()
        thnn.default_generator.manual_seed(0)
        optimizer = nn.Adam(net, 0.1)
        for _ in range(3):
            net.zero_grad()
            net.backward(X, net(X))
            optimizer.step()
        trained = [net.evaluate()(X), *net.state_dict().values()]
        results.append([*trained, *net.reset().state_dict().values()])
        assert {array.dtype.name for array in results[-1]} == {"float64"}
    np.testing.assert_equal(*results)


def test_they_are_named_and_printed():
    assert repr(Block(3)).splitlines() == [
        "Block(",
        "  3",
        "  first: Linear(4, 3)",
        "  middle.0: BatchNormalization(3)",
        "  middle.1.0: Dropout()",
        "  _heads.out: Sequential(",
        "    0: Linear(3, 2)",
        "  )",
        ")",
    ]
    assert list(nn.Sequential(Block(3)).state_dict())[-1] == "0._heads.out.0.bias"
    with pytest.raises(ValueError, match=r"^layer 0\.first, Linear\(4, 3\): "):
        nn.Sequential(Block(3))(X.T)


def test_later_changes_are_seen():
    holder = Holder(layers=[], named={}, queue=deque([None]), words={"a": 1})
    net = nn.Sequential(holder)
    assert net.parameters() == ([], [])
    holder.layers.append(nn.PReLU())
    assert list(net.named_parameters()) == ["0.layers.0.weight"]
    holder.named["a"] = holder.layers.pop()
    holder.queue[0] = nn.Tanh()
    assert paths(net) == ["0", "0.named.a", "0.queue.0"]
    holder.named["b"] = holder.named.pop("a")
    assert list(net.named_parameters()) == ["0.named.b.weight"]
    holder.named["b"].weight = weight = thnn.FloatTensor(1)
    assert net.parameters()[0][0] is weight
    holder.named = None
    assert paths(net) == ["0", "0.queue.0"]
    del holder.queue
    assert paths(net) == ["0"]
    holder.extra = nn.Tanh()
    assert paths(net) == ["0", "0.extra"]


def test_a_layer_that_joins_plain_data_is_seen():
    holder = Holder(names=["a"], sizes={"n": 3}, pairs=([],), later=[])
    assert paths(holder) == []
    holder.later = later = [1]
    for add in later.append, holder.names.append, holder.pairs[0].append:
        count = len(paths(holder))
        add(nn.Tanh())
        assert len(paths(holder)) == count + 1
    holder.sizes["n"] = nn.Tanh()
    assert paths(holder) == ["names.1", "sizes.n", "pairs.0.0", "later.1"]


def test_layers_in_a_namespace_are_children():
    holder = Holder(parts=SimpleNamespace(drop=nn.Dropout()), later=SimpleNamespace(size=3))
    assert not holder.evaluate().parts.drop.is_training
    holder.later.gain = nn.PReLU()
    assert list(holder.named_parameters()) == ["later.gain.weight"]
    holder.parts.drop = holder.parts
    assert list(pickle.loads(pickle.dumps(holder)).state_dict()) == ["later.gain.weight"]


@pytest.mark.parametrize(
    ("place", "finds"),
    [
        (200, lambda holder, _: "PReLU" in repr(holder)),
        (50, lambda holder, _: holder.named_parameters()),
        (50, lambda holder, _: holder.state_dict()),
        (50, lambda holder, layer: holder.evaluate() and not layer.is_training),
        (50, lambda holder, layer: holder.double() and layer.weight.dtype == np.float64),
    ],
)
def test_a_layer_that_joins_a_long_list_is_seen(place, finds):
    holder, layer = Holder(items=[0] * 200), nn.PReLU()
    holder(X)
    holder.items.insert(place, layer)
    assert finds(holder, layer)


def test_the_tuples_of_a_long_list_are_not_opened_again():
    reads = []

    class Counting(tuple):
        def __iter__(self):
            reads.append(self)
            return super().__iter__()

    holder = Holder(items=[*(Counting([n]) for n in range(200)), 0])
    holder(X)
    reads.clear()
    holder.evaluate()(X)
    assert not holder.state_dict() and not reads


def test_plain_data_is_not_surveyed_at_each_call(monkeypatch):
    class Logging(Holder):
        def update_output(self, input):
            self.history.append((1, None))
            self.shapes = [input.shape]
            return input

    net = Logging(history=[], shapes=[])
    net(X)
    monkeypatch.setattr("thnn.nn._structure.Structure.__init__", None)
    np.testing.assert_array_equal(net(net(X)), X)


def test_a_layer_made_during_a_call_is_a_child():
    class Lazy(nn.Module):
        _layer = None

        def update_output(self, input):
            self._layer = self._layer or nn.Linear(input.shape[1], 2)
            return self._layer.update_output(input)

    lazy = Lazy()
    lazy(X)
    assert list(lazy.clear_state().state_dict()) == ["_layer.weight", "_layer.bias"]


def test_a_member_keeps_its_name_whoever_points_to_it():
    layer = nn.Linear(4, 4)
    net = nn.Sequential(Holder(ahead=layer), nn.Sequential(layer), Holder(behind=[layer]))
    assert list(net.state_dict()) == ["1.0.weight", "1.0.bias"]
    np.testing.assert_array_equal(net(X), layer(X))


class Residual(nn.Module):
    def __init__(self, inner):
        self.inner = inner

    def update_output(self, input):
        return input.add(self.inner.update_output(input))

    def update_gradients(self, input, gradOutput, scale, propagate):
        return gradOutput.add(self.inner.update_gradients(input, gradOutput, scale, True))


@pytest.mark.parametrize(
    "layer",
    [
        nn.Tanh(),
        nn.Dropout(0.1),
        nn.BatchNormalization(4),
        nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)),
    ],
)
def test_a_layer_that_remembers_its_forward_call_cannot_go_back_from_two_places(layer):
    net = nn.Sequential(Residual(layer), Residual(layer))
    with pytest.raises(RuntimeError, match="remembers only its last forward call"):
        net.backward(X, net(X))


def test_a_layer_that_remembers_nothing_serves_two_places():
    layer = nn.Linear(4, 4)
    apart = nn.Sequential(*(Residual(copy.deepcopy(layer)) for _ in range(2)))
    shared = nn.Sequential(Residual(layer), Residual(layer))
    np.testing.assert_array_equal(*(net.backward(X, net(X)) for net in (apart, shared)))


def test_declared_references_are_no_children():
    class Pointer(Holder):
        references = ("teacher",)

    assert paths(Pointer(teacher=nn.Linear(1, 1), own=nn.Tanh())) == ["own"]
    unpooling = nn.SpatialMaxUnpooling(nn.SpatialMaxPooling(2, 2))
    assert paths(unpooling) == []
    assert repr(unpooling) == "SpatialMaxUnpooling(SpatialMaxPooling(2, 2))"


@pytest.mark.parametrize(
    ("references", "children"),
    [
        ("teacher", ["each"]),
        (["teacher"], ["each"]),
        (None, ["teacher", "each"]),
        (property(lambda self: 3), ["teacher", "each"]),
        ([np.ones(2)], ["teacher", "each"]),
    ],
)
def test_references_may_be_one_name_or_an_attribute_for_another_purpose(references, children):
    def init(self, teacher, each):
        self.teacher, self.each = teacher, each

    kind = type("Pointer", (nn.Module,), {"references": references, "__init__": init})
    pointer = kind(nn.Tanh(), nn.Abs())
    assert paths(pointer) == children
    assert "each: Abs()" in repr(pointer)


def test_cycles_end():
    inner = Holder(layer=nn.PReLU(), loop=[])
    outer = Holder(inner=inner)
    net = inner.network = nn.Sequential()
    inner.parent, inner.me = outer, inner
    inner.loop.append(inner.loop)
    net.add(outer)
    twin = pickle.loads(pickle.dumps(net)).double().reset().evaluate(keep_buffers=False)
    assert list(twin.state_dict()) == ["0.inner.layer.weight"]
    assert paths(outer) == ["inner", "inner.layer"]
    assert "layer: PReLU()" in repr(twin)
    np.testing.assert_array_equal(twin(X), X)


def test_a_class_that_lists_its_own_children_keeps_its_names():
    class Listing(Holder):
        def named_modules(self, path=""):
            yield from super().named_modules(path)
            yield from self.inner.named_modules(f"{path}.renamed".lstrip("."))

    listing = Listing(inner=nn.PReLU(), frozen=nn.PReLU())
    assert list(listing.state_dict()) == list(listing.named_parameters()) == ["renamed.weight"]
    assert list(nn.Sequential(listing).state_dict()) == ["0.renamed.weight"]


@pytest.mark.parametrize(
    ("held", "error", "message"),
    [
        ({"bag": {nn.Tanh()}}, TypeError, "bag is a set"),
        ({"by": {1: nn.Tanh(), "1": nn.Tanh()}}, ValueError, "two layers would be named by.1"),
        ({"twice": nn.Sequential(*[nn.Tanh()] * 2)}, ValueError, "twice.0 and twice.1 are one"),
    ],
)
def test_mistakes(held, error, message):
    with pytest.raises(error, match=message):
        Holder(**held)(X)
