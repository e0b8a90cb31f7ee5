import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thnn
from tests.layers.checks import threads
from tests.layers.vectors import every_target, vector_target  # noqa: F401
from thnn import nn


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def convolution(inputs, outputs, size=3, stride=1):
    return nn.SpatialConvolution(inputs, outputs, size, size, stride, stride, size // 2)


def depthwise(planes, stride=1):
    return nn.SpatialDepthWiseConvolution(planes, 1, 3, 3, stride, stride, 1)


def norm(planes, kind=nn.SpatialBatchNormalization):
    layer = kind(planes)
    for tensor in layer.running_mean, layer.bias, layer.weight:
        tensor.normal_()
    layer.running_var.uniform_(0.5, 2)
    return layer


def added(*branches):
    return nn.Sequential(nn.ConcatTable(*branches), nn.CAddTable())


def assert_same(network, x, frozen=None):
    found = (frozen or nn.freeze(network))(x)
    wanted = copy.deepcopy(network).double().evaluate()(x)
    for own, other in zip(
        *([y] if isinstance(y, np.ndarray) else y for y in (found, wanted)), strict=True
    ):
        assert (own.shape, own.dtype) == (other.shape, np.float32)
        scale = np.abs(other[np.isfinite(other)]).max(initial=1)
        np.testing.assert_allclose(own, other, rtol=0, atol=2e-5 * scale)


def steps(network):
    return [line.strip() for line in repr(nn.freeze(network)).splitlines()[1:-1]]


def block(planes):
    main = nn.Sequential(convolution(planes, planes), norm(planes), nn.ReLU(True))
    main.add(convolution(planes, planes, 1)).add(norm(planes))
    return nn.Sequential(added(main, nn.Identity()), nn.ReLU())


class Twice(nn.Module):
    def __init__(self, inner):
        self.inner = inner

    def update_output(self, input):
        return self.inner.update_output(input) * 2


class Doubled(nn.SpatialConvolution):
    def update_output(self, input):
        return super().update_output(input) * 2


def unpooled():
    pooling = nn.SpatialMaxPooling(2, 2)
    return [convolution(3, 5), pooling, nn.ReLU(), nn.SpatialMaxUnpooling(pooling)]


NETWORKS = {
    "residual": lambda: [
        convolution(3, 20, 7, 2),
        nn.SpatialMaxPooling(3, 3, 2, 2, 1, 1),
        block(20),
    ],
    "shortcut from the input": lambda: [block(3)],
    "inverted": lambda: [
        convolution(3, 40, 1),
        nn.ReLU6(),
        depthwise(40, 2),
        norm(40),
        nn.HardTanh(),
    ],
    "depthwise first": lambda: [depthwise(3), nn.LeakyReLU(-0.5), norm(3), nn.ReLU()],
    "norm first": lambda: [norm(3), norm(3), nn.Threshold(0.2, 0.2), convolution(3, 17)],
    "norm after a sum": lambda: [added(convolution(3, 4), convolution(3, 4)), norm(4), nn.Tanh()],
    "sum of three": lambda: [added(*(convolution(3, 18) for _ in range(3))), nn.ReLU()],
    "sum with itself": lambda: [convolution(3, 4), added(nn.Identity(), nn.Identity())],
    "read twice": lambda: [convolution(3, 4), nn.ConcatTable(nn.ReLU(), norm(4), nn.Identity())],
    "two activations": lambda: [convolution(3, 4), nn.LeakyReLU(), nn.ReLU6(), nn.Threshold(1, 0)],
    "whole blocks": lambda: [nn.Concat(1, convolution(3, 32), convolution(3, 5)), depthwise(37)],
    "ragged blocks": lambda: [
        nn.Concat(-3, convolution(3, 5), convolution(3, 7)),
        convolution(12, 2),
    ],
    "joined rows": lambda: [nn.Concat(2, convolution(3, 16), convolution(3, 16)), depthwise(16)],
    "enlarged": lambda: [
        *(convolution(3, 6), nn.SpatialFullConvolution(6, 19, 3, 2, 3, 2), norm(19), nn.ReLU()),
        *(nn.SpatialUpSamplingNearest(2), nn.SpatialFullConvolution(19, 2, 3, 3, 2, 2)),
    ],
    "head": lambda: [
        *(convolution(3, 21), nn.SpatialAdaptiveAveragePooling(1, 1), nn.View(21), nn.Dropout()),
        *(nn.Linear(21, 35), norm(35, nn.BatchNormalization), nn.ReLU(), nn.Linear(35, 3)),
        *(nn.Dropout(v1=True), nn.SoftMax()),
    ],
    "unknown": lambda: [convolution(3, 5), Twice(block(5)), nn.PReLU(5), Doubled(5, 3, 1, 1)],
    "unpooled": unpooled,
    "grouped": lambda: [
        *(nn.SpatialGroupedConvolution(3, 20, 3, 2, 1, 2, 1, 2, 2), nn.GELU()),
        *(nn.SpatialGroupedConvolution(20, 20, 3, 3, 1, 1, 2, 1, 2, groups=20), norm(20)),
        nn.SpatialGroupedConvolution(20, 40, 2, 2, padW=1, groups=20),
        nn.SpatialGroupedConvolution(40, 6, 2, 2, padW=(0, 1), groups=2),
        nn.SpatialGroupedConvolution(6, 6, 2, 2, padW=(0, 1)),
    ],
    "rows of images": lambda: [
        *(convolution(3, 4), nn.SpatialResizeBilinear((5, 6)), nn.Linear(6, 4), norm(4)),
        *(nn.Linear(4, 7), nn.LayerNorm((5, 7)), nn.Concat(1, nn.SiLU(), nn.Identity())),
        *(nn.Linear(7, 3), nn.SpatialMaxPooling(2, 2), nn.RMSNorm(1), convolution(8, 2)),
    ],
    "empty": list,
}


@every_target
@pytest.mark.parametrize("name", NETWORKS)
def test_it_agrees_with_its_network_at_any_size(name):
    network = nn.Sequential(*NETWORKS[name]())
    frozen = nn.freeze(network)
    for shape in (2, 3, 9, 12), (5, 3, 40, 34), (2, 3, 9, 12):
        assert_same(network, random(*shape), frozen)


sizes = st.integers(1, 4)
pairs = st.tuples(sizes, sizes)
planes = st.sampled_from([1, 3, 16, 17, 33, 48, 70, 350])


@every_target
@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    suppress_health_check=["function_scoped_fixture", "too_slow"],
)
@given(
    planes,
    planes,
    pairs,
    pairs,
    pairs,
    st.tuples(*[st.integers(0, 5)] * 2),
    st.integers(0, 30),
    sizes,
)
def test_any_window(inputs, outputs, size, stride, dilation, pad, more, batch):
    x = random(batch, 2, 4 * dilation[1] + more % 7, 4 * dilation[0] + more)
    for layer in (
        nn.SpatialDilatedConvolution(inputs, outputs, *size, *stride, *pad, *dilation),
        nn.SpatialDepthWiseConvolution(inputs, 1, *size, *stride, *pad),
        nn.SpatialMaxPooling(*size, *stride, size[0] // 2, size[1] // 3).ceil(),
    ):
        with threads(batch):
            assert_same(nn.Sequential(convolution(2, inputs, 1), layer), x)


@every_target
def test_wide_windows_and_long_sums_on_a_plain_input():
    assert_same(nn.Sequential(convolution(17, 17, 1), convolution(17, 3, 9)), random(17, 12, 12))
    assert_same(convolution(2, 3, 35), random(1, 2, 40, 40))
    assert_same(convolution(40, 48), random(3, 40, 20, 20)[:, :, ::-1])
    for shape in (3000,), (1, 3000), (9, 3000), (0, 3000):
        assert_same(nn.Linear(3000, 50), random(*shape))


@every_target
@pytest.mark.parametrize("shape", [(7,), (0, 3, 7), (2, 5, 7), (2, 3, 19, 1100)])
def test_linear_layers_of_any_rank_take_over_what_follows(shape):
    def linear(inputs, outputs, *rest):
        return nn.Sequential(nn.Linear(inputs, outputs), *rest)

    size = shape[-1]
    network = nn.Sequential(
        added(linear(size, 57, nn.GELU(), linear(57, size)), nn.Identity()),
        *(nn.LeakyReLU(), nn.LayerNorm(size), linear(size, 48, nn.GELU(True), nn.ReLU())),
        *(linear(48, 20, nn.SiLU(), nn.GELU()), linear(20, 9, nn.ReLU6(), nn.SiLU())),
    )
    folded = [step.partition(" + ")[2] for step in steps(network) if "Linear" in step]
    assert folded == ["GELU", "CAddTable + LeakyReLU", "GELU", "SiLU", "ReLU6"]
    for count in 1, 3:
        with threads(count):
            assert_same(network, random(*shape))


@pytest.mark.parametrize("packed", [True, False])
def test_attention_takes_each_form_of_input(packed):
    layer, x = nn.MultiheadAttention(20, 4, packed, causal=packed, packed=packed), random(2, 5, 20)
    mask, other = random(2, 1, 1, 5), np.sin(x[:, ::-1])
    for input in x, x[0], [x, mask > 0], [x, other, -other], [x, other, other, mask]:
        assert_same(layer, input)
    assert_same(nn.Sequential(nn.Linear(20, 20), layer), x)
    beside = nn.ConcatTable(nn.Sequential(nn.SelectTable(0), nn.LayerNorm(20)), nn.SelectTable(1))
    residual = nn.Sequential(beside, added(layer, nn.SelectTable(0)))
    assert_same(residual, [x, mask > 0])
    assert steps(residual)[-1] == f"layer 1.0.0.out_proj, {layer.out_proj} + CAddTable"
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(nn.freeze(layer)))(x), nn.freeze(layer)(x)
    )
    np.testing.assert_array_equal(nn.freeze(layer.double())(x), layer.evaluate()(x), strict=True)


