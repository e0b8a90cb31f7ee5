"""One network in several threads. Barriers and events force each order of events."""

import contextlib
import gc
import multiprocessing
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import thnn
from tests.nn.catalogue import criteria, label, modules, realized
from thnn import nn

PATIENCE = 60
XS = np.random.default_rng(0).normal(size=(4, 6, 4)).astype("float32")


class Hook(nn.Identity):
    """Runs a function in the middle of each pass."""

    def __init__(self, on_forward=None, on_backward=None):
        self.on_forward, self.on_backward = on_forward, on_backward

    def update_output(self, input):
        if self.on_forward:
            self.on_forward()
        return input

    def update_gradients(self, input, gradOutput, scale, propagate):
        if self.on_backward:
            self.on_backward()
        return gradOutput


class Pause:
    """Holds up the first thread that calls it, while the body of `during` runs."""

    def __init__(self):
        self.reached, self.resume = threading.Event(), threading.Event()

    def __call__(self):
        if not self.reached.is_set():
            self.reached.set()
            assert self.resume.wait(PATIENCE)

    @contextlib.contextmanager
    def during(self, function, *arguments):
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(function, *arguments)
            assert self.reached.wait(PATIENCE)
            try:
                yield future
            finally:
                self.resume.set()
        future.result()


def at_once(function, inputs):
    with ThreadPoolExecutor(len(inputs)) as pool:
        return list(pool.map(function, inputs))


def in_a_thread_that_ends(function, *arguments):
    return at_once(lambda _: function(*arguments), [None])[0]


def meeting(count):
    barrier = threading.Barrier(count, timeout=PATIENCE)
    return barrier.wait


@pytest.fixture
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def network(*middle):
    return nn.Sequential(nn.Linear(4, 5), nn.Tanh(), *middle, nn.Linear(5, 2))


@pytest.mark.parametrize("keep_buffers", [True, False])
@pytest.mark.parametrize("case", modules(), ids=label)
def test_every_module_serves_threads_that_are_inside_it_together(case, keep_buffers):
    for _, module in case[0].named_modules():
        if hasattr(module, "fix_pooling_regions"):
            module.fix_pooling_regions()
    hook = Hook()
    net = nn.Sequential(case[0], hook).reset().evaluate(keep_buffers=keep_buffers)
    inputs = [realized(case[1], np.random.default_rng(seed)) for seed in range(3)]
    want = [net(x) for x in inputs]
    hook.on_forward = meeting(3)
    np.testing.assert_equal(at_once(net, inputs), want)


@pytest.mark.parametrize("case", modules(), ids=label)
def test_every_module_goes_backward_in_another_thread(case):
    module, rng = case[0], np.random.default_rng(0)
    x, dy, results = realized(case[1], rng), rng.normal(size=case[2]), []
    for run in lambda f, x: f(x), in_a_thread_that_ends:
        thnn.default_generator.manual_seed(0)
        module.clear_state().zero_grad()
        run(module.forward, x)
        results.append([module.backward(x, dy), *map(np.array, module.parameters()[1])])
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("case", criteria(), ids=label)
def test_criteria_serve_threads(case):
    criterion, target = case[0], case[2]
    inputs = [realized(case[1], np.random.default_rng(k)) * (1 - k / 8) for k in range(3)]
    want = [(criterion(x, target), criterion.backward(x, target)) for x in inputs]
    meet = meeting(3)

    def both(x):
        loss = criterion(x, target)
        meet()
        return loss, criterion.backward(x, target)

    np.testing.assert_equal(at_once(both, inputs), want)
    in_a_thread_that_ends(criterion, inputs[1], target)
    np.testing.assert_equal(criterion.backward(inputs[1], target), want[1][1])


def test_unpooling_takes_the_indices_of_its_own_thread():
    pooling, hook = nn.SpatialMaxPooling(2, 2), Hook()
    net = nn.Sequential(pooling, hook, nn.SpatialMaxUnpooling(pooling)).evaluate()
    inputs = [np.random.default_rng(side).normal(size=(1, side, 4)) for side in (4, 5, 6)]
    want = [net(x) for x in inputs]
    hook.on_forward = meeting(3)
    np.testing.assert_equal(at_once(net, inputs), want)


