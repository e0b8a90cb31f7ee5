"""User code that `tools/lint/run` puts through strict mypy, with the examples of docs/nn.md."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

from thnn import Tensor, nn, ops


def parameters() -> None:
    assert_type(nn.Linear(3, 2).weight, Tensor)
    assert_type(nn.SpatialConvolution(1, 1, 3, 3).no_bias().gradWeight, Tensor)
    assert_type(nn.BatchNormalization(3).running_mean, Tensor)
    nn.Linear(3, 2, bias=True).bias.zero_()
    nn.IndexLinear(None, None, weight=np.ones((3, 2))).weight.zero_()
    nn.Linear(3, 2).wieght = 1  # type: ignore[attr-defined]


def passes(net: nn.Sequential, array: NDArray[np.float64], tensor: Tensor) -> None:
    assert_type(net.forward(array), NDArray[Any])
    assert_type(net([array, array]), NDArray[Any])
    assert_type(net(tensor), Tensor)
    assert_type(net.backward(tensor, tensor), Tensor)
    assert_type(net.backward(array, array, propagate=False), None)
    assert_type(net.reset().evaluate(), nn.Sequential)
    assert_type(nn.MSECriterion()(array, array), float)
    assert_type(nn.MSECriterion().backward(array, array), NDArray[Any])
    assert_type(nn.Adam(net).state_dict(), dict[str, NDArray[Any]])
    net.forward(1.5)  # type: ignore[call-overload]


def modules_without_a_class(tensor: Tensor) -> None:
    assert_type(nn.Im2Col(2, 2, 1, 1, 0, 0, 1, dW=1)(tensor), Tensor)
    assert_type(nn.Col2Im(4, 4, 2, 2, 1, 1, 0, 0, 1, 1).outputHeight, int)
    nn.Im2Col(2, 2)  # type: ignore[call-arg]
    nn.Im2Row()  # type: ignore[attr-defined]


def kernels(tensor: Tensor) -> None:
    assert_type(ops.Abs_updateOutput(tensor), Tensor)
    assert_type(ops.Abs_updateOutput.result_shapes(tensor), tuple[tuple[Any, ...], ...])
    assert_type(ops.Abs_updateOutput.parameters[0].name, str)
    ops.Abs_updateOutput(1.5)  # type: ignore[type-var]
    overloaded = ops.SpatialConvolutionMM_updateOutput
    assert_type(overloaded(tensor, tensor, kW=1, kH=1, dW=1, dH=1, padW=0, padH=0), Tensor)
    assert_type(overloaded.result_shapes(), tuple[tuple[Any, ...], ...])
