import polar
import pytest
import torch

from thnn.torch import differentiable


def test_gradcheck_of_another_extension():
    kernels = polar.ops.polar, polar.ops.polar_backward
    with pytest.raises(TypeError, match="polar_backward takes torque"):
        differentiable(*kernels)
    function = differentiable(*kernels, gradients={"angle": "torque"})
    radius, angle = (torch.rand(5, dtype=torch.double, requires_grad=True) for _ in range(2))
    torch.testing.assert_close(torch.complex(*function(radius, angle)), torch.polar(radius, angle))
    assert torch.autograd.gradcheck(function, (radius, angle))
