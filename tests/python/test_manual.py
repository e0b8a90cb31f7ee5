import re
from pathlib import Path


def test_the_manual_runs():
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
