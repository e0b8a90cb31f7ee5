"""The default thread count, from the environment and from made-up control groups."""

import os
import subprocess
from collections import namedtuple

import pytest

Counts = namedtuple("Counts", ["quota", "default", "in_process"])

UNLIMITED = 2**63 - 1
CPUS = os.sched_getaffinity(0)


def counts(root, files=(), cpus=CPUS, **environment):
    for name, text in dict(files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    inherited = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    output = subprocess.check_output(
        [os.environ["PRINT_THREAD_COUNT"], root],
        env=inherited | environment,
        preexec_fn=lambda: os.sched_setaffinity(0, cpus),
    )
    return Counts(*map(int, output.split()))


def version_2(group, limits, top="/", mount="/groups"):
    spelt = mount.replace(" ", "\\040")
    return {
        "proc/self/cgroup": f"0::{group}",
        "proc/self/mountinfo": "20 1 8:1 / / rw - ext4 /dev/disk rw\n"
        f"30 20 0:26 {top} {spelt} rw shared:4 - cgroup2 cgroup2 rw,nsdelegate",
    } | {f"{mount[1:]}{folder}/cpu.max": limit for folder, limit in limits.items()}


def version_1(group, quotas, top="/"):
    files = {
        "proc/self/cgroup": f"4:cpu,cpuacct:{group}\n3:cpuset:/elsewhere\n0::/",
        "proc/self/mountinfo": f"30 20 0:26 {top} /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "31 20 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 20 0:28 / /unified rw - cgroup2 cgroup2 rw",
        "cpuset/cpu.cfs_quota_us": "1",
        "cpuset/cpu.cfs_period_us": "1",
    }
    for folder, quota in quotas.items():
        files |= {f"cpu{folder}/cpu.cfs_quota_us": quota, f"cpu{folder}/cpu.cfs_period_us": "50000"}
    return files


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({}, UNLIMITED),
        (version_2("/", {"": "300000 100000"}), 3),
        (version_2("/", {"": "250000 100000"}), 3),
        (version_2("/", {"": "1000 100000"}), 1),
        (version_2("/", {"": "max 100000"}), UNLIMITED),
        (version_2("/", {"": "100000 0"}), UNLIMITED),
        (version_2("/a/b:c", {"/a": "5 1", "/a/b:c": "4 1", "/other": "1 1"}), 4),
        (version_2("/a/b/c", {"/a": "5 1", "/a/b": "max 1", "/a/b/c": "7 1"}), 5),
        (version_2("/pod/job", {"": "9 1", "/job": "6 1"}, top="/pod"), 6),
        (version_2("/pods", {"": "9 1"}, top="/pod"), UNLIMITED),
        (version_2("/../outside", {"": "9 1"}), UNLIMITED),
        (version_2("/", {"": "8 1"}, mount="/my groups"), 8),
        (version_2("no path", {"": "8 1"}), UNLIMITED),
        (version_1("/", {"": "-1"}), UNLIMITED),
        (version_1("/docker/id", {"": "200000"}, top="/docker/id"), 4),
        (version_1("/a/b", {"": "-1", "/a": "125000", "/a/b": "-1"}), 3),
        ({"proc/self/cgroup": "?\n:", "proc/self/mountinfo": "\n - cgroup"}, UNLIMITED),
    ],
)
def test_quotas(files, quota, tmp_path):
    assert counts(tmp_path, files)[:2] == (quota, min(quota, len(CPUS)))


def test_the_affinity_mask(tmp_path):
    assert counts(tmp_path, version_2("/", {"": "4 1"}), cpus={min(CPUS)}) == (4, 1, 1)


@pytest.mark.parametrize(
    ("environment", "count"),
    [
        ({"OMP_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": " 5,2,1"}, 5),
        ({"OMP_NUM_THREADS": "3", "THNN_NUM_THREADS": "7"}, 7),
        ({"OMP_NUM_THREADS": "3", "THNN_NUM_THREADS": ""}, 3),
        ({"OMP_NUM_THREADS": "-2", "THNN_NUM_THREADS": "many"}, 1),
        ({"OMP_NUM_THREADS": "9" * 30}, 1024),
    ],
)
def test_the_environment_comes_first(environment, count, tmp_path):
    assert counts(tmp_path, cpus={min(CPUS)}, **environment).in_process == count
