import os
import re
import subprocess

import pytest


def test_the_example_learns_exclusive_or():
    printed = subprocess.run([os.environ["EXAMPLE"]], capture_output=True, text=True, check=True)
    answers = [float(value) for value in re.findall(r"xor \d = (\S+)", printed.stdout)]
    assert answers == pytest.approx([0, 1, 1, 0], abs=0.02)