def test_a_branch_that_is_not_chosen_leaves_the_result_alone():
    unused = nn.Sequential(nn.ReLU(), nn.Linear(3, 3), nn.Linear(3, 3))
    network = nn.Sequential(
        nn.Linear(4, 3), nn.ConcatTable(nn.Identity(), unused), nn.SelectTable(0)
    )
    assert_same(network, random(5, 4))


def test_graphs_and_lists_are_followed():
    graph = nn.gModule(first=convolution(3, 4), relu=nn.ReLU(True), unread=nn.Tanh())
    graph.add(nn.ParallelTable(convolution(4, 5), convolution(3, 5)), "pair", ["relu", "input"])
    graph.add(nn.CAddTable(), "sum").add(nn.NarrowTable(1, 2), "last", ["input", "sum", "relu"])
    assert_same(graph, random(2, 3, 6, 7))
    assert steps(graph) == [
        "layer first, SpatialConvolution(3, 4, 3, 3, padW=1) + ReLU",
        "layer unread, Tanh()",
        "layer pair.1, SpatialConvolution(3, 5, 3, 3, padW=1)",
        "layer pair.0, SpatialConvolution(4, 5, 3, 3, padW=1) + CAddTable",
        "list",
    ]
    assert_same(nn.gModule(), random(2))
    assert_same(nn.ParallelTable(nn.Linear(3, 2), nn.Tanh()), [random(3), random(2)])


