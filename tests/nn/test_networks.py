import copy
import itertools

import numpy as np
import pytest
from safetensors.numpy import load, save

import thnn
from thnn import nn

X = np.random.default_rng(0).normal(size=(6, 4)).astype("float32")


def network():
    hidden = nn.Sequential(nn.Linear(4, 5), nn.BatchNormalization(5), nn.ReLU(inplace=True))
    return nn.Sequential(hidden, head=nn.Linear(5, 2, bias=False))


def test_prints_its_structure():
    assert repr(network()).splitlines() == [
        "Sequential(",
        "  0: Sequential(",
        "    0: Linear(4, 5)",
        "    1: BatchNormalization(5)",
        "    2: ReLU(inplace=True)",
        "  )",
        "  head: Linear(5, 2, bias=False)",
        ")",
    ]
    assert repr(nn.SpatialMaxPooling(2, 2, 1).ceil()) == "SpatialMaxPooling(2, 2, dW=1).ceil()"
    assert repr(nn.ClassNLLCriterion(np.ones(3))) == "ClassNLLCriterion(weights=<[3]>)"


@pytest.mark.parametrize("make", [network, nn.Identity, nn.Tanh, lambda: nn.View(2)])
@pytest.mark.parametrize("kind", [np.array, thnn.tensor])
def test_results_belong_to_the_caller(make, kind):
    net, x = make(), kind(X)
    y = net.forward(x)
    dx = net.backward(x, y)
    assert type(y) is type(dx) is type(x)
    kept = np.array(y), np.array(dx)
    np.asarray(x)[...] *= -2
    net.backward(x, net.forward(x))
    np.testing.assert_equal((np.asarray(y), np.asarray(dx)), kept)


def test_buffers_are_reused():
    net, x = network(), thnn.tensor(X)
    first = np.asarray(net.update_output(x))
    assert np.shares_memory(first, np.asarray(net.update_output(x)))
    assert not np.shares_memory(first, np.asarray(net.clear_state().update_output(x)))


@pytest.mark.parametrize(
    "arrange",
    [
        lambda step: nn.Sequential(step),
        lambda step: nn.Sequential(nn.Linear(4, 4), step),
        lambda step: nn.Sequential(nn.Sequential(nn.Tanh()), step),
        lambda step: nn.Sequential(nn.Linear(4, 4), nn.ELU(inplace=True), step),
        lambda step: nn.Concat(1, nn.Sequential(nn.Identity(), step), nn.Square()),
    ],
)
@pytest.mark.parametrize("kind", [nn.ReLU, nn.RReLU, nn.HardTanh, nn.Dropout])
def test_inplace_never_changes_a_result_or_an_argument(arrange, kind):
    results = []
    for inplace in False, True:
        thnn.default_generator.manual_seed(0)
        net, x = arrange(kind(inplace=inplace)), X.copy()
        y = net.forward(x)
        dy = y + 1
        results.append((y, net.backward(x, dy), x, dy))
    np.testing.assert_equal(*results)


def test_inplace_saves_a_buffer():
    net = nn.Sequential(nn.Linear(4, 4), nn.ReLU(inplace=True))
    y = np.asarray(net.update_output(thnn.tensor(X)))
    assert np.shares_memory(y, np.asarray(net[0].update_output(thnn.tensor(X))))


@pytest.mark.parametrize("x", [X.astype(float), X.astype(">f4"), np.asfortranarray(X)])
def test_inputs_take_the_type_of_the_network(x):
    net = network()
    np.testing.assert_array_equal(net.forward(x), net.forward(X), strict=True)


def test_modes():
    net = nn.Sequential(nn.Sequential(nn.Dropout(0.25)))
    ones = np.ones(20_000)
    assert set(net.forward(ones)) == {0, 1 / 0.75}
    assert net.forward(ones).mean() == pytest.approx(1, abs=0.02)
    assert (net.evaluate().forward(ones) == 1).all()
    assert (net.training().forward(ones) == 0).any()


@pytest.mark.parametrize(
    ("view", "given", "expected"),
    [
        (nn.View(6), (2, 3), (6,)),
        (nn.View(6), (4, 2, 3), (4, 6)),
        (nn.View((3, -1)), (4, 2, 3), (3, 8)),
        (nn.View(-1).set_num_input_dims(2), (1, 2, 3), (1, 6)),
        (nn.View(-1).set_num_input_dims(2), (0, 2, 3), (0, 6)),
        (nn.View(-1).set_num_input_dims(2), (2, 3), (6,)),
    ],
)
def test_view_finds_the_batch(view, given, expected):
    assert view.forward(np.ones(given)).shape == expected


