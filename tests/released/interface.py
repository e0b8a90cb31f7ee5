"""Lists what this build offers: for each kind of thing, a dict from a name to its call forms.

A form is a list of parameters as Python spells them, such as ["x", "*", "out=None"]. One that
goes by position alone starts with a slash.
"""

import ast
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import tests.cuda.python.fake_backend  # noqa: F401
import thnn

MODULES = ["thnn", "thnn.cuda", "thnn.nn", "thnn.ops", "thnn.typing", "thnn_codegen"]
RULES = ["tools/codegen/defs.bzl", "lua/defs.bzl"]


def _form(signature):
    def plain(parameter):
        literal = isinstance(parameter.default, int | float | str | tuple | list | dict | None)
        default = parameter.default if literal or parameter.default is parameter.empty else ...
        return parameter.replace(annotation=parameter.empty, default=default)

    form = []
    for parameter in signature.parameters.values():
        starred = any(item.startswith("*") for item in form)
        form += ["*"] if parameter.kind is parameter.KEYWORD_ONLY and not starred else []
        prefix = "/" if parameter.kind is parameter.POSITIONAL_ONLY else ""
        form += [prefix + str(plain(parameter))]
    return form


def forms_of(value):
    try:
        return [_form(inspect.signature(value))]
    except (TypeError, ValueError):
        return []


def accepts(form, released):
    """Whether every call of the released form means the same in `form`."""

    def split(items):
        stars = [place for place, item in enumerate(items) if item.startswith("*")]
        end = stars[0] if stars else len(items)
        return items[:end], [item for item in items[end:] if item != "*"]

    def covers(item, old):
        (name, _, default), (old_name, _, old_default) = item.partition("="), old.partition("=")
        return (name == old_name or old.startswith("/")) and old_default in ("", default)

    (positional, named), (old_positional, old_named) = split(form), split(released)
    added = positional[len(old_positional) :] + named
    return (
        len(positional) >= len(old_positional)
        and all(map(covers, positional, old_positional))
        and all(any(covers(item, old) for item in added) for old in old_named)
        and all("=" in item or item.startswith("*") or item in old_named for item in added)
    )


def _members(kind):
    """What a class adds to its nearest public base, which lists the rest."""
    base = next(b for b in kind.__mro__[1:] if not b.__name__.startswith("_"))
    added = [name for name in dir(kind) if not hasattr(base, name) and name != "__post_init__"]
    protocols = [name for name in added if name.endswith("__") and callable(getattr(kind, name))]
    return protocols + [name for name in added if not name.startswith("_")]


def _stub_forms(path, prefix):
    """The forms of the functions and methods in a stub, overloads included."""
    found = {}
    for outer in ast.parse(Path(path).read_text()).body:
        is_class = isinstance(outer, ast.ClassDef)
        for node in outer.body if is_class else [outer]:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                for argument in ast.walk(node.args):
                    argument.annotation = None
                function = eval(f"lambda {ast.unparse(node.args)}: None")
                owner = outer.name.removesuffix("Methods") + "." if is_class else ""
                found.setdefault(f"{prefix}.{owner}{node.name}", []).extend(forms_of(function))
    return found


def python():
    found = {}
    for module in map(importlib.import_module, MODULES):
        exported = getattr(module, "__all__", None)
        for name, value in list(vars(module).items()):
            generated = isinstance(value, thnn._runtime.Callable)
            if generated or name in (exported or ()) or value is thnn.SparseTensor:
                found[f"{module.__name__}.{name}"] = forms_of(value)
                is_home = inspect.isclass(value) and module is not thnn.typing
                for member in _members(value) if is_home else ():
                    found[f"{module.__name__}.{name}.{member}"] = forms_of(getattr(value, member))
    for module in thnn._THNN, thnn._THCUNN:
        kernels = [name for name in vars(module) if name.startswith(("Float", "Double", "Cuda"))]
        found |= {f"{module.__name__}.{name}": [] for name in kernels}
    folder = Path(thnn.__file__).parent
    # The stub tells overloads apart.
    return found | _stub_forms(folder / "_tensor.pyi", "thnn")


def kernels():
    """The C parameters of each kernel, on each device, and the results of its `ops` form."""

    def spelled(parameter):
        kind = "real tensor" if parameter.generic else parameter.dtype or parameter.type
        return f"{parameter.name}: {kind}" + (" or null" if parameter.optional else "")

    found = {}
    for key in "THNNFloatBackend", "THNNCudaBackend":
        for name, kernel in thnn.type2backend[key].methods.items():
            found[f"{key}.{name}"] = [[spelled(parameter) for parameter in kernel.parameters]]
            results = [p.name for p in getattr(thnn.ops, name).parameters if p.returned]
            found[f"results of {name}"] = [results]
    return found


def symbols():
    found = {}
    for library in os.environ["LIBRARIES"].split():
        options = "--dynamic", "--defined-only", "--just-symbols", "--without-symbol-versions"
        listing = _run("nm", *options, library)
        names = [name for name in listing.split() if re.match("TH(?!CFake)", name)]
        found |= {f"{Path(library).name} {name}": [] for name in names}
    return found


def headers():
    installed = json.loads(Path("tools/packaging/wheel_manifest.json").read_text())
    return {path: [] for path in installed if path.startswith(("thnn/include/", "thnn/lib/"))}


def _evaluate(path):
    """Runs a .bzl file, which is Python enough, with stand-ins for all of Bazel but `rule`."""

    def load(label, *names, **renamed):
        target = label.replace(":", "/")
        ours = Path(target[2:]) if label.startswith("//") else path.parent / target[1:]
        loaded = _evaluate(ours) if not label.startswith("@") and ours.exists() else {}
        for alias, name in ({name: name for name in names} | renamed).items():
            scope[alias] = loaded.get(name, MagicMock())

    def rule(attrs=(), **_):
        return eval(f"lambda *, name, {'=None, '.join([*attrs, 'tags'])}=None: None")

    scope = dict.fromkeys(["Label", "attr", "provider", "struct", "depset", "CcInfo"], MagicMock())
    scope.update(load=load, rule=rule)
    exec(path.read_text(), scope)
    return scope


def rules():
    found = {}
    for file in RULES:
        scope = _evaluate(Path(file))
        for name, value in scope.items():
            if inspect.isfunction(value) and name not in ("load", "rule") and name[0] != "_":
                (form,) = forms_of(value)
                found[f"{file} {name}"] = [[item for item in form if not item.startswith("_")]]
    return found


def flags():
    found = {}
    for command in "generate", "dump":
        text = _run(sys.executable, "-m", "thnn_codegen", command, "--help")
        found |= {f"{command} {flag}": [] for flag in re.findall(r"\[(--?\w[\w-]*)", text)}
    return found


def lua():
    return {name: [] for name in _run(os.environ["LUA_NAMES"]).split()}


def _run(*command):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(
        command, env=environment, check=True, capture_output=True, text=True
    ).stdout


KINDS = {kind.__name__: kind for kind in (python, kernels, symbols, headers, rules, flags, lua)}