def test_a_choice_that_depends_on_the_mode_is_made_in_evaluation():
    class LastInTraining(nn.SelectTable):
        def _result(self, input):
            return input[-1] if self.is_training else super()._result(input)

    assert_same(nn.Sequential(nn.ConcatTable(nn.Tanh(), nn.Abs()), LastInTraining(0)), random(3))


@pytest.mark.parametrize("layer", [nn.SelectTable(1), nn.ParallelTable(nn.Abs(), nn.Abs())])
def test_a_list_that_is_too_short_names_the_layer(layer):
    frozen = nn.freeze(nn.Sequential(nn.ConcatTable(nn.Tanh()), layer))
    with pytest.raises((IndexError, TypeError, ValueError), match=r"^layer 1, \w+Table"):
        frozen(random(3))


def test_windows_that_lie_far_apart_need_no_room_for_the_gaps():
    for far in 36, 2**31 - 1:
        spread = nn.SpatialDilatedConvolution(20, 3, 3, 3, 1, 1, far, far, far, far)
        strided = nn.SpatialConvolution(3, 20, 2, 2, far, far, far, far)
        assert_same(nn.Sequential(strided, spread), random(2, 3, 4, 5))


def test_a_long_depthwise_sum_keeps_its_digits():
    layer = nn.SpatialDepthWiseConvolution(1, 1, 255, 255).no_bias()
    layer.weight.fill_(0.1)
    assert_same(layer, np.ones((1, 255, 255), np.float32))


