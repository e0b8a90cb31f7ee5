"""The `thnn-codegen` command."""

from __future__ import annotations

import argparse
import dataclasses
import gc
import os
import re
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any

from thnn_codegen.errors import CodegenError, Diagnostics, nearest
from thnn_codegen.model import type_table
from thnn_codegen.outputs import write_all, write_stdout
from thnn_codegen.settings import PLUGINS, Settings

_OUTPUTS = {
    "cwrap_out": "the headers as YAML .cwrap text",
    "c_header": "concrete C prototypes",
    "python_source": "the C++ source of a Python extension",
    "python_stub": "its .pyi stub",
    "python_loader": "its __init__.py, where it is shipped as a package",
    "cpp_header": "the header of the generic C++ API",
    "cpp_source": "its source",
    "lua_module": "a LuaJIT FFI module",
    "reference": "a Markdown reference page",
}
_NAME = r"[A-Za-z_]\w*"
_HEADER = r'[^"\\\x00-\x1f]*'


def main(argv: Sequence[str] | None = None) -> int:
    diagnostics = Diagnostics()
    failure = None
    # The model has no cycles, so scanning it as it grows would be wasted work.
    collecting = gc.isenabled()
    gc.disable()
    try:
        args = _parser().parse_args(argv)
        diagnostics.strict = args.strict
        args.run(args, diagnostics)
    except CodegenError as error:
        failure = error
    finally:
        if collecting:
            gc.enable()
    for warning in diagnostics.warnings:
        print(warning, file=sys.stderr)
    if failure:
        print(failure, file=sys.stderr)
    return 1 if failure else 0


def _dump(args: argparse.Namespace, diagnostics: Diagnostics) -> None:
    from thnn_codegen.dump import dump

    write_stdout(dump(args.file, args.stage, _settings(args), diagnostics))


def _generate(args: argparse.Namespace, diagnostics: Diagnostics) -> None:
    from thnn_codegen.generate import generate

    outputs = {key: getattr(args, key) for key in _OUTPUTS if getattr(args, key)}
    entry_points: dict[str | None, str] = {}
    for text in args.entry_points:
        family, equals, path = text.partition("=")
        key = family if equals else None
        if key in entry_points:
            args.fail(f"--entry-points is given twice for {key or 'the remaining families'}")
        entry_points[key] = path if equals else text
    paths = [*outputs.values(), *entry_points.values()]
    if not paths:
        args.fail("name at least one output, such as --entry-points FILE")
    taken = {os.path.realpath(path): "an input" for path in args.inputs}
    for path in paths:
        if use := taken.get(os.path.realpath(path)):
            args.fail(f"the output {path} is also {use}")
        taken[os.path.realpath(path)] = "another output"
    settings = _settings(args)
    if args.cpp_header and not settings.cpp_include:
        name = os.path.basename(args.cpp_header)
        if args.cpp_source and not re.fullmatch(_HEADER, name):
            args.fail(f"argument --cpp-header: {name!r} is not the path of a header")
        settings = dataclasses.replace(settings, cpp_include=name)
    if args.cpp_source and not settings.cpp_include:
        args.fail("--cpp-source needs --cpp-header or --cpp-include")
    write_all(generate(args.inputs, outputs, entry_points, settings, diagnostics))


def _extension(args: argparse.Namespace, diagnostics: Diagnostics) -> None:
    from thnn_codegen.extension import Extension

    extension = Extension(
        args.module,
        args.header,
        args.templates,
        args.cuda_templates,
        args.types,
        args.cuda_types,
        args.namespace,
    )
    write_all(extension.generate(args.folder, diagnostics))


def _settings(args: argparse.Namespace) -> Settings:
    values: dict[str, Any] = {}
    for field in dataclasses.fields(Settings):
        value = getattr(args, field.name, None)
        if isinstance(value, list):
            value = dict(value) if field.name in ("defines", "python_options") else tuple(value)
        if value is not None:
            values[field.name] = value
    if values.get("columns") == ():
        args.fail("--columns needs at least one column")
    return Settings(**values)


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise argparse.ArgumentTypeError(f"{text!r} is not {what}")
        return text

    return check


