"""Networks on the CUDA backend."""

import copy

import numpy as np
import pytest

import thnn
from tests.layers import modern
from tests.nn.catalogue import criteria, label, modules, realized
from thnn import nn

pytestmark = pytest.mark.usefixtures("device")
TOLERANCES = {"cuda_double": 1e-10, "cuda": 1e-4, "cuda_half": 2e-2, "cuda_bfloat16": 4e-2}


def both_passes(module, x, dy):
    thnn.default_generator.manual_seed(0)
    y, dx = module.forward(x), module.backward(x, dy)
    gradients = [] if dx is None else dx if isinstance(dx, list) else [dx]
    return [y, *gradients, *(gradient.cpu().numpy() for gradient in module.parameters()[1])]


@pytest.mark.parametrize("case", modules(), ids=label)
def test_module_agrees_with_the_cpu(case):
    module, rng = case[0].double().reset(), np.random.default_rng(0)
    x, dy = realized(case[1], rng), rng.normal(size=case[2])
    twin = copy.deepcopy(module).cuda_double()
    for got, want in zip(both_passes(twin, x, dy), both_passes(module, x, dy), strict=True):
        np.testing.assert_allclose(got, want, 1e-10, 1e-10)


@pytest.mark.parametrize("converter", TOLERANCES)
@pytest.mark.parametrize("case", modern.small() + modern.large(), ids=modern.label)
def test_a_modern_layer_agrees_with_the_cpu(case, converter):
    module, inputs, dy = modern.drawn(case)
    wanted = modern.passes(module, inputs, dy)
    found = modern.passes(getattr(module, converter)(), inputs, dy)
    modern.assert_all_close(found, wanted, TOLERANCES[converter])


@pytest.mark.parametrize("case", criteria(), ids=label)
def test_criterion_follows_its_input_to_the_device(case):
    criterion, x, target = case[0], realized(case[1], np.random.default_rng(0)), case[2]
    loss, gradient = criterion(x, target), criterion.backward(x, target)
    on_device = thnn.tensor(x).cuda()
    assert criterion(on_device, target) == pytest.approx(loss)
    np.testing.assert_allclose(criterion.backward(on_device, target).cpu(), gradient)


@pytest.mark.parametrize("converter", TOLERANCES)
def test_an_optimizer_resumes_on_the_device(converter):
    net = getattr(nn.Linear(4, 2), converter)().reset()
    optimizer = nn.Adam(net)
    net.gradWeight.fill_(0.5)
    optimizer.step()
    twin = nn.Adam(copy.deepcopy(net)).load_state_dict(optimizer.state_dict())
    for each in optimizer, twin:
        each.step()
    np.testing.assert_equal(twin.state_dict(), optimizer.state_dict())
    np.testing.assert_equal(twin.module.state_dict(), net.state_dict())


@pytest.mark.parametrize("converter", TOLERANCES)
@pytest.mark.parametrize("optimize", [nn.Adam, lambda net: nn.SGD(net, 0.1, 0.9)])
def test_training(converter, optimize):
    thnn.default_generator.manual_seed(0)
    x, labels = np.random.default_rng(0).normal(size=(8, 4)), np.arange(8) % 3
    host = nn.Sequential(
        nn.Linear(4, 6, False), nn.BatchNormalization(6), nn.Tanh(), nn.Linear(6, 3)
    )
    device = getattr(copy.deepcopy(host), converter)()
    for net in host.double(), device:
        criterion, optimizer = nn.CrossEntropyCriterion(), optimize(net)
        if net is device:
            getattr(criterion, converter)()
        for _ in range(5):
            scores = net.forward(x)
            criterion.forward(scores, labels)
            net.zero_grad()
            net.backward(x, criterion.backward(scores, labels))
            optimizer.step()
    assert {weight.device for weight in device.parameters()[0]} == {"cuda:0"}
    for got, want in zip(device.state_dict().values(), host.state_dict().values(), strict=True):
        np.testing.assert_allclose(got, want, atol=TOLERANCES[converter], rtol=0)
    np.testing.assert_allclose(device.float()(x), host(x), atol=TOLERANCES[converter] + 1e-5)
