"""The GPU bundle's rehearsal: on the fake device, with no environment and a bare Python."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from checkouts import ROOT, run

TOOLS = ROOT / "tools/gpu_bundle"


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """The only folder on the PATH."""
    folder = tmp_path_factory.mktemp("bare")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    for name in "bash", "dirname", "readlink":
        (folder / "bin" / name).symlink_to(shutil.which(name))
    return folder / "bin"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a bundle")
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    run(TOOLS / "build", "--fake", "--output", "archive.tar.gz", version, cwd=folder)
    run("tar", "xf", "archive.tar.gz", cwd=folder)
    return folder / "gpu_bundle"


class Run:
    def __init__(self, bundle, bare, folder, arguments, environment):
        self.logs = folder / "logs"
        self.process = subprocess.Popen(
            [bundle / "run", "--logs", "logs", *arguments],
            cwd=folder,
            env={"PATH": str(bare), **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def wait(self):
        self.output, self.status = self.process.communicate()[0], self.process.returncode
        self.verdicts = dict(re.findall(r"^(\w+) +([A-Z ]*[A-Z]) +\d+ s", self.output, re.M))
        return self

    def log(self, step):
        return (self.logs / f"{step}.log").read_text()


@pytest.fixture
def start(unpacked, bare, tmp_path):
    """Starts a run. `interop` is the text of tests to take that step's place."""

    def start(*arguments, interop=None, **environment):
        if interop:
            path.write_text(f"import os, signal, time, pytest, thnn\n{interop}")
        return Run(unpacked, bare, tmp_path, arguments, environment)

    path = unpacked / "tests/cuda/test_interop.py"
    original = path.read_text()
    yield start
    path.write_text(original)


def test_what_needs_only_python_passes_and_the_rest_is_said_not_to_run(start):
    result = start("--seconds=3000").wait()  # the fake device is slow, and a machine may be busy
    absent = dict.fromkeys(["interop", "torch", "jax", "benchmark", "sanitizer"], "NOT RUN")
    assert result.verdicts == {"machine": "PASSED", "tests": "PASSED", **absent}, result.output
    assert result.status == 3
    assert "built for the fake device" in result.output and result.log("summary") in result.output
    assert {path.stem for path in result.logs.iterdir()} == {"summary", *result.verdicts}
    for text in "no_column_is_left_out", "no_operation_is_left_out", "tests/tensor/", "CudaHalf":
        assert text in result.log("tests")


def test_no_library_comes_from_the_machine_that_built_it(unpacked):
    modules = [path for path in unpacked.glob("[pt]*/**/*.so") if path.name.startswith("_")]
    found = re.findall(r"=> (not found|.+(?= \())", run("ldd", *modules, env={"PATH": os.defpath}))
    outside = {Path(path).name for path in found if not path.startswith(str(unpacked))}
    assert found and outside <= {"libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"}


def test_a_package_of_the_machine_cannot_shadow_the_bundles(start, bare):
    (packages,) = bare.parent.glob("lib/python3.??/site-packages")
    (packages / "tests.py").write_text("raise SystemExit('shadowed')")
    try:
        result = start("machine").wait()
    finally:
        (packages / "tests.py").unlink()
    assert (result.status, result.verdicts) == (0, {"machine": "PASSED"}), result.output


def test_the_rest_runs_after_a_failure_a_crash_and_a_lost_device(start):
    tests = """
def lost(): raise RuntimeError("an illegal address")
def test_fails(): assert 1 == 2
def test_crashes(): os.kill(os.getpid(), signal.SIGSEGV)
def test_loses_the_device(): thnn.cuda.synchronize = lost
@pytest.mark.parametrize("n", range(20))
def test_passes(n): assert n >= 0
"""
    result = start("interop", "machine", interop=tests).wait()
    assert (result.status, result.verdicts) == (1, {"interop": "FAILED", "machine": "PASSED"})
    assert "2 failed, 20 passed, 1 unfinished" in result.output
    for text in "test_fails: assert 1 == 2", "an illegal address", "Segmentation fault":
        assert text in result.log("interop")


def test_a_hang_is_named_and_keeps_to_the_deadline(start):
    began = time.monotonic()
    tests = """
@pytest.mark.parametrize("n", range(3))
def test_hangs(n): signal.signal(signal.SIGINT, signal.SIG_IGN), time.sleep(999)
"""
    result = start("--seconds=24", "interop", "machine", interop=tests).wait()
    assert time.monotonic() - began < 24
    assert result.status == 1 and result.verdicts["machine"] == "PASSED", result.output
    assert result.verdicts["interop"] in ("FAILED", "OUT OF TIME")
    assert re.search(r"test_hangs\[\d\]: it crashed, hung", result.output)


@pytest.mark.parametrize(
    ("tests", "verdict", "status"),
    [
        ("def test_skips(): pytest.skip()\ndef test_passes(): assert thnn", "INCOMPLETE", 3),
        ("pytest.importorskip('absent')", "NOT RUN", 3),
        ("no_tests = True", "NOT RUN", 3),
        ("import absent", "FAILED", 1),
        ("def test_leaves(): os._exit(0)", "FAILED", 1),
    ],
)
def test_what_did_not_run_has_not_passed(start, tests, verdict, status):
    result = start("interop", interop=tests).wait()
    assert (result.status, result.verdicts) == (status, {"interop": verdict}), result.output


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("========= COMPUTE-SANITIZER", "OUT OF TIME"),
        ("========= Error: Race reported between Write\n=========     and Read at f()", "FAILED"),
        ("========= Invalid __global__ read of size 4 bytes\n=========     at f()", "FAILED"),
    ],
)
def test_a_terminated_run_still_tells_what_it_found(start, tmp_path, output, verdict):
    mark = tmp_path / "started"
    tests = f"def test_waits(): print({output!r}), open({str(mark)!r}, 'w'), time.sleep(999)"
    result = start("interop", "machine", interop=tests)
    while not mark.exists() and result.process.poll() is None:
        time.sleep(0.1)
    result.process.send_signal(signal.SIGTERM)
    assert result.wait().status == 1
    assert "Interrupted\n0 of 2 steps passed" in result.log("summary")
    assert result.verdicts["interop"] == verdict
    assert ("at f()" in result.log("summary")) == (verdict == "FAILED")


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["test"], {}, "there is no step named test"),
        (["--logs", "/dev/null/logs"], {}, "cannot write logs"),
        ([], {"PYTHON": "absent"}, "This bundle needs Python 3."),
    ],
)
def test_a_slip_is_refused(start, arguments, environment, message):
    result = start(*arguments, **environment).wait()
    assert result.status == 2 and message in result.output


def test_an_archive_over_the_limit_is_not_written(tmp_path):
    folder, archive = tmp_path / "bundle", tmp_path / "dist/bundle.tar.gz"
    folder.mkdir()
    run(TOOLS / "pack.sh", folder, archive)
    before = archive.read_bytes()
    (folder / "noise").write_bytes(random.randbytes(64 << 20))
    assert "over the limit of 64 MiB" in run(TOOLS / "pack.sh", folder, archive, succeeds=False)
    assert list(archive.parent.iterdir()) == [archive] and archive.read_bytes() == before