def test_settings_that_the_layer_ignores_or_rounds():
    layer = convolution(3, 4)
    layer.dilationH = layer.dilationW = 2
    x = random(1, 3, 8, 8)
    assert_same(nn.Sequential(layer, nn.HardTanh(-1e40, 1e40)), x)


def test_a_pickle_may_be_loaded_twice_from_the_same_buffers():
    layer, buffers = nn.Linear(41, 30), []
    stored = pickle.dumps(nn.freeze(layer), 5, buffer_callback=buffers.append)
    for frozen in [pickle.loads(stored, buffers=buffers) for _ in range(2)]:
        assert_same(layer, random(2, 41), frozen)


def test_what_is_folded():
    assert steps(block(4)) == [
        "layer 0.0.0.0, SpatialConvolution(4, 4, 3, 3, padW=1) + SpatialBatchNormalization + ReLU",
        "layer 0.0.0.3, SpatialConvolution(4, 4, 1, 1) + SpatialBatchNormalization + CAddTable"
        " + ReLU",
    ]


@every_target
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ["residual", "inverted", "ragged blocks"])
def test_a_special_value_reaches_what_it_would_have(name, value):
    network, x = nn.Sequential(*NETWORKS[name]()), random(1, 3, 70, 70)
    x[0, 1, 30, 30] = value
    assert_same(network, x)


def test_a_large_mean_is_subtracted_before_it_is_scaled():
    layer = nn.SpatialBatchNormalization(2)
    layer.running_mean.fill_(1e6)
    x = random(1, 2, 3, 3) + np.float32(1e6)
    np.testing.assert_array_equal(nn.freeze(layer)(x), layer.evaluate()(x))


def test_it_shares_nothing_with_its_network():
    network, x = nn.Sequential(*NETWORKS["unknown"]()), random(2, 3, 8, 8)
    frozen = nn.freeze(network)
    assert network.is_training
    before = frozen(x)
    network.reset().double()
    np.testing.assert_array_equal(frozen(x), before)


def test_threads_share_it_and_a_pickle_runs_on_any_target():
    network = nn.Sequential(*NETWORKS["residual"](), Twice(nn.Tanh()))
    frozen, images = nn.freeze(network), [random(1 + i % 3, 3, 50 + i, 64) for i in range(12)]
    with ThreadPoolExecutor(4) as pool:
        for found, x in zip(pool.map(frozen, images * 3), images * 3, strict=True):
            np.testing.assert_array_equal(found, frozen(x))
    stored, before = pickle.dumps(frozen), thnn.get_vector_target()
    frozen.clear_state()
    assert len(stored) == len(pickle.dumps(frozen))
    try:
        thnn.set_vector_target(thnn.vector_targets()[-1])
        assert_same(network, images[0], pickle.loads(stored))
        assert_same(network, images[0], pickle.loads(pickle.dumps(frozen, 5)))
    finally:
        thnn.set_vector_target(before)


