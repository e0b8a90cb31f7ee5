"""Every module whose fields are its constructor's arguments loads as itself."""

import dataclasses

import numpy as np
import pytest

import thnn
from tests.nn.catalogue import criteria, label, modules, realized
from tests.t7.writer import Saved
from thnn import nn
from thnn.t7._namesakes import NAMESAKES


def as_saved(module):
    """A layer or a criterion whose fields are its constructor's arguments."""
    fields = {f.name.rstrip("_"): getattr(module, f.name) for f in dataclasses.fields(module)}
    fields |= {name: module.stored_tensor(name).numpy() for name in module.stored}
    fields |= {x: getattr(module, x, None) for x in ("ceil_mode", "count_include_pad")}
    fields |= {"divide": True, "train": getattr(module, "is_training", None)}
    for name in {"connTable", "paddingValue", "ignoreIndex", "dim", "dimension", "index", "pos"}:
        if fields.get(name) is not None:
            fields[name] = fields[name] + (name == "paddingValue" or np.all(fields[name] >= 0))
            fields[name] = (
                np.asarray(fields[name]).tolist() if name != "connTable" else fields[name]
            )
    for name in "weights", "constant_scalar":
        if isinstance(fields.get(name), list):
            fields[name] = np.array(fields[name], float)
    if isinstance(module, nn.Dropout):
        fields["v2"] = not fields.pop("v1")
    elif isinstance(module, nn.IndexLinear):
        fields |= {"offset": fields.pop("keysOffset") - 1, "normalize": 0}
    elif isinstance(module, nn.Narrow):
        fields["index"] = fields.pop("offset") + 1
    elif isinstance(size := fields.pop("size", None), int):
        fields["size" if hasattr(module, "beta") else "scale_factor"] = size
    elif size:
        fields |= {f"o{axis.lower()}": n for axis, n in zip(module.axes, size, strict=True)}
    return Saved(type(module).__name__, **fields)


def is_plain(case):
    return f"nn.{label(case)}" in NAMESAKES and dataclasses.is_dataclass(case[0])


@pytest.mark.parametrize("case", [*filter(is_plain, modules())], ids=label)
def test_every_layer(load, case):
    module, rng = case[0].double().reset(), np.random.default_rng(0)
    x, dy, results = realized(case[1], rng), rng.normal(size=case[2]), []
    for each in load(as_saved(module)), module:
        thnn.default_generator.manual_seed(0)
        each.zero_grad()
        results.append([each(x), each.backward(x, dy), [*map(np.array, each.parameters()[1])]])
        assert type(each) is type(module)
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("case", [*filter(is_plain, criteria())], ids=label)
def test_every_criterion(load, case):
    x = realized(case[1], np.random.default_rng(0))
    assert load(as_saved(case[0]))(x, case[2]) == case[0](x, case[2])
