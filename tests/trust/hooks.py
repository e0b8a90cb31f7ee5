"""What THNN.h says in prose alone, for `thnn.testing`."""

import numpy as np


def indices(*bounds, first=0):
    """Rows of indices that are reals, one for each named axis, and then any values."""

    def hook(draw):
        rows = draw.uniform(-2, 2)
        for place, bound in enumerate(bounds):
            rows[..., place] = draw.integers(first, first + draw[bound], draw.shape[:-1])
        return rows

    return hook


def sample_sizes(draw):
    ends = np.sort(draw.integers(0, draw["entries"] + 1))
    ends[-1:] = draw["entries"]
    return np.diff(ends, prepend=0)


def bag_offsets(draw):
    offsets = np.sort(draw.integers(0, draw["entries"] + 1))
    offsets[:1] = 0
    return offsets


def distinct_offsets(*axes):
    """Where two values have the same offset, a device may keep either."""

    def hook(draw):
        count = int(np.prod(draw.shape[-len(axes) :]))
        room = int(np.prod([draw[axis] for axis in axes]))
        return np.resize(draw.rng.permutation(max(room, count))[:count], draw.shape)

    return hook


def at_least(axis):
    return lambda draw: draw[axis] + draw.pick(range(3))


def keys(draw):
    return draw.integers(0, draw["rows"]) - draw["keysOffset"]


def one_or(axis):
    return lambda draw: draw.pick([1, draw[axis]])


VALUES = {
    "Attention_*": {
        mask + axis.title(): one_or(axis)
        for mask in ("added", "masked")
        for axis in ("batch", "heads", "queries")
    },
    "BCECriterion_*": {"input": (0.01, 0.99), "target": (0, 1)},
    "BatchNormalization_*": {"running_var": (0.1, 2)},
    "FeatureLPPooling_*": {"input": (0.1, 2)},
    "IndexLinear_*": {
        "columns": lambda draw: draw["outputs"] + draw.pick([0, 4]),
        "keys": keys,
        "runningKeys": keys,
        "sizes": sample_sizes,
        "cumSumSizes": lambda draw: draw["sizes"].cumsum(),
    },
    "IndexLinear_updateParameters": {"cumSumSizes": None},
    "LookupTable_accGradParameters": {
        "input": (0, "rows"),
        "gradOutput": lambda draw: draw.uniform(-2, 2, (*draw["input"].shape, draw["width"])),
    },
    "LookupTableBag_*": {"input": (0, "rows"), "offsets": bag_offsets},
    "MultiLabelMarginCriterion_*": {
        "target": lambda draw: draw.integers(-1, min(draw["classes"], 9))
    },
    "SparseLinear_updateOutput": {"input": indices("batch", "columns", first=1)},
    "SparseLinear_*": {"lastInput": indices("columns", "columns", first=1)},  # any sample will do
    "SparseLinear_legacy*": dict.fromkeys(["input", "lastInput"], indices("columns", first=1)),
    "*ConvolutionMap_*": {"connTable": indices("nInputPlane", "nOutputPlane")},
    "*FractionalMaxPooling_*": {"randomSamples": (0, 1)},
    "SpatialMaxUnpooling_*": {
        "indices": distinct_offsets("oheight", "owidth"),
        "oheight": at_least("H"),
        "owidth": at_least("W"),
    },
    "VolumetricMaxUnpooling_*": {
        "indices": distinct_offsets("oT", "oH", "oW"),
        "oT": at_least("T"),
        "oH": at_least("H"),
        "oW": at_least("W"),
    },
    "Sqrt_*": {"input": (0.1, 2), "eps": (0, 1)},
}