def test_other_types_and_kinds_of_array():
    network, x = block(3).evaluate(), random(1, 3, 5, 5)
    assert type(nn.freeze(network)(thnn.tensor(x).double())) is thnn.FloatTensor
    np.testing.assert_array_equal(nn.freeze(network.double())(x), network(x), strict=True)
    assert_same(nn.Sequential(nn.CAddTable(), convolution(3, 2)), [x, x])


@pytest.mark.parametrize(
    ("layers", "shape", "words"),
    [
        (
            [convolution(3, 4)],
            (1, 2, 5, 5),
            r"layer 0, SpatialConv.*shape \[1, 2, 5, 5\], expected",
        ),
        ([convolution(3, 4), convolution(5, 4)], (3, 5, 5), r"layer 1, .*expected \[5, H, W\]"),
        ([convolution(3, 4), norm(4)], (3, 5, 5), r"expected \[batch, 3, H, W\]"),
        ([nn.SpatialConvolution(3, 4, 7, 7)], (3, 5, 5), "too small for the window"),
        ([convolution(3, 4), nn.SpatialMaxPooling(7, 7)], (3, 5, 5), "layer 1, SpatialMaxPooling"),
        (
            [nn.Concat(0, convolution(3, 4, 1), convolution(3, 4, 1, 2))],
            (3, 5, 5),
            "^layer 0, Concat",
        ),
        (
            [nn.Tanh(), nn.Linear(4, 2)],
            (3, 5, 5),
            r"^layer 1, Linear\(4, 2\): .*expected \[\.\.\., 4\]",
        ),
        ([nn.Linear(5, 2), norm(2, nn.BatchNormalization)], (3, 2, 5), r"expected \[batch, 5\]"),
        ([added(convolution(3, 4), convolution(3, 5))], (3, 5, 5), "a term has shape"),
        (
            [added(convolution(3, 4), convolution(3, 4, 3, 2))],
            (3, 5, 5),
            r"a term has shape \[4, 3, 3\]",
        ),
    ],
)
def test_an_error_names_the_layer(layers, shape, words):
    with pytest.raises(ValueError, match=words):
        nn.freeze(nn.Sequential(*layers))(random(*shape))


def test_what_cannot_be_frozen():
    class Own(nn.Sequential):
        def forward(self, input):
            return super().forward(input) + 1

    class Scaled(nn.Sequential):
        def __call__(self, input):
            return self.forward(input / 255)

    for network, words in [
        (nn.MSECriterion(), "takes a module"),
        (Own(), "forward of its own"),
        (Scaled(), "__call__ of its own"),
        (nn.Sequential(Twice(x for x in "")), "cannot copy layer 0, Twice"),
    ]:
        for freeze in nn.freeze, nn.Frozen:
            with pytest.raises(TypeError, match=words):
                freeze(network)


GLOBAL_LAYER = nn.Linear(3, 3)


def test_a_layer_that_a_copy_would_share_is_refused():
    class Closing(nn.Module):
        def __init__(self):
            self.norm = nn.BatchNormalization(3)
            self.function = lambda x: self.norm.update_output(x)

    class Global(nn.Module):
        def update_output(self, input):
            return next(GLOBAL_LAYER.update_output(x) for x in [input])

    class Heir(Global):
        def update_output(self, input):
            return super().update_output(input)

    class OfTheClass(nn.Module):
        inner = GLOBAL_LAYER

    for kind in Closing, Global, Heir, OfTheClass:
        with pytest.raises(TypeError, match=f"copy {kind.__name__}: the copy would share"):
            nn.freeze(nn.Sequential(nn.Tanh(), nn.Bottle(kind())))


def test_a_module_may_read_settings_that_also_hold_a_network():
    settings = {"gain": 2}

    class Scaled(nn.Module):
        def update_output(self, input):
            return input.mul(settings["gain"])

    settings["network"] = net = nn.Sequential(nn.Tanh(), Scaled())
    np.testing.assert_allclose(nn.freeze(net)(random(2, 3)), net(random(2, 3)), atol=1e-6)
