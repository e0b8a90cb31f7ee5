"""Every Python block of the docs runs. A page's blocks share their variables."""

import builtins
import re
import shutil
from pathlib import Path

import pytest
import yaml_blocks

import tests.cuda.python.fake_backend  # noqa: F401
import thnn

# A statement, and under it a comment with the error that it raises.
REFUSED = re.compile(r"^(.+)\n# (\w+Error): (.+)$", re.MULTILINE)


def pages():
    for path in [Path("README.md"), *sorted(Path("docs").glob("*.md"))]:
        if code := "\n".join(re.findall(r"```python\n(.*?)```", path.read_text(), re.DOTALL)):
            yield pytest.param(
                code, id=path.stem + "-with_peers" * bool(re.search("import (torch|jax)", code))
            )


def refused(statement, kind, message, scope):
    with pytest.raises(getattr(builtins, kind), match=re.escape(message.removesuffix("..."))):
        exec(statement, scope)


@pytest.mark.parametrize("code", list(pages()))
def test_the_blocks_run(code, tmp_path, monkeypatch):
    for header in Path("tests/docs").glob("*.h"):
        shutil.copyfile(header, tmp_path / header.name)
    monkeypatch.setenv("THNN_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    code = REFUSED.sub(lambda match: f"refused(*{match.groups()}, globals())", code)
    exec(code, {"refused": refused, "mine": yaml_blocks, "thnn": thnn})
