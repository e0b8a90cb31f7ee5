import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path("tests/extensions").absolute()
# In the order of the numbers that they return.
MODULES = ["pa._kernels", "pb._kernels", "other.pa._kernels", "tk", "m", "z", "TH", "THNN"]
CALL_EACH = """
import importlib, os, sys
import thnn
sys.setdlopenflags(os.RTLD_NOW | getattr(os, sys.argv[1]))
for module in [importlib.import_module(name) for name in sys.argv[2:]]:
    print(module.Intfrom_template(), module.Intfrom_function(), module.Intfrom_static())
"""


def assert_each_runs_its_own(folder, scope="RTLD_LOCAL", order=1, **variables):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])} | variables
    command = [sys.executable, "-c", CALL_EACH, scope, *MODULES[::order]]
    lines = subprocess.check_output(command, env=env, text=True).splitlines()
    assert lines[::order] == [f"{n} {n} {n}" for n in range(1, len(MODULES) + 1)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_in_one_process(scope, order):
    assert_each_runs_its_own(HERE, scope, order)


def test_with_a_library_of_the_same_name_on_the_loaders_path(tmp_path):
    for name in ("libtk.so", "libz.so", "libm.so", "lib_kernels.so"):
        shutil.copy(HERE / "pa/lib_kernels.so", tmp_path / name)
    assert_each_runs_its_own(HERE, LD_LIBRARY_PATH=str(tmp_path))


def test_copied_out_of_the_build(tmp_path):
    for name in MODULES:
        file = Path(name.replace(".", "/") + ".so")
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(HERE / file, tmp_path / file)
    assert_each_runs_its_own(tmp_path)