class Stashing(nn.Module):
    """Keeps parts of its answer in every kind of place."""

    _declared = None

    def __init__(self):
        self.inner, self.hook, self.public, self._factor = nn.Linear(4, 4), Hook(), None, 3
        self.calls = 0

    def update_output(self, input):
        self.calls += 1
        doubled = thnn.mul(input, 2, out=self.buffer("doubled", input))
        self._private, self._declared = input.mul(self._factor), input.abs()
        self.public = self.inner.forward(input)
        self.hook.update_output(input)
        return doubled + self._doubled + self._private + self._declared + self.public

    def update_gradients(self, input, gradOutput, scale, propagate):
        return self._private + self.public


def test_a_custom_module_reads_back_what_its_own_call_assigned():
    module = Stashing().evaluate()

    def both(x):
        return module(x), module.backward(x, x)

    want = [both(x) for x in XS]
    assert in_a_thread_that_ends(lambda: module(XS[0]).shape) == (6, 4)
    module(XS[0])
    assert module.calls == 6
    np.testing.assert_array_equal(module.public, module.inner(XS[0]))
    module.hook.on_forward = meeting(4)
    np.testing.assert_equal(at_once(both, XS), want)


def test_private_settings_last_and_working_memory_does_not():
    module = Stashing()
    module(XS[0])
    for twin in pickle.loads(pickle.dumps(module)), module.clear_state():
        assert (twin._factor, twin._declared, hasattr(twin, "_private")) == (3, None, False)


def test_networks_that_share_a_trunk():
    hook = Hook()
    trunk = network(hook)
    nets = [trunk, nn.Sequential(trunk, nn.Tanh()), nn.Sequential(trunk, nn.Square())]
    want = [net.evaluate()(x) for net, x in zip(nets, XS, strict=False)]
    hook.on_forward = meeting(3)
    np.testing.assert_equal(at_once(lambda i: nets[i](XS[i]), range(3)), want)


@pytest.mark.usefixtures("frequent_switches")
@pytest.mark.parametrize("inputs", [XS, [XS[0]] * 4], ids=["different", "same"])
def test_backward_in_evaluation_loses_no_gradient(inputs):
    net = network(nn.BatchNormalization(5), nn.Dropout()).double().evaluate()

    def rounds(x):
        return [net.backward(x, net(x)) for _ in range(100)]

    want = [rounds(x) for x in inputs]
    gradients = [np.array(gradient) for gradient in net.parameters()[1]]
    net.zero_grad()
    np.testing.assert_equal(at_once(rounds, inputs), want)
    for got, expected in zip(net.parameters()[1], gradients, strict=True):
        np.testing.assert_allclose(got, expected, 1e-9)


@pytest.mark.parametrize("kind", ["backward", "forward of the lender"])
def test_a_call_waits_for_a_backward_that_it_would_disturb(kind):
    pause = Pause()
    hook = Hook(on_backward=pause)
    net, order = network(hook).evaluate(), []
    with ThreadPoolExecutor(1) as other:
        y = other.submit(net, XS[0]).result()
        first = (lambda: net.backward(XS[1], net(XS[1]))) if kind == "backward" else None
        with pause.during(first or (lambda: net.backward(XS[0], y))):
            hook.on_forward = hook.on_backward = lambda: order.append(pause.resume.is_set())
            late = other.submit(net.backward, XS[0], y) if first else other.submit(net, XS[1])
            with pytest.raises(TimeoutError):
                late.result(0.05)
        late.result()
    assert order == [True]


@pytest.mark.parametrize("paused", ["forward", "backward"])
def test_overlapping_training_calls_are_refused(paused):
    pause = Pause()
    net = network(Hook(**{f"on_{paused}": pause}))
    optimizer, want = nn.SGD(net), []
    with pause.during(lambda: want.append(net.backward(XS[0], net(XS[0])))):
        for call in [
            lambda: net(XS[1]),
            lambda: net.backward(XS[1], np.ones((6, 2))),
            lambda: net[0](XS[1]),
            net.zero_grad,
            optimizer.step,
        ]:
            with pytest.raises(RuntimeError, match=r"another thread .* evaluate\(\)"):
                call()
        assert network()(XS[1]).shape == (6, 2)
    assert optimizer.steps == 0
    np.testing.assert_array_equal(net.backward(XS[0], net(XS[0])), want[0])


