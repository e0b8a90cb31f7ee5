import thnn.torch
from tests.released.interface import accepts, forms_of


def test_differentiable_takes_its_released_arguments():
    (form,) = forms_of(thnn.torch.differentiable)
    assert accepts(form, ["forward", "*backward", "sources=None", "gradients=None"])
    tanh = thnn.torch.differentiable(thnn.ops.Tanh_updateOutput, thnn.ops.Tanh_updateGradInput)
    assert isinstance(tanh, thnn.torch.Differentiable)
