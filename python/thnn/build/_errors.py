"""Finds the author's own line in what a compiler or the generator printed."""

from __future__ import annotations

import itertools
import re
import traceback
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# GCC's and the generator's "file:line:", nvcc's "file(line):" and its "at line N of file".
_PLACE = re.compile(
    r"^(?!In file included |\s)(?P<file>.+?)[:(](?P<line>\d+)(?::\d+|\))?: *(?P<text>.*)"
    r"|at line (?P<outer_line>\d+) of (?P<outer_file>.+)",
    re.MULTILINE,
)
_ERROR = re.compile(r"(?:fatal |catastrophic )?error")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_PACKAGE = Path(__file__).parent


class BuildError(RuntimeError):
    """An extension did not build. `filename` and `lineno` give the author's line, if known."""

    def __init__(self, message: str, filename: str | None = None, lineno: int | None = None):
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno


@dataclass
class Authors:
    """The author's files: those in `folders`, and texts, which are known by a label."""

    folders: Sequence[Path]
    labels: Mapping[Path, str]

    def blame(self, output: str) -> BuildError:
        output = self._labelled(output).strip()
        places = list(_PLACE.finditer(output))
        errors = [i for i, place in enumerate(places) if _ERROR.match(place["text"] or "")]
        first, second = [*errors, len(places), len(places)][:2]
        # Before an error stand the instantiations that led to it, and after it the candidates.
        context = [place for place in places[:first] if "required" in (place["text"] or "")]
        # A brace that is missing may show only in the code that follows the author's.
        for place in [*places[first : first + 1], *context, *places[first + 1 : second], *places]:
            file = place["file"] or place["outer_file"]
            if errors and self._owns(file):
                line = int(place["line"] or place["outer_line"])
                summary = f"{file}:{line}: {places[first]['text']}\n\n"
                starts_well = first == 0 and output.startswith(f"{file}:{line}:")
                return BuildError(output if starts_well else summary + output, file, line)
        # A template that is absent has no line. The generated code says what to write.
        hint = re.search(r"write in namespace .*", output)
        return BuildError(f"{hint[0]}\n\n{output}" if hint else output)

    def warn(self, output: str) -> None:
        if output := self._labelled(output).strip():
            frames = reversed(traceback.extract_stack())
            ours = itertools.takewhile(lambda f: Path(f.filename).parent == _PACKAGE, frames)
            warnings.warn(output, stacklevel=len([*ours]) + 1)

    def _labelled(self, output: str) -> str:
        output = _COLOUR.sub("", output)
        for file, label in self.labels.items():
            output = output.replace(str(file), label)
        return output

    def _owns(self, file: str) -> bool:
        # A project's folder may hold its virtual environment, and the cache too.
        is_ours = re.search(r"/thnn/include/|/work-\w+/(entry_points|bindings)\.", file)
        is_inside = any(Path(file).is_relative_to(folder) for folder in self.folders)
        return file in self.labels.values() or (is_inside and not is_ours)
