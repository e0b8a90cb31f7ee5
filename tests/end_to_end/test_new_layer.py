"""The two blocks of "Adding a layer" in docs/architecture.md are all that a layer needs."""

import re

from checkouts import ROOT, copy_sources, workspace

# Each language checks that -3 and 1 give -0.75 and 0.5, with slopes of 0.0625 and 0.25.
PYTHON = """
import pickle

import numpy as np

import tests.cuda.python.fake_backend
import thnn
from thnn import nn

x, y, slopes = np.array([-3.0, 1]), [-0.75, 0.5], [0.0625, 0.25]
assert thnn.ops.SoftSign_updateOutput(x).tolist() == y
assert thnn.ops.SoftSign_updateGradInput(x, np.ones(2)).tolist() == slopes
for converter, device in ("float", "cpu"), ("double", "cpu"), ("cuda_half", "cuda:0"):
    layer = pickle.loads(pickle.dumps(getattr(nn.SoftSign(), converter)()))
    assert (repr(layer), layer.prototype.device) == ("SoftSign()", device)
    assert layer(x).tolist() == y
    assert layer.backward(x, np.ones(2)).tolist() == slopes
"""

C = """
#include "thnn/THNN_api.h"

int main(void) {
  float values[] = {-3, 1};
  const int64_t size[] = {2};
  THTensor* x = THTensor_newFromData(TH_FLOAT, TH_CPU, values, 1, size, NULL);
  THTensor* y = THTensor_new(TH_FLOAT, TH_CPU);
  THNN_FloatSoftSign_updateOutput(NULL, x, y);
  const float* found = y->data;
  return THGetLastError() || found[0] != -0.75f || found[1] != 0.5f;
}
"""

CPP = """
#include "thnn/cpp/api.h"

int main() {
  using th::api::Tensor;
  const Tensor x = Tensor::of<double>({2}, {-3, 1});
  Tensor dx(x.dtype());
  thnn::api::SoftSign_updateGradInput(x, Tensor::of<double>({2}, {1, 1}), dx);
  return dx.to_vector<double>() != std::vector<double>{0.0625, 0.25};
}
"""

LUA = """
local THNN = require "thnn"
local x, y = THNN.FloatTensor({ -3, 1 }), THNN.FloatTensor()
x.THNN.SoftSign_updateOutput(x, y)
assert(y:totable()[1] == -0.75 and y:totable()[2] == 0.5)
"""

BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_test")
load("@rules_python//python:defs.bzl", "py_test")
load("//lua:defs.bzl", "lua_test")

py_test(name = "use", srcs = ["use.py"], deps = ["//tests/cuda/python:fake_backend"])
cc_test(name = "c", srcs = ["use.c"], deps = ["//third_party/thnn"])
cc_test(name = "cpp", srcs = ["use.cc"], copts = ["-std=c++17"], deps = ["//third_party/thnn/cpp"])
lua_test(name = "lua", main = "use.lua", deps = ["//lua:thnn"])
"""


def add_layer(checkout):
    section = (ROOT / "docs/architecture.md").read_text().partition("## Adding a layer")[2]
    prototypes, templates = re.findall(r"```c(?:pp)?\n(.*?)```", section, re.S)[:2]
    family = checkout / re.search(r"`(third_party/\S+\.h)`", section)[1]
    head, end, tail = family.read_text().rpartition("}  // namespace thnn")
    family.write_text(f"{head}{templates}\n{end}{tail}")
    header, mark = checkout / "third_party/thnn/THNN.h", rf"// \[FAMILY \S*\b{family.stem}\].*\n"
    text, count = re.subn(mark, lambda found: f"{found[0]}\n{prototypes}", header.read_text())
    assert count == 1
    header.write_text(text)


def test_it_is_in_every_language_and_on_the_fake_device(tmp_path):
    add_layer(copy_sources(tmp_path))
    files = {"use.py": PYTHON, "use.c": C, "use.cc": CPP, "use.lua": LUA, "BUILD.bazel": BUILD}
    (tmp_path / "tests/new_layer").mkdir()
    for name, text in files.items():
        (tmp_path / "tests/new_layer" / name).write_text(text)
    with workspace(tmp_path) as checkout:
        report = checkout.bazel("test", "--test_output=errors", "//tests/new_layer:all")
    assert report.count("PASSED") == 4
