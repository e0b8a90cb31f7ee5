"""From equal weights, thnn.nn and torch.nn take the same steps."""

import numpy as np
import pytest
import torch

from thnn import nn


def torch_unit(inputs, outputs, stride=1):
    convolution = torch.nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return torch.nn.Sequential(convolution, torch.nn.BatchNorm2d(outputs))


class TorchBlock(torch.nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.first, self.second = torch_unit(inputs, outputs, stride), torch_unit(outputs, outputs)
        self.shortcut = torch_unit(inputs, outputs, stride) if stride > 1 else torch.nn.Identity()

    def forward(self, x):
        return (self.second(self.first(x).relu()) + self.shortcut(x)).relu()


def torch_network():
    return torch.nn.Sequential(
        *(torch_unit(3, 8), torch.nn.ReLU(), torch.nn.MaxPool2d(2)),
        *(TorchBlock(8, 8, 1), TorchBlock(8, 16, 2)),
        *(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(16, 5)),
    ).double()


def unit(inputs, outputs, stride=1):
    convolution = nn.SpatialConvolution(inputs, outputs, 3, 3, stride, stride, 1).no_bias()
    return nn.Sequential(convolution, nn.SpatialBatchNormalization(outputs))


def block(inputs, outputs, stride):
    main = nn.Sequential(unit(inputs, outputs, stride), nn.ReLU(True), unit(outputs, outputs))
    shortcut = unit(inputs, outputs, stride) if stride > 1 else nn.Identity()
    return nn.Sequential(nn.ConcatTable(main, shortcut), nn.CAddTable(), nn.ReLU(True))


def network():
    return nn.Sequential(
        *(unit(3, 8), nn.ReLU(True), nn.SpatialMaxPooling(2, 2)),
        *(block(8, 8, 1), block(8, 16, 2)),
        *(nn.SpatialAdaptiveAveragePooling(1, 1), nn.View(16), nn.Linear(16, 5)),
    ).double()


def arrays_of(theirs):
    return [value for name, value in theirs.state_dict().items() if "num_batches" not in name]


@pytest.mark.parametrize(
    ("rule", "settings"),
    [
        ("SGD", {"lr": 0.05, "momentum": 0.9, "weight_decay": 1e-4}),
        ("Adam", {"lr": 0.01}),
        ("AdamW", {"lr": 0.01}),
    ],
)
def test_fifty_steps_of_a_residual_network(rule, settings):
    torch.manual_seed(0)
    theirs, ours, criterion = torch_network(), network(), nn.CrossEntropyCriterion()
    ours.load_state_dict(dict(zip(ours.state_dict(), arrays_of(theirs), strict=True)))
    their_optimizer = getattr(torch.optim, rule)(theirs.parameters(), **settings)
    our_optimizer = getattr(nn, rule)(ours, **settings)
    patterns, want, got = torch.randn(5, 3, 12, 12, dtype=torch.double), [], []
    for _ in range(50):
        labels = torch.randint(5, (16,))
        x = patterns[labels] + torch.randn(16, 3, 12, 12)

        loss = torch.nn.functional.cross_entropy(theirs(x), labels)
        their_optimizer.zero_grad()
        loss.backward()
        their_optimizer.step()
        want.append(loss.item())

        scores = ours.forward(x.numpy())
        got.append(criterion.forward(scores, labels.numpy()))
        our_optimizer.zero_grad()
        ours.backward(x.numpy(), criterion.backward(scores, labels.numpy()))
        our_optimizer.step()

    print(f"{rule}: largest difference {abs(np.array(got) - want).max():.1e}")
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-8)
    assert got[-1] < got[0] / 2
    with torch.no_grad():
        torch.testing.assert_close(ours.evaluate()(x), theirs.eval()(x), rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("rule", "arguments"),
    [("norm", [1]), ("norm", [1e3]), ("norm", [2, 1]), ("norm", [0.5, np.inf]), ("value", [0.5])],
)
@pytest.mark.parametrize("first", [1, np.inf, np.nan])
def test_clipping(rule, arguments, first):
    theirs, ours = torch_network(), network()
    for parameter, gradient in zip(theirs.parameters(), ours.parameters()[1], strict=True):
        parameter.grad = torch.randn_like(parameter)
        parameter.grad.view(-1)[0] = first
        gradient.copy_(parameter.grad)
    want = getattr(torch.nn.utils, f"clip_grad_{rule}_")(theirs.parameters(), *arguments)
    got = getattr(nn, f"clip_grad_{rule}")(ours, *arguments)
    assert got == (want and pytest.approx(want.item(), 1e-12, nan_ok=True))
    for parameter, gradient in zip(theirs.parameters(), ours.parameters()[1], strict=True):
        np.testing.assert_allclose(gradient, parameter.grad, 1e-12)
