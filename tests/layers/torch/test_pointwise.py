"""Activations, criteria, normalisation and the fused cells beside PyTorch's."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.layers import activations
from thnn import ops

SPECIAL = np.array([np.nan, np.inf, -np.inf, 1e300, -1e300, 0.3, -0.7, 1.9, -2.3] * 3)

ACTIVATIONS = {
    "Abs": (torch.abs, {}),
    "ELU": (F.elu, {"alpha": 1.5}),
    "HardShrink": (F.hardshrink, {"lambda_": 0.5}),
    "HardTanh": (F.hardtanh, {"min_val": -1.0, "max_val": 1.0}),
    "LeakyReLU": (F.leaky_relu, {"negval": 0.1}),
    "LogSigmoid": (F.logsigmoid, {}),
    "Sigmoid": (torch.sigmoid, {}),
    "SoftPlus": (F.softplus, {"beta": 2.0, "threshold": 20.0}),
    "SoftShrink": (F.softshrink, {"lambda_": 0.5}),
    "Sqrt": (lambda x, eps: (x + eps).sqrt(), {"eps": 1.0}),
    "Square": (torch.square, {}),
    "Tanh": (torch.tanh, {}),
    "Threshold": (F.threshold, {"threshold": 0.0, "val": 0.0}),
}
CRITERIA = {
    "AbsCriterion": F.l1_loss,
    "MSECriterion": F.mse_loss,
    "SmoothL1Criterion": F.smooth_l1_loss,
}


def value_and_gradient(function, x, dy, *arguments):
    x = torch.tensor(x, requires_grad=True)
    y = function(x, *arguments)
    y.backward(torch.tensor(dy).reshape(y.shape))
    return y.detach().numpy(), x.grad.numpy()


def assert_same(got, want):
    np.testing.assert_allclose(got, want, 1e-10, 1e-14)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_at_special_values(name):
    function, parameters = ACTIVATIONS[name]
    # A multiple of every vector width, since PyTorch's scalar tail treats NaN differently.
    x = np.resize(SPECIAL, 64)
    dy = np.full_like(x, 2.0)
    y, dx = value_and_gradient(function, x, dy, *parameters.values())
    assert_same(activations.forward(name, x, **parameters), y)
    assert_same(activations.backward(name, x, dy, **parameters), dx)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize("value", SPECIAL[:5])
def test_criteria_at_special_values(name, value):
    x, target = np.resize([value, 0.5], 64), np.ones(64)
    loss, dx = value_and_gradient(CRITERIA[name], x, 1.0, torch.tensor(target))
    assert_same(getattr(ops, f"{name}_updateOutput")(x, target, True), loss)
    assert_same(getattr(ops, f"{name}_updateGradInput")(x, target, True), dx)


@pytest.mark.parametrize("value", SPECIAL[:3])
@pytest.mark.parametrize("position", [0, 1])
def test_margins_at_special_values(value, position):
    x, labels = np.array([[0.1, 0.2, 0.4]]), np.array([[0, -1, -1]])
    x[0, position] = value
    loss, dx = value_and_gradient(F.multi_margin_loss, x, 1.0, torch.tensor(labels[:, 0]))
    assert_same(ops.MultiMarginCriterion_updateOutput(x, labels[:, 0], True, 1, None, 1), loss)
    assert_same(ops.MultiMarginCriterion_updateGradInput(x, labels[:, 0], True, 1, None, 1), dx)
    loss, dx = value_and_gradient(F.multilabel_margin_loss, x, 1.0, torch.tensor(labels))
    assert_same(ops.MultiLabelMarginCriterion_updateOutput(x, labels, True), loss)
    assert_same(ops.MultiLabelMarginCriterion_updateGradInput(x, labels, True), dx)


@pytest.mark.parametrize("size", [1, 3, 5, 9])
def test_local_response(size):
    x, dy = np.random.default_rng(size).normal(size=(2, 2, 7, 3, 4))
    want, dx = value_and_gradient(F.local_response_norm, x, dy, size, 0.5, 0.75, 2.0)
    y, scale = ops.SpatialCrossMapLRN_updateOutput(x, size, 0.5, 0.75, 2.0)
    assert_same(y, want)
    assert_same(ops.SpatialCrossMapLRN_updateGradInput(x, dy, scale, y, size, 0.5, 0.75, 2.0), dx)


def cell_arguments(cell, x, h):
    weights = [parameter.detach().numpy() for parameter in cell.parameters()]
    return x @ weights[0].T, h @ weights[1].T, *weights[2:]


def test_gru_cell():
    cell = torch.nn.GRUCell(5, 5).double()
    x, h, dy = np.random.default_rng(0).normal(size=(3, 4, 5))
    want, dh = value_and_gradient(lambda h: cell(torch.tensor(x), h), h, dy)
    y, storage = ops.GRUFused_updateOutput(*cell_arguments(cell, x, h), h)
    dinput, dhidden, direct = ops.GRUFused_updateGradInput(dy, storage)
    assert_same(y, want)
    assert_same(dinput.T @ x, cell.weight_ih.grad)
    assert_same(direct + dhidden @ cell.weight_hh.detach().numpy(), dh)


def test_lstm_cell():
    cell = torch.nn.LSTMCell(5, 5).double()
    x, h, c, *dy = np.random.default_rng(0).normal(size=(5, 4, 5))

    def step(c):
        return torch.stack(cell(torch.tensor(x), (torch.tensor(h), c)))

    want, dc = value_and_gradient(step, c, np.array(dy))
    gates, *rest = cell_arguments(cell, x, h)
    y, new_cell = ops.LSTMFused_updateOutput(gates, *rest, c)[-2:]
    dgates, dcell = ops.LSTMFused_updateGradInput(gates, c, new_cell, *dy)
    assert_same([y, new_cell], want)
    assert_same(dcell, dc)
    assert_same(dgates.T @ x, cell.weight_ih.grad)
