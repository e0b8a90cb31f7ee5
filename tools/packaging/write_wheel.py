"""Writes the wheel that kernel_wheel describes in JSON. Equal inputs give equal bytes."""

import base64
import csv
import hashlib
import io
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

from packaging.metadata import Metadata
from packaging.utils import canonicalize_name

from thnn_codegen._version import __version__


def metadata(wheel: dict[str, Any]) -> str:
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", wheel["distribution"]),
        ("Version", wheel["version"]),
        ("Requires-Dist", f"thnn>={__version__}"),
        *(("Requires-Dist", requirement) for requirement in wheel["requires"]),
        *(("License-File", name) for name in wheel["license_files"]),
        *((key, value) for key, values in wheel["metadata"].items() for value in values),
    ]
    if readme := wheel["readme"]:
        kind = {".md": "markdown", ".rst": "x-rst"}.get(Path(readme).suffix, "plain")
        fields.append(("Description-Content-Type", f"text/{kind}"))
    for key, value in fields:
        if len(f"{key}: {value}.".splitlines()) > 1:
            raise ValueError(f"{key} must be one line, but is {value!r}")
    text = "".join(f"{key}: {value}\n" for key, value in fields)
    text += "\n" + Path(readme).read_text("utf-8-sig") if readme else ""
    normal = str(Metadata.from_email(text).version)
    if normal != wheel["version"]:
        raise ValueError(f"write the version {wheel['version']!r} as {normal!r}")
    return text


def contents(wheel: dict[str, Any]) -> dict[str, bytes]:
    info = (
        f"{canonicalize_name(wheel['distribution']).replace('-', '_')}-{wheel['version']}.dist-info"
    )
    paths = wheel["files"] | {
        f"{info}/licenses/{n}": path for n, path in wheel["license_files"].items()
    }
    files = {name: Path(path).read_bytes() for name, path in paths.items()}
    for package in wheel["typed_packages"]:
        files.setdefault(f"{package}/py.typed", b"")
    files[f"{info}/METADATA"] = metadata(wheel).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: thnn\nRoot-Is-Purelib: false\nTag: {wheel['tag']}\n"
    ).encode()
    if scripts := [f"{name} = {target}\n" for name, target in wheel["scripts"].items()]:
        files[f"{info}/entry_points.txt"] = "".join(["[console_scripts]\n", *scripts]).encode()

    files = dict(sorted(files.items(), key=lambda item: (item[0].startswith(info), item[0])))
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([f"{info}/RECORD", "", ""])
    return files | {f"{info}/RECORD": record.getvalue().encode()}


def main(description: str, output: str) -> None:
    problems = []
    try:
        files = contents(json.loads(Path(description).read_bytes()))
    except* ValueError as group:
        problems = [f"kernel_wheel: {error}" for error in group.exceptions]
    if problems:
        sys.exit("\n".join(problems))
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(*sys.argv[1:])
