import pytest
import torch

import thnn


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_torch_tensors_go_in_and_come_out(dtype):
    x, weight = torch.randn(5, 300).to(dtype), torch.randn(7, 300).to(dtype)
    y = thnn.ops.Linear_updateOutput(x, weight)
    torch.testing.assert_close(y, (x.double() @ weight.double().T).to(dtype))
    assert torch.from_dlpack(thnn.from_dlpack(x)).data_ptr() == x.data_ptr()
    assert thnn.tensor(x, dtype).tolist() == x.tolist()
    assert thnn.type2backend[x.type()] is thnn.type2backend[dtype]
