import novel
import polar
import pytest
import torch

from thnn.torch import differentiable


def test_gradcheck_of_another_extension():
    kernels = polar.ops.polar, polar.ops.polar_backward
    with pytest.raises(TypeError, match="needs at least one backward kernel"):
        differentiable(polar.ops.polar)
    with pytest.raises(TypeError, match="polar_backward takes torque"):
        differentiable(*kernels)
    function = differentiable(*kernels, gradients={"angle": "torque"})
    radius, angle = (torch.rand(5, dtype=torch.double, requires_grad=True) for _ in range(2))
    torch.testing.assert_close(torch.complex(*function(radius, angle)), torch.polar(radius, angle))
    assert torch.autograd.gradcheck(function, (radius, angle))


def test_backward_gets_the_defaults_of_forward():
    x = torch.tensor([3.0], dtype=torch.double, requires_grad=True)
    differentiable(novel.ops.power)(x).backward()
    assert x.grad.tolist() == [-6]


def test_marks_alone_give_the_gradients():
    x, gain, shift = (torch.rand(s, dtype=torch.double, requires_grad=True) for s in [(3, 4), 4, 4])
    assert torch.autograd.gradcheck(differentiable(novel.ops.affine), (x, gain, shift))
    assert torch.autograd.gradcheck(differentiable(novel.ops.grow), (x, gain))
    assert torch.autograd.gradcheck(differentiable(novel.ops.power_loss), (x, -x.detach(), None, 3))
