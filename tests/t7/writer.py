"""Writes Torch7's files. A list or a dict is a table, and a NumPy array a tensor."""

import dataclasses
import struct

import numpy as np

KINDS = {
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float16": "Half",
    "float32": "Float",
    "float64": "Double",
}
FORMATS = {"binary": {}, "short longs": {"long_size": 4}, "text": {"text": True}}


class Key(dict):
    __hash__ = object.__hash__


class Saved:
    """An instance of a class. With version 0 it has no version."""

    def __init__(self, name, /, version=1, header=None, **fields):
        self.name = name if "." in name else f"nn.{name}"
        self.version, self.header, self.fields = version, header, fields


@dataclasses.dataclass
class Storage:
    values: np.ndarray


@dataclasses.dataclass
class View:
    storage: Storage
    sizes: list
    strides: list
    offset: int = 1


@dataclasses.dataclass
class Function:
    code: bytes
    upvalues: object
    kind: int = 8


def sizes(*numbers):
    return Storage(np.array(numbers))


def holding(name, *modules, **fields):
    return Saved(name, modules=list(modules), **fields)


def graph(inputs, nodes, outputs):
    """A gModule. Each node is a module and the places of what it reads, the inputs coming first."""
    made = []

    def node(reads, **data):
        numbered = {i: x.fields["data"] for i, x in enumerate(reads, 1)}
        data = Key(data, mapindex=numbered | {x: i for i, x in numbered.items()})
        made.append(Saved("graph.Node", data=data, children=[]))
        for source in reads:
            source.fields["children"].append(made[-1])
        return made[-1]

    values = [node([])]
    if inputs > 1:
        split = node(values, nSplitOutputs=inputs)
        values = [node([split], selectindex=i + 1) for i in range(inputs)]
    for module, *reads in nodes:
        values.append(node([values[i] for i in reads], module=module))
    last = node([values[i] for i in outputs])
    return Saved("gModule", innode=made[0], outnode=last, forwardnodes=made, nInputs=inputs)


class Writer:
    def __init__(self, text=False, long_size=8, cuda=False):
        self.text, self.long_size, self.cuda = text, long_size, cuda
        self.data, self.numbers = bytearray(), {}

    def put(self, code, *values):
        if not self.text:
            self.data += struct.pack(f"<{len(values)}{code}", *values)
        elif values:
            self.data += " ".join(map(repr, values)).encode() + b"\n"

    def longs(self, *values):
        self.put("q" if self.long_size == 8 else "i", *values)

    def raw(self, data):
        self.data += data + b"\n" * (self.text and len(data) > 0)

    def string(self, text):
        data = text.encode() if isinstance(text, str) else text
        self.put("i", len(data))
        self.raw(data)

    def is_new(self, kind, value):
        is_new = id(value) not in self.numbers
        self.put("i", kind)
        self.put("i", self.numbers.setdefault(id(value), (len(self.numbers) + 1, value))[0])
        return is_new

    def class_name(self, name, version=1):
        if version:
            self.string(f"V {version}")
        self.string(name)

    def array_class(self, values, suffix):
        kind = KINDS[values.dtype.name]
        kind = f"Cuda{kind.removeprefix('Float')}" if self.cuda else kind
        self.class_name(f"torch.{kind}{suffix}")

    def storage(self, values):
        self.array_class(values, "Storage")
        self.longs(values.size)
        if values.itemsize == 1:
            self.raw(values.tobytes())
        elif values.dtype == np.int64:
            self.longs(*values.tolist())
        else:
            self.put(values.dtype.char, *values.tolist())

    def tensor(self, view):
        if isinstance(view, np.ndarray):
            values = np.ascontiguousarray(view)
            strides = [stride // values.itemsize for stride in values.strides]
            view = View(Storage(values.ravel()), values.shape * bool(values.size), strides)
        self.array_class(view.storage.values, "Tensor")
        self.put("i", len(view.sizes))
        self.longs(*view.sizes)
        self.longs(*view.strides[: len(view.sizes)])
        self.longs(view.offset)
        self.value(view.storage if view.sizes else None)

    def value(self, value):
        if value is None:
            self.put("i", 0)
        elif isinstance(value, bool | int | float):
            self.put("i", 5 if isinstance(value, bool) else 1)
            self.put(*("i", int(value)) if isinstance(value, bool) else ("d", value))
        elif isinstance(value, str | bytes):
            self.put("i", 2)
            self.string(value)
        elif isinstance(value, Function):
            if value.kind == 6:
                self.put("i", 6)
            if value.kind == 6 or self.is_new(value.kind, value):
                self.string(value.code)
                self.value(value.upvalues)
        elif isinstance(value, list | dict):
            if self.is_new(3, value):
                items = value.items() if isinstance(value, dict) else enumerate(value, 1)
                items = [(key, item) for key, item in items if item is not None]
                self.put("i", len(items))
                for key, item in items:
                    self.value(key)
                    self.value(item)
        elif self.is_new(4, value):
            self.instance(value)

    def instance(self, value):
        if isinstance(value, Storage):
            self.storage(value.values)
        elif isinstance(value, Saved):
            self.class_name(value.name, value.version)
            if value.header:
                self.value(value.header)
            self.value(value.fields)
        else:
            self.tensor(value)


def serialized(value, **options):
    writer = Writer(**options)
    writer.value(value)
    return bytes(writer.data)
