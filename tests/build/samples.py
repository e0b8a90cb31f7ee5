import numpy as np

import thnn.build

HEADER = """\
MY_API void MY_(shift)(
    THTensor* x,   // [SHAPE ...]
    THTensor* y);  // [OUT] [SHAPE ...]
"""

SOURCE = """\
#include "th/kernel.h"
namespace my {
template <class T, class Exec>
void shift(Exec& exec, th::In<T> x, th::Sized<T> y) {
  const T* from = x.data();
  T* to = y.data();
  exec.for_each(x.numel(), 1, [=] TH_LAMBDA(int64_t i) { to[i] = from[i] + STEP; });
}
}
"""


def source(step=1, before=""):
    return before + SOURCE.replace("STEP", str(step))


def inline(text=None, header=HEADER, **options):
    return thnn.build.load_inline("my", header, text or source(), **{"types": ["Float"]} | options)


def step_of(module):
    return module.ops.shift(np.zeros(1, np.float32)).item()
