import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import HEADER, inline, source, step_of

import thnn.build
from thnn.build import _cache

INCLUDING = source("STEP", '#include "step.h"\n')
LOAD = "import samples; print(samples.step_of(samples.inline()))"


class LoggingCompiler:
    """A $CXX that counts links, and runs `hook` after it has compiled the entry points."""

    def __init__(self, folder):
        self.log, self.hook, self.version = folder / "log", folder / "hook", folder / "version"
        for file in self.log, self.hook, self.version:
            file.touch()
        self.path = folder / "cxx"
        self.path.write_text(
            f"""#!/bin/sh
            [ "$1" = --version ] && exec cat {self.version}
            echo "$*" >>{self.log}
            c++ "$@" && case "$*" in *entry_points*) . {self.hook} ;; esac
            """
        )
        self.path.chmod(0o755)

    @property
    def builds(self):
        return self.log.read_text().count("-shared")


@pytest.fixture(autouse=True)
def compiler(tmp_path, monkeypatch):
    compiler = LoggingCompiler(tmp_path)
    monkeypatch.setenv("CXX", str(compiler.path))
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(__file__), prepend=os.pathsep)  # for samples
    return compiler


def start():
    command = [sys.executable, "-c", LOAD]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def define(file, step):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(f"#define STEP {step}\n")


def test_a_second_load_builds_nothing_here_or_in_another_process(compiler):
    assert inline() is inline(verbose=True)
    assert start().communicate()[0] == "1.0\n"
    assert compiler.builds == 1


def test_the_key_covers_flags_compiler_environment_and_version(compiler, monkeypatch):
    assert [step_of(inline(source("STEP"), copts=[f"-DSTEP={n}"])) for n in (1, 2)] == [1, 2]
    for change in [
        lambda: compiler.version.write_text("13"),
        lambda: monkeypatch.setenv("CPATH", "."),
        lambda: monkeypatch.setattr(_cache, "__version__", "9"),
    ]:
        before = compiler.builds
        change()
        inline(source("STEP"), copts=["-DSTEP=2"])
        assert compiler.builds == before + 1


def test_an_included_file_counts_by_its_contents_alone(compiler):
    for step in 1, 2, 1, 2:
        define("include/step.h", step)
        os.utime("include/step.h", (0, 0))
        assert step_of(inline(INCLUDING, include_dirs=["include"])) == step
    assert compiler.builds == 2


def test_a_new_header_that_comes_first_is_noticed():
    define("second/step.h", 2)
    assert step_of(inline(INCLUDING, include_dirs=["first", "second"])) == 2
    define("first/step.h", 1)
    assert step_of(inline(INCLUDING, include_dirs=["first", "second"])) == 1


def test_a_header_that_was_only_asked_after_is_noticed():
    text = source(
        "STEP", "#if __has_include(<more.h>)\n#define STEP 2\n#else\n#define STEP 1\n#endif\n"
    )
    assert step_of(inline(text, include_dirs=["."])) == 1
    Path("more.h").touch()
    assert step_of(inline(text, include_dirs=["."])) == 2


def test_a_new_header_beside_the_one_that_includes_it_is_noticed():
    define("include/step.h", 1)
    Path("include/inner").mkdir()
    Path("include/inner/shift.h").write_text(INCLUDING)
    assert step_of(inline('#include "inner/shift.h"', include_dirs=["include"])) == 1
    define("include/inner/step.h", 2)
    assert step_of(inline('#include "inner/shift.h"', include_dirs=["include"])) == 2


def test_a_file_of_options_counts():
    for step in 1, 2:
        Path("options").write_text(f"-DSTEP={step}")
        assert step_of(inline(source("STEP"), copts=["@options"])) == step


def test_a_static_library_counts_and_so_does_one_that_now_comes_first():
    Path("first").mkdir()
    for step, archive in (5, "libstep.a"), (6, "libstep.a"), (7, "first/libstep.a"):
        code = f"int step(void) {{ return {step}; }}".encode()
        subprocess.run(["cc", "-xc", "-", "-c", "-o", "step.o"], input=code, check=True)
        subprocess.run(["ar", "rcs", archive, "step.o"], check=True)
        text = source("step()", 'extern "C" int step();\n')
        assert step_of(inline(text, libraries=["step"], library_dirs=["first", "."])) == step


def test_an_edited_header_of_marks_counts():
    Path("shift.h").write_text(source())
    for words in "First.", "Other.":
        Path("my.h").write_text(f"// {words}\n{HEADER}")
        assert words in thnn.build.load("my", "my.h", "shift.h").ops.shift.__doc__


def test_a_file_that_is_edited_during_the_build_is_read_again(compiler):
    define("step.h", 1)
    compiler.hook.write_text("echo '#define STEP 2' >step.h")
    assert step_of(inline(INCLUDING, include_dirs=["."])) == 2


def test_a_file_that_never_rests_is_an_error(compiler):
    define("step.h", 1)
    compiler.hook.write_text("echo >>step.h")
    with pytest.raises(thnn.build.BuildError, match=r"step\.h changed during each of"):
        inline(INCLUDING, include_dirs=["."])


def test_concurrent_processes_and_threads_build_once(compiler):
    processes = [start() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: step_of(inline()), range(3))) == [1] * 3
    assert [process.communicate()[0] for process in processes] == ["1.0\n"] * 3
    assert compiler.builds == 1


@pytest.mark.parametrize("interruption", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_build_leaves_no_entry(compiler, cache, interruption):
    compiler.hook.write_text("touch reached; while kill -0 $PPID; do sleep 0.1; done")
    process = start()
    while not Path("reached").exists():
        assert process.poll() is None
        time.sleep(0.01)
    # A notebook interrupts its kernel alone, and the compilers must not keep it waiting.
    process.send_signal(interruption)
    process.communicate(timeout=50)
    assert not list(cache.glob("*/*/*.json"))
    compiler.hook.write_text("")
    assert step_of(inline()) == 1
    assert not list(cache.glob("*/*/work-*"))


@pytest.mark.parametrize("suffix", ["so", "json"])
def test_a_damaged_entry_is_built_again(compiler, cache, suffix):
    start().communicate()
    (file,) = cache.glob(f"*/*/*.{suffix}")
    os.truncate(file, 1000)
    assert step_of(inline()) == 1
    assert compiler.builds == 2