def test_a_network_in_use_is_not_changed():
    pause = Pause()
    net = network(Hook(pause)).evaluate()
    state = net.state_dict()
    zeros = {name: 0 * x for name, x in state.items()}
    with pause.during(net, XS[0]) as call:
        for change in net.double, net[0].double, net.reset, net.clear_state:
            with pytest.raises(RuntimeError, match="cannot be converted"):
                change()
        with pytest.raises(RuntimeError, match="cannot be converted"):
            net.load_state_dict(zeros)
        assert network().double()(XS[0]).dtype == np.float64
    np.testing.assert_equal([net.state_dict(), net(XS[0])], [state, call.result()])


def test_a_call_waits_for_a_conversion():
    pause = Pause()

    class Slow(nn.Sequential):
        def clear_state(self):
            pause()
            return super().clear_state()

    net = Slow(network()).evaluate()
    net(XS[0])
    with ThreadPoolExecutor(1) as other:
        with pause.during(net.double):
            late = other.submit(net, XS[0])
            with pytest.raises(TimeoutError):
                late.result(0.05)
        np.testing.assert_array_equal(late.result(), net(XS[0]), strict=True)


def test_backward_follows_the_forward_that_got_its_input():
    net, ones = nn.Sequential(nn.Square(), nn.Dropout()), np.ones((6, 4))
    with ThreadPoolExecutor(1) as other:
        own, theirs = net(XS[0]), other.submit(net, XS[1]).result()
        np.testing.assert_allclose(net.backward(XS[0], ones), 2 * own / XS[0], 1e-5)
        np.testing.assert_allclose(net.backward(XS[1], ones), 2 * theirs / XS[1], 1e-5)
        with pytest.raises(RuntimeError, match="forward first"):
            net.backward(XS[2], ones)
        net(XS[0])
        other.submit(net, XS[0]).result()
        with pytest.raises(RuntimeError, match="cannot tell which"):
            net.backward(XS[0], ones)
    last = in_a_thread_that_ends(net, XS[0])
    np.testing.assert_allclose(net.backward(XS[0], ones), 2 * last / XS[0], 1e-5)


def test_a_second_backward_follows_the_same_forward():
    net, ones = nn.Sequential(nn.Square(), nn.Dropout()), np.ones((6, 4))
    net.backward(XS[0], net(XS[0]))
    with ThreadPoolExecutor(1) as other:
        theirs = other.submit(net, XS[0]).result()
        for _ in range(2):
            np.testing.assert_allclose(net.backward(XS[0], ones), 2 * theirs / XS[0], 1e-5)


@pytest.mark.parametrize("order", [1, -1])
def test_backward_never_uses_what_another_thread_outdated_through_another_root(order):
    layer = nn.Tanh()
    net = nn.Sequential(layer)
    goes_forward, goes_backward = (net, layer)[::order]
    net(XS[1])
    in_a_thread_that_ends(goes_forward, XS[0])
    with pytest.raises(RuntimeError, match="forward first"):
        goes_backward.backward(XS[0], XS[0])


class Watched(nn.Module):
    def __init__(self):
        self.tokens = weakref.WeakSet()

    def update_output(self, input):
        self._token = threading.Event()
        self.tokens.add(self._token)
        return input


@pytest.mark.parametrize(("keep_buffers", "kept"), [(True, 1), (False, 0)])
def test_memory_ends_with_its_thread_or_its_network(keep_buffers, kept):
    net = nn.Sequential(Watched(), Hook(meeting(4)), nn.Tanh()).evaluate(keep_buffers=keep_buffers)
    tokens = net[0].tokens
    gc.disable()
    try:
        at_once(net, XS)
        assert len(tokens) == kept  # that of the last forward, for a backward to follow
        net[1].on_forward = None
        net(XS[0])
        assert len(tokens) == 1
        del net
        assert not tokens
    finally:
        gc.enable()


def test_clear_state_frees_the_memory_of_every_thread():
    module = Watched()
    with ThreadPoolExecutor(1) as other:
        other.submit(module, XS[0]).result()
        assert len(module.tokens) == 1
        assert not module.clear_state().tokens


def test_the_child_of_a_fork_is_not_held_up_by_threads_that_it_lacks():
    pause = Pause()
    net = network(Hook(pause))
    with pause.during(net, XS[0]):
        child = multiprocessing.get_context("fork").Process(target=net, args=[XS[1]])
        child.start()
        child.join(PATIENCE)
    assert child.exitcode == 0
