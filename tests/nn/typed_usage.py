"""User code that `tools/lint/run` puts through strict mypy, with the examples of docs/nn.md."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

from thnn import Tensor, nn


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
