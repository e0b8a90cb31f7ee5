"""Wrote recorded/, with the build of commit 572a67b. Running it with another would void the pin.

bazel run //tests/released:record -- FOLDER
"""

import copy
import json
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import safetensors.numpy

import thnn
from tests.nn import catalogue
from tests.released import interface, scenarios
from thnn import nn


def tensors():
    grid = np.arange(-2, 4).reshape(2, 3)
    plain = [thnn.tensor(grid, dtype) for dtype in ["i1", "i2", "i4", "i8", "f2", "f4", "f8"]]
    labelled = scenarios.Labelled([1.5, 2.5])
    labelled.unit = "volt"
    yield from plain
    yield from (tensor.cuda(1) for tensor in plain)
    yield thnn.tensor(grid + 250, "u1")
    yield from (plain[3] > 0, plain[5].t(), plain[5][::-1, ::2], plain[5][0].expand(2, 3))
    yield from (thnn.tensor(2.5), thnn.FloatTensor(), thnn.FloatTensor(0, 3), labelled)
    yield thnn.tensor([np.nan, np.inf, 1e-320])
    yield thnn.SparseTensor([[0, 1], [2, 0]], [1.5, -2.0], (2, 3))


def networks():
    """Each with an input and the shape of its output."""
    yield from catalogue.modules()
    tied = nn.Sequential(first=nn.Linear(4, 4), gate=nn.ReLU(True), last=nn.Linear(4, 4))
    tied["last"].weight, tied["last"].gradWeight = tied["first"].weight, tied["first"].gradWeight
    yield tied, (3, 4), (3, 4)
    yield nn.Sequential(scenarios.Gain(4), nn.Dropout(), nn.Linear(4, 2)), (3, 4), (3, 2)
    seeded = nn.RReLU()
    seeded.generator = thnn.Generator(3)
    yield seeded, (3, 4), (3, 4)
    yield nn.LookupTable(5, 3, 0, 1).scale_grad_by_freq(), catalogue.KEYS, (4, 3)
    keyed = [catalogue.KEYS, np.linspace(-1, 2, 4), catalogue.SIZES]
    yield nn.IndexLinear(6, 3, normalize=True), keyed, (2, 3)


def in_training(network, optimizer, input, gradOutput):
    for _ in range(2):
        scenarios.training_step(network, optimizer, input, gradOutput)
    stored = {
        "pickle": pickle.dumps((network, optimizer)),
        "state_dict": safetensors.numpy.save(network.state_dict()),
        "random_state": thnn.default_generator.get_state(),
        "arguments": (input, gradOutput),
    }
    return stored | {"next": scenarios.training_step(network, optimizer, input, gradOutput)}


def stored():
    """Yields names and records. A record is plain data, in which thnn's pickles are bytes."""
    rng = np.random.default_rng(0)
    thnn.default_generator.manual_seed(0)
    for index, tensor in enumerate(tensors()):
        pickles = [pickle.dumps(tensor, protocol) for protocol in (2, 4, 5)]
        yield f"tensor/{index}", {"pickles": pickles, "is": scenarios.described(tensor)}
    for name, generator in ("own", thnn.Generator(2**63 + 5)), ("default", thnn.default_generator):
        scenarios.draws(generator)
        record = {"pickle": pickle.dumps(generator), "state": generator.get_state()}
        yield f"generator/{name}", record | {"next": scenarios.draws(generator)}
    for name, backend in thnn.type2backend.items():
        yield f"backend/{name}", {"pickle": pickle.dumps(backend), "name": name}

    for index, (module, input, shape) in enumerate(networks()):
        arguments = catalogue.realized(input, rng), rng.normal(size=shape)
        converters = ["float", "double"] + ["cuda_double"] * (index % 8 == 0)
        for converter in converters:
            network = getattr(copy.deepcopy(module), converter)()
            adam = nn.Adam(network, 0.01, weight_decay=0.1)
            sgd = nn.SGD(network, 0.01, 0.9, nesterov=index % 2 == 0)
            record = in_training(network, sgd if converter == "float" else adam, *arguments)
            yield f"network/{index}-{type(module).__name__}-{converter}", record
    for criterion, input, target in catalogue.criteria():
        arguments = catalogue.realized(input, rng), target
        scenarios.loss_step(criterion, *arguments)
        record = {"pickle": pickle.dumps(criterion), "arguments": arguments}
        record["next"] = scenarios.loss_step(criterion, *arguments)
        yield f"criterion/{type(criterion).__name__}", record


def main(folder):
    for kind, listing in interface.KINDS.items():
        lines = [f"{json.dumps(name)}: {json.dumps(v)}" for name, v in sorted(listing().items())]
        (folder / f"{kind}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    with zipfile.ZipFile(folder / "format-1.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, record in stored():
            archive.writestr(name, pickle.dumps(record))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
