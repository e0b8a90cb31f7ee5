"""Before 2.10, torch has no C exchange API. The runtime looks for it once, at the first tensor."""

import subprocess
import sys
from pathlib import Path

PROGRAM = """
import sys, pytest, torch
for base in torch.Tensor.__mro__:
    if "__dlpack_c_exchange_api__" in vars(base):
        delattr(base, "__dlpack_c_exchange_api__")
assert not hasattr(torch.Tensor, "__dlpack_c_exchange_api__")
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]]))
"""


def test_every_other_test_passes_without_the_exchange_api():
    this = Path(__file__)
    others = [path for path in this.parent.glob("test_*.py") if path != this]
    assert others
    subprocess.run([sys.executable, "-c", PROGRAM, *others], check=True)
