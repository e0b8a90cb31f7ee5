"""Copies of the repository outside the source tree, and the commands that run in them.

The tests here start Bazel and pip themselves, so `.ci/run end_to_end` runs them, not Bazel.
"""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None, succeeds=True, env=None):
    """Returns everything that the command printed."""
    result = subprocess.run(
        command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (result.returncode == 0) == succeeds, f"{command}:\n{result.stdout[-6000:]}"
    return result.stdout


def copy_sources(destination, folder="."):
    """Copies what git tracks or would track, edits included."""
    source = ROOT / folder
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=source)
    for name in listing.split("\0"):
        if (source / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, destination / name, follow_symlinks=False)
    return destination


def copy_example(destination):
    """examples/downstream, as a module of its own."""
    folder = copy_sources(destination, "examples/downstream")
    for name in ("MODULE.bazel", "WORKSPACE"):
        (folder / name).write_text((folder / name).read_text().replace("../..", str(ROOT)))
    return folder


class Workspace:
    def __init__(self, folder, options):
        self.folder = folder
        self.options = options

    def bazel(self, command, *arguments, succeeds=True):
        options = ["--noshow_progress", *self.options]
        return run(
            ROOT / "bazelw", command, *options, *arguments, cwd=self.folder, succeeds=succeeds
        )

    @contextmanager
    def edited(self, name, change):
        path = self.folder / name
        original = path.read_text()
        assert change(original) != original
        path.write_text(change(original))
        try:
            yield
        finally:
            path.write_text(original)


@contextmanager
def workspace(folder, *options):
    try:
        yield Workspace(folder, options)
    finally:
        # This stops the server and removes its output base from the user's cache.
        run(ROOT / "bazelw", "clean", "--expunge", *options, cwd=folder)
