"""What only a real GPU can show: sharing memory and streams with other libraries, and graphs."""

import numpy as np
import pytest

import thnn
from tests.cuda.reals import each_real

pytestmark = pytest.mark.usefixtures("device")
VALUES = np.linspace(-2, 2, 4096, dtype=np.float32).reshape(64, 64)


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("torch has no CUDA device")
    return torch


def delay(torch):
    """Keeps the current stream busy, so that work on a wrong stream would overtake it."""
    torch.cuda._sleep(200_000_000)


@each_real
def test_torch_shares_memory_both_ways(torch, dtype):
    own = thnn.tensor(VALUES.astype(dtype)).cuda()
    theirs = torch.from_dlpack(own)
    thnn.from_dlpack(theirs).mul_(2)
    expected = 2 * VALUES.astype(dtype).astype(float)
    np.testing.assert_array_equal(theirs.cpu().double(), expected)
    np.testing.assert_array_equal(own.cpu().double(), expected)


def test_a_call_on_torch_tensors_runs_on_their_current_stream(torch):
    x = torch.zeros(64, 64, device="cuda")
    thnn.ops.Abs_updateOutput(x.fill_(0)).eq(3).all()  # loading a kernel may wait for the device
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        delay(torch)
        x.fill_(-3)
        assert thnn.ops.Abs_updateOutput(x).eq(3).all()


def test_a_call_does_not_wait_for_the_device(torch):
    x, target = torch.randn(64, 64, device="cuda"), torch.zeros(64, dtype=int, device="cuda")

    def step():
        scores = thnn.ops.LogSoftMax_updateOutput(thnn.ops.Linear_updateOutput(x, x))
        thnn.ops.ClassNLLCriterion_updateOutput(scores, target, True, ignore_index=-100)

    step()
    delay(torch)
    step()
    assert not torch.cuda.current_stream().query()


def test_cupy_shares_memory_and_its_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        result = thnn.ops.Abs_updateOutput(cupy.asarray(VALUES) * 2)
        assert isinstance(result, cupy.ndarray)
        np.testing.assert_array_equal(result.get(), np.abs(2 * VALUES))
        np.testing.assert_array_equal(cupy.from_dlpack(thnn.tensor(VALUES).cuda()).get(), VALUES)


def test_jax_shares_memory_both_ways():
    if pytest.importorskip("jax").default_backend() != "gpu":
        pytest.skip("JAX has no CUDA device")
    jnp = pytest.importorskip("jax.numpy")
    doubled = jnp.asarray(VALUES) * 2
    assert thnn.from_dlpack(doubled).device == "cuda:0"
    result = thnn.ops.Abs_updateOutput(doubled)
    np.testing.assert_array_equal(np.asarray(jnp.from_dlpack(result)), np.abs(2 * VALUES))


def test_calls_can_be_captured_in_a_graph(torch):
    x, weight = torch.randn(8, 3, 9, 9, device="cuda"), torch.randn(5, 3, 9, 9, device="cuda")
    target = torch.zeros(8, dtype=int, device="cuda")

    def loss():
        planes = thnn.ops.SpatialConvolutionMM_updateOutput(
            x, weight, kW=9, kH=9, dW=1, dH=1, padW=0, padH=0
        )
        scores = thnn.ops.LogSoftMax_updateOutput(planes.view(8, 5))
        return thnn.ops.ClassNLLCriterion_updateOutput(scores, target, True, ignore_index=-100)[0]

    loss()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = loss()
    x.normal_()
    target.fill_(4)
    graph.replay()
    torch.testing.assert_close(captured, loss())

    target.fill_(5)
    graph.replay()
    with pytest.raises(IndexError, match="target holds 5"):
        thnn.cuda.synchronize()
    assert thnn.ops.Abs_updateOutput(x).equal(x.abs())


def test_a_bad_index_reaches_someone_who_has_only_torch_tensors(torch):
    scores, target = torch.zeros(1, 2, device="cuda"), torch.tensor([5], device="cuda")
    thnn.ops.ClassNLLCriterion_updateOutput(scores, target, True, ignore_index=-100)
    torch.cuda.synchronize()
    with pytest.raises(IndexError, match="target holds 5"):
        thnn.ops.Abs_updateOutput(scores)


def test_exported_memory_lasts_as_long_as_the_work_on_it(torch):
    stream = torch.cuda.Stream()
    thnn.cuda.FloatTensor(64, 64).fill_(9)  # loading a kernel may wait for the device
    with torch.cuda.stream(stream):
        with thnn.cuda.stream(stream):
            theirs = torch.from_dlpack(thnn.tensor(VALUES).cuda())
        delay(torch)
        copy = theirs.clone()
        del theirs
    thnn.cuda.FloatTensor(64, 64).fill_(9)
    torch.cuda.synchronize()
    np.testing.assert_array_equal(copy.cpu(), VALUES)


@pytest.mark.parametrize("exported", [False, True])
def test_a_tensor_may_be_dropped_during_a_capture(torch, exported):
    x, held = torch.ones(4, device="cuda"), [thnn.cuda.FloatTensor(4)]
    if exported:
        with torch.cuda.stream(torch.cuda.Stream()):
            held = [torch.from_dlpack(held.pop())]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.mul_(2)
        held.clear()
    graph.replay()
    assert x.tolist() == [2] * 4


def test_products_on_many_streams_give_the_same_bits(torch):
    x, weight = torch.randn(64, 65536, device="cuda"), torch.randn(48, 65536, device="cuda")
    expected, results = thnn.ops.Linear_updateOutput(x, weight), []
    torch.cuda.synchronize()
    for _ in range(8):
        with torch.cuda.stream(torch.cuda.Stream()):
            results.append(thnn.ops.Linear_updateOutput(x, weight))
    torch.cuda.synchronize()
    assert all(result.equal(expected) for result in results)


def test_more_elements_than_32_bits_can_count(torch):
    x = torch.zeros(3, 2**30 + 8, dtype=torch.float16, device="cuda")
    x[2, -1] = -3
    assert thnn.ops.Abs_updateOutput(x)[2, -2:].tolist() == [0, 3]
    assert thnn.sum(x, 1).tolist() == [0, 0, -3]
    assert thnn.sum(x, 0)[-2:].tolist() == [0, -3]
    padded = thnn.ops.SpatialReplicationPadding_updateOutput(x.view(3, 8, -1), 0, 1, 0, 0)
    assert padded[2, 7, -3:].tolist() == [0, -3, -3]
