"""Fuzzes one reader, and all that follows it, with atheris. Only CodegenError may come out.

    pip install atheris
    PYTHONPATH=tools/codegen python tests/codegen/fuzz_readers.py header CORPUS -max_total_time=600

The reader is `header`, `yaml` or `arrow`. CORPUS is a folder of small examples, which it extends.
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["thnn_codegen"]):
    from thnn_codegen import dump
    from thnn_codegen.conventions import overloads
    from thnn_codegen.emitters import cpp, lua, python, reference
    from thnn_codegen.emitters.c import entry_points
    from thnn_codegen.errors import CodegenError, Diagnostics
    from thnn_codegen.readers.documents import read_text
    from thnn_codegen.settings import Settings

# Each gives the file's name, and the text that steers the input to its reader.
FRAMES = {
    "header": ("x.h", "", ""),
    "yaml": ("x.cwrap", "[[\n  name: f\n", "\n]]\n"),
    "arrow": ("x.cwrap", "[[\n  f", "\n]]\n"),
}
SETTINGS = Settings(columns=("Long", "CudaHalf"), template_headers=("kernels.h",))
EMITTERS = (
    entry_points.emit_c_header,
    cpp.emit_source,
    lua.emit_module,
    reference.emit_reference,
    python.emit_extension,
    python.emit_stub,
)


def main():
    path, before, after = FRAMES[sys.argv.pop(1)]

    def attempt(data):
        with contextlib.suppress(CodegenError):
            document = read_text(before + data.decode(errors="replace") + after, path, SETTINGS)
            dump.expanded(document.declarations, Diagnostics())
            for exposed in overloads.exposed(document.declarations):
                list(map(dump.describe, exposed.overloads))
            entry_points.emit_entry_points([document], {None: "x.cc"}, SETTINGS)
            for emit in EMITTERS:
                emit([document], SETTINGS).encode()

    atheris.Setup(sys.argv, attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
