"""Prints the totals of the JUnit reports in a folder, as `N passed, N failed, N skipped`.

The second argument is the number of steps that failed. Each counts as one failure unless the
reports hold at least as many, so that a broken build or linter never reads as `0 failed`.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"error", "failure"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def main(folder: str, failed_steps: str) -> None:
    counts = Counter(
        outcome(case)
        for report in Path(folder).rglob("*.xml")
        for case in ElementTree.parse(report).iter("testcase")
    )
    failed = max(counts["failed"], int(failed_steps))
    print(f"{counts['passed']} passed, {failed} failed, {counts['skipped']} skipped")


if __name__ == "__main__":
    main(*sys.argv[1:])
