"""The cases that Torch7 got wrong, and the tuned paths, against PyTorch in float64."""

import pytest
import torch
from torch.nn import functional

from tests.layers.checks import assert_close_in_norm
from tests.layers.convolutions import Problem

PROBLEMS = [
    Problem("VolumetricConvolution", 2, 2, 3, (4, 6, 7), 3, stride=(2, 2, 3), pad=(1, 0, 2)),
    Problem("SpatialDepthWiseConvolution", 2, 3, 2, (4, 7), (2, 3), pad=(1, 0)),
    Problem("TemporalRowConvolution", 2, 3, 1, 5, 3, stride=2, pad=2, features_first=True),
    Problem("SpatialFullDilatedConvolution", 2, 2, 3, (3, 4), 2, dilation=3, adj=(2, 1)),
    Problem("VolumetricFullDilatedConvolution", 1, 3, 2, 2, 2, dilation=3, adj=(2, 0, 1)),
    Problem("SpatialConvolutionMM", 2, 64, 48, (28, 30), 3, pad=1),
    Problem("SpatialConvolutionMM", 2, 3, 32, 64, 7, stride=2, pad=3),
]


def convolve(problem, x, weight, bias):
    settings = {"stride": problem.stride, "padding": problem.pad, "dilation": problem.dilation}
    if problem.transposed:
        settings["output_padding"] = problem.adj
    if "DepthWise" in problem.layer:
        weight, bias = weight.transpose(0, 1).flatten(0, 1)[:, None], bias.t().flatten()
    groups = 1 if problem.transposed else problem.inputs // weight.shape[1]
    function = getattr(functional, f"conv{'_transpose' * problem.transposed}{problem.rank}d")
    lists = {name: values.tolist() for name, values in settings.items()}
    return function(x, weight, bias, groups=groups, **lists)


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.layer)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
def test_convolution_matches_pytorch(problem, dtype, tolerance):
    arguments = problem.arguments(dtype) | {"scale": 1.0}
    arguments["gradWeight"][...] = arguments["gradBias"][...] = 0
    results = problem.run(arguments)
    names = ("input", "weight", "bias")
    leaves = [torch.tensor(arguments[name]).double().requires_grad_() for name in names]
    output = convolve(problem, *leaves)
    output.backward(torch.tensor(arguments["gradOutput"]).double())
    assert_close_in_norm(results["output"], output.detach().numpy(), tolerance)
    for name, leaf in zip(names, leaves, strict=True):
        assert_close_in_norm(results["grad" + name.title()], leaf.grad.numpy(), tolerance)