def test_an_error_names_its_layer():
    net = network()
    with pytest.raises(ValueError, match=r"^layer 0\.0, Linear\(4, 5\): Linear_updateOutput: "):
        net.forward(X.T)
    with pytest.raises(RuntimeError, match=r"^Sequential: backward needs a call of forward first"):
        net.backward(X, X)
    net.forward(X)
    with pytest.raises(ValueError, match=r"^layer head, Linear\(5, 2, bias=False\): .*gradOutput"):
        net.backward(X, X)
    with pytest.raises(IndexError, match=r"^ClassNLLCriterion\(\): .*target holds 4"):
        nn.ClassNLLCriterion().forward(X, [4] * 6)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: nn.Linear(0, 2), ValueError, "Linear: sizes must be positive integers"),
        (lambda: nn.Linear(2.5, 2), ValueError, "Linear: sizes must be positive integers"),
        (lambda: nn.Dropout(1), ValueError, "p must be at least 0 and below 1"),
        (lambda: nn.Threshold(0, 1, True), ValueError, "inplace needs val <= threshold"),
        (lambda: nn.TemporalConvolution(1, 1, 1).no_bias(), ValueError, "without its bias"),
        (lambda: nn.Sequential(nn.ReLU), TypeError, "holds modules"),
        (lambda: nn.Sequential(*[nn.Tanh()] * 2)(X), ValueError, "layers 0 and 1 are one object"),
        (lambda: nn.Tanh()([[1.0]]), TypeError, "expected an array or a list of arrays, not float"),
        (lambda: nn.Tanh()([X]), TypeError, "input must be one array"),
        (lambda: nn.Tanh()(np.ones(2, int)), TypeError, "no kernels for an input of int64"),
        (lambda: nn.Tanh().backward(X, X), RuntimeError, "forward first"),
        (lambda: nn.CAddTable()([X, X[0]]), ValueError, r"has shape \[4\], expected \[6, 4\]"),
        (lambda: nn.View(5)(X), ValueError, "does not divide"),
        (lambda: nn.MSECriterion()(X), TypeError, "target is missing"),
        (lambda: nn.ClassNLLCriterion()(X, X[:, 0]), TypeError, "target must hold integers"),
        (lambda: nn.SGD(network().parameters()), TypeError, "SGD takes a module"),
        (lambda: nn.Adam(network(), betas=(0.9, 1)), ValueError, "beta2 must be"),
    ],
)
def test_mistakes(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_state_survives_safetensors():
    net = network()
    net.forward(X)
    state = net.state_dict()
    assert set(state) == {
        *(f"0.{index}.{name}" for index in "01" for name in ("weight", "bias")),
        *("0.1.running_mean", "0.1.running_var", "head.weight"),
    }
    twin = network().load_state_dict(load(save(state)))
    state["head.weight"][...] = 0
    np.testing.assert_array_equal(twin.evaluate()(X), net.evaluate()(X))


def test_a_mismatch_is_reported_whole_and_loads_nothing():
    net, state = network(), network().state_dict()
    before = net.state_dict()
    del state["0.0.bias"]
    state |= {"extra": X, "head.weight": X, "0.1.bias": np.ones(5, int), "0.1.weight": "text"}
    with pytest.raises(ValueError, match="nothing was loaded") as raised:
        net.load_state_dict(state)
    for problem in [
        "0.0.bias is missing",
        "extra is unexpected",
        "head.weight has shape [6, 4], expected [2, 5]",
        "0.1.bias holds int64",
        "0.1.weight is not an array",
    ]:
        assert problem in str(raised.value)
    np.testing.assert_equal(net.state_dict(), before)


def test_tied_weights_stay_tied():
    first, second = nn.Linear(4, 4), nn.Linear(4, 4)
    second.weight, second.gradWeight = first.weight, first.gradWeight
    net = copy.deepcopy(nn.Sequential(first, second)).double()
    assert net[0].weight is net[1].weight
    assert len(net.parameters()[0]) == 3


@pytest.mark.skipif(thnn.cuda.is_available(), reason="there is a GPU")
@pytest.mark.parametrize("converter", ["cuda", "cuda_double", "cuda_half"])
def test_cuda_without_a_device_says_why_and_changes_nothing(converter):
    net = network()
    want = net.forward(X)
    with pytest.raises(RuntimeError, match="CUDA is not available"):
        getattr(net, converter)()
    np.testing.assert_array_equal(net.forward(X), want)


@pytest.mark.parametrize(
    "net",
    [
        nn.Sequential(nn.Linear(4, 4), nn.Tanh()),
        nn.Concat(1, nn.Identity(), nn.Tanh()),
        nn.Bottle(nn.Sigmoid()),
        nn.gModule(nn.Linear(4, 4), nn.Tanh()),
        nn.Sequential(nn.SplitTable(0), nn.MapTable(nn.Tanh()), nn.JoinTable(0)),
        nn.GRU(4, 4, return_state=False),
    ],
)
@pytest.mark.parametrize("rows", [6, 2000])
def test_backward_takes_only_the_input_of_the_last_forward(net, rows):
    x = np.resize(X, (rows, 4))[: 6 if isinstance(net, nn.GRU) else None]
    y = net(x)
    want = net.backward(x, y)
    for same in x.copy(), x[:], np.asfortranarray(x), thnn.tensor(x):
        net(x)
        np.testing.assert_array_equal(net.backward(same, y), want)
    net.zero_grad()
    net(5 * x)
    with pytest.raises(RuntimeError, match="another input than the last forward"):
        net.backward(x, y)
    assert not any(np.any(gradient.numpy()) for gradient in net.parameters()[1])
    assert net.backward(5 * x, y).shape == x.shape


def test_backward_takes_another_input_where_that_is_right():
    linear, inner = nn.Linear(4, 4), nn.Sequential(nn.Linear(4, 4), nn.Tanh())
    want = [net.backward(X, net(X) * 0 + X) for net in (linear, inner)]
    linear(5 * X)
    np.testing.assert_array_equal(linear.backward(X, X), want[0])
    for forward in nn.Sequential(inner), lambda x: inner.update_output(thnn.tensor(x)):
        inner(5 * X)
        forward(X)
        np.testing.assert_array_equal(inner.backward(X, X), want[1])
    one_hot = np.zeros((2000, 4), np.float32)
    one_hot[0, 1] = 1
    for x in X, one_hot:
        want, buffer = inner.backward(x, inner(x)), x.copy()
        y = inner(buffer)
        buffer[:] = 0
        np.testing.assert_array_equal(inner.backward(x, y), want)
    inner(X)
    np.testing.assert_array_equal(inner.backward(X.astype(float), X), inner.backward(X, X))
    holed = np.where(X > 1, np.nan, X)
    assert np.isnan(inner.backward(holed.copy(), inner(holed))).any()


def test_backward_tells_one_hot_batches_apart():
    net = nn.Sequential(nn.Linear(1000, 4), nn.Tanh())
    batches = np.eye(1000, dtype=np.float32)[np.arange(320).reshape(10, 32)]
    for first, second in itertools.pairwise(batches):
        y = net(second)
        with pytest.raises(RuntimeError, match="another input than the last forward"):
            net.backward(first, y)
        assert net.backward(np.asfortranarray(second), y).shape == second.shape


@pytest.mark.parametrize("kind", [nn.Sequential, nn.gModule])
@pytest.mark.parametrize("before", [nn.Identity, nn.Abs])
def test_backward_notices_that_a_shared_trunk_has_run_on_another_input(kind, before):
    trunk = kind(nn.Linear(4, 4), nn.Tanh())
    first, second = (nn.Sequential(before(), trunk, nn.Linear(4, 4)) for _ in range(2))
    want = first.backward(X, first(X) * 0 + X)
    first(X), second(X)
    np.testing.assert_array_equal(first.backward(X, X), want)
    first(X), second(5 * X)
    with pytest.raises(RuntimeError, match="another input than the last forward"):
        first.backward(X, X)


def test_backward_takes_an_input_whose_maker_has_run_again():
    maker, judge = (nn.Sequential(nn.Linear(4, 4), nn.Tanh()) for _ in range(2))
    made = maker(X)
    want = judge.backward(made, judge(made) * 0 + X)
    nn.Sequential(maker, judge)(X)
    maker(5 * X)
    np.testing.assert_array_equal(judge.backward(made, X), want)


def test_backward_takes_the_input_of_a_branch_that_the_last_forward_skipped():
    class Towers(nn.Module):
        def __init__(self):
            self.towers = [nn.Sequential(nn.Linear(4, 4), nn.Tanh()) for _ in range(2)]

        def update_output(self, input):
            return self.towers[len(input) % 2].update_output(input)

        def update_gradients(self, input, *rest):
            return self.towers[len(input) % 2].update_gradients(input, *rest)

    net = Towers()
    want = net.backward(X, net(X) * 0 + X)
    net(X), net(X[:3])
    np.testing.assert_array_equal(net.backward(X, X), want)
