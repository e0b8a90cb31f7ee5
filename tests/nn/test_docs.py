import re
from pathlib import Path


def test_the_manual_runs(tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/nn.md").read_text(), re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})
