import pytest
import torch
from torch.nn import functional

import thnn


@pytest.mark.parametrize("batch", [(), (1,), (3,)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "window",
    [
        [(3, 3), (1, 1), (1, 1), (1, 1)],
        [(2, 3), (3, 1), (0, 2), (2, 3)],
        [(1, 4), (1, 2), (3, 0), (4, 1)],
    ],
)
def test_im2col_and_col2im_match_unfold_and_fold(batch, dtype, window):
    def call(function, tensor, *size):
        backend, result = thnn.type2backend[tensor.type()], tensor.new()
        settings = [number for pair in window for number in pair]
        getattr(backend, function)(backend.library_state, tensor.detach(), result, *size, *settings)
        return result

    torch.manual_seed(0)
    image = torch.randn(*batch, 5, 9, 14, dtype=dtype, requires_grad=True)
    unfolded = functional.unfold(image, *window)
    columns = torch.randn_like(unfolded, requires_grad=True)
    folded = functional.fold(columns, (9, 14), *window)
    unfolded.backward(columns.detach())
    folded.backward(image.detach())
    torch.testing.assert_close(call("Im2Col_updateOutput", image), unfolded)
    torch.testing.assert_close(call("Im2Col_updateGradInput", columns, 9, 14), image.grad)
    torch.testing.assert_close(call("Col2Im_updateOutput", columns, 9, 14), folded)
    torch.testing.assert_close(call("Col2Im_updateGradInput", image), columns.grad)