def _list_of(known: Collection[str], meant: Callable[[str], str]) -> Callable[[str], list[str]]:
    def split(text: str) -> list[str]:
        names = list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"unknown {name!r}; did you mean '{meant(name)}'?")
        return names

    return split


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    return name, value if equals else "1"


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        write_stdout(self.format_help())  # argparse would ignore a failure


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="thnn-codegen",
        description="Turns annotated C headers and .cwrap files into entry points and bindings.",
        epilog="@FILE reads more arguments from FILE, one a line.",
        fromfile_prefix_chars="@",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    generate = commands.add_parser("generate", help="write every output named, or none")
    generate.set_defaults(run=_generate, fail=generate.error)
    generate.add_argument("inputs", nargs="+", metavar="INPUT", help="a header or a .cwrap file")
    group = generate.add_argument_group("outputs")
    group.add_argument(
        "--entry-points",
        action="append",
        default=[],
        metavar="[FAMILY=]FILE",
        help='the extern "C" functions of one family, or of all the others',
    )
    for key, text in _OUTPUTS.items():
        group.add_argument("--" + key.replace("_", "-"), metavar="FILE", help=text)
    _add_reading_options(generate)
    _add_emitter_options(generate)

    extension = commands.add_parser("extension", help="write what a Python extension is built of")
    extension.set_defaults(run=_extension, strict=True)
    extension.add_argument("module", metavar="MODULE", help="its name, which may be dotted")
    extension.add_argument("header", metavar="HEADER", help="the prototypes and marks")
    extension.add_argument("folder", metavar="FOLDER", help="where to write")
    extension.add_argument("--namespace", metavar="NS", help="of the templates (default: MODULE's)")
    for flag, metavar, text in [
        ("--templates", "H", "headers that define the kernels"),
        ("--cuda-templates", "H", "more of them, for nvcc alone"),
        ("--types", "COLUMN", "on the CPU, such as Float"),
        ("--cuda-types", "COLUMN", "such as Cuda"),
    ]:
        extension.add_argument(flag, nargs="*", default=[], metavar=metavar, help=text)

    dump = commands.add_parser("dump", help="print what was read, as JSON")
    dump.set_defaults(run=_dump, fail=dump.error)
    dump.add_argument("file", metavar="FILE", help="a header or a .cwrap file")
    dump.add_argument(
        "--stage",
        choices=("parsed", "expanded", "overloads"),
        default="parsed",
        help="as written (default), after preprocessing, or as the overloads that Python tries",
    )
    _add_reading_options(dump)
    return parser


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--strict", action="store_true", help="make unknown keys and unused marks errors")
    add(
        "--columns",
        type=_list_of(type_table.COLUMNS, type_table.nearest_column),
        metavar="A,B",
        help="element types (default: Float,Double; CudaHalf,Cuda,CudaDouble for a CUDA header)",
    )
    add(
        "--symbol",
        type=_matching(
            r"(?=.*\{name\})(?!\d)(\w|\{column\}|\{name\})+", "a name that holds {name}"
        ),
        metavar="PATTERN",
        help="C symbols, as in MY_{column}{name} (default: from the header's name macro)",
    )
    add(
        "--no-strict-marks",
        dest="strict_marks",
        action="store_false",
        help="let kernels write tensors that have no mark",
    )
    add(
        "--define",
        "-D",
        dest="defines",
        action="append",
        type=_assignment,
        metavar="NAME[=VALUE]",
        help="a macro for the header's #if lines",
    )


def _add_emitter_options(parser: argparse.ArgumentParser) -> None:
    scoped = _matching(rf"{_NAME}(::{_NAME})*", "a C++ name")
    header = _matching(_HEADER, "the path of a header")
    library = _matching(r"\w[\w.+-]*", "the name of a library")
    plugins = _list_of(PLUGINS, lambda name: nearest(name, PLUGINS))
    defaults = Settings()
    group = parser.add_argument_group("emitters")

    def add(
        flag: str, kind: Callable[[str], object], metavar: str, text: str, many: str = ""
    ) -> None:
        default = getattr(defaults, many or flag[2:].replace("-", "_"))
        if default:
            text += f" (default: {default if isinstance(default, str) else ','.join(default)})"
        if many:
            text += "; may be repeated"
            group.add_argument(
                flag, type=kind, metavar=metavar, help=text, dest=many, action="append"
            )
        else:
            group.add_argument(flag, type=kind, metavar=metavar, help=text)

    add("--namespace", scoped, "NS", "where entry points find the kernel templates")
    add("--include-prefix", header, "DIR", "entry points include DIR/<family>.h")
    add("--template-header", header, "H", "include this instead", "template_headers")
    add("--executor", scoped, "TYPE", "th::CpuExecutor or thc::CudaExecutor, unless given")
    add("--executor-header", header, "H", "the header of the executor")
    add("--include", header, "H", "one more header for generated sources", "includes")
    add("--abi-tag", _matching(_NAME, "a C name"), "TAG", "C, C++ and Lua call SYMBOL_TAG")
    add("--module", _matching(rf"{_NAME}(\.{_NAME})*", "a module name"), "NAME", "Python module")
    add("--plugins", plugins, "A,B", f"parts of the extension: {', '.join(PLUGINS)}")
    add("--python-option", _assignment, "KEY=VALUE", "for the Python emitter", "python_options")
    add("--cpp-namespace", scoped, "NS", "the namespace of the generic C++ API")
    add("--cpp-include", header, "H", "how its source includes its header")
    add("--library", library, "NAME", "Lua loads CPU kernels from libNAME.so")
    add("--cuda-library", library, "NAME", "the same for CUDA kernels")
    add("--title", str, "TEXT", "the title of the reference page")
