"""bazelw on machines that lack something, with stand-ins for the programs that it calls."""

import shutil
import subprocess

import pytest
from checkouts import ROOT, run

UTILITIES = "bash cat cut dirname flock grep mkdir mv readlink rm sed sha256sum sleep touch uname"

# Makes an environment whose pip only creates its target and whose Bazel prints its arguments.
CLIENT = r"""
echo created >> "$THNN_CACHE/log"
[[ -e $THNN_CACHE/offline ]] && exit 1
while [[ $1 != --prefix ]]; do shift; done
sleep 0.2
mkdir -p "$2/bin"
echo 'while [[ $1 != --target ]]; do shift; done; mkdir -p "$2"' > "$2/bin/python"
echo 'printf "<%s>" "$@"' > "$2/bin/bazel-real"
chmod +x "$2"/bin/*
"""


@pytest.fixture
def machine(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "cache").mkdir()
    for name in [*UTILITIES.split(), "chmod"]:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return tmp_path


def install(machine, name, script):
    (machine / "bin" / name).write_text(f"#!{shutil.which('bash')}\n{script}")
    (machine / "bin" / name).chmod(0o755)


def environment(machine, **more):
    return {"PATH": str(machine / "bin"), "THNN_CACHE": str(machine / "cache"), **more}


def test_with_no_client_it_says_what_to_install(machine):
    output = run(ROOT / "bazelw", "build", env=environment(machine), succeeds=False)
    assert "micromamba" in output
    assert "Bazelisk" in output


def test_with_no_client_it_hands_over_to_bazelisk(machine):
    install(machine, "bazelisk", 'printf "<%s>" "$@"')
    env = environment(machine, THNN_PYTHON_VERSION="3.12")
    assert run(ROOT / "bazelw", "--batch", "run", "//:x", "--", "a b", env=env) == (
        "<--batch><run><--@rules_python//python/config_settings:python_version=3.12><//:x><--><a b>"
    )


def test_an_unsupported_python_is_refused(machine):
    env = environment(machine, THNN_PYTHON_VERSION="2.7")
    assert "expected 3.11" in run(ROOT / "bazelw", "build", env=env, succeeds=False)


def test_concurrent_first_uses_create_one_environment(machine):
    install(machine, "micromamba", CLIENT)
    command = [ROOT / "bazelw", "run", "//:x", "--", "a b"]
    users = [
        subprocess.Popen(command, env=environment(machine), stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    for user in users:
        output, _ = user.communicate()
        assert "<run><--config=conda>" in output
        assert output.endswith("<//:x><--><a b>")
    assert (machine / "cache/log").read_text() == "created\n"


def test_a_failed_installation_is_tried_again(machine):
    install(machine, "micromamba", CLIENT)
    (machine / "cache/offline").touch()
    run(ROOT / "bazelw", "build", env=environment(machine), succeeds=False)
    (machine / "cache/offline").unlink()
    assert "<build>" in run(ROOT / "bazelw", "build", env=environment(machine))
