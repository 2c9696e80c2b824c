"""Count the lint findings that a rewrite adds to a folder of repositories.

    pip install pycodestyle pyflakes
    python benchmarks/added_lint.py FOLDER [--list] [--keep DIR]

Each repository is rewritten into a copy. A finding is added if the new file has more of its kind
than the old one. Each file is held to its own style: its indentation, and its width, which is 80
characters or that of 99% of its lines. An import is late only in a file that had no late one, and
an unused import is known by its variable. pyflakes skips Python 2 originals.
"""

import argparse
import ast
import re
import subprocess
import sys
import tempfile
import tokenize
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pycodestyle
from pyflakes.checker import Checker

ROOT = Path(__file__).resolve().parent.parent
FAR = 20  # Characters over a file's own width.


class Lint(NamedTuple):
    kind: str
    subject: str  # Tells findings of one kind apart, as the name of an unused import does.
    line: int


class _Collector(pycodestyle.BaseReport):
    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.found: list[Lint] = []

    def error(self, line_number: int, offset: int, text: str, check: object) -> None:
        # One of W503 and W504 fires at every broken operator. Lengths are counted below.
        if text[:4] not in ("E501", "W503", "W504", "W505"):
            kind = re.sub(r"( \(|, found).*", "", text)
            # A line that was out of place before may be so under another code now.
            kind = "Misaligned continuation line" if re.match("E1[23]", kind) else kind
            self.found.append(Lint(kind, "", line_number))


def style_of(lines: list[str], width: int, indent: int) -> list[Lint]:
    options = pycodestyle.StyleGuide(select=["E", "W"], indent_size=indent).options
    report = _Collector(options)
    pycodestyle.Checker(lines=list(lines), options=options, report=report).check_all()
    long = (row for row, line in enumerate(lines, 1) if len(line.rstrip()) > width + FAR)
    return report.found + [Lint("Line far over the file's width", "", row) for row in long]


def flakes_of(lines: list[str]) -> list[Lint]:
    with warnings.catch_warnings(action="ignore"):
        messages = Checker(ast.parse("".join(lines))).messages
    return [Lint(type(m).__name__, _subject(m), m.lineno) for m in messages]


def _subject(message: Any) -> str:
    """The last word of what pyflakes names, which a new home of an import leaves as it is."""
    return re.split(r"[ .]", str(next(iter(message.message_args), "")))[-1]


def indent_of(lines: list[str]) -> int:
    margins = [(len(line) - len(line.lstrip(" ")), line) for line in lines if line.strip()]
    steps = Counter(b - a for (a, head), (b, _) in pairwise(margins) if head.endswith(":\n"))
    return next((step for step, _ in steps.most_common(1) if step > 0), 4)


def added(old: list[str], new: list[str]) -> Iterator[Lint]:
    """Of findings that are alike, those on lines that changed are taken for the new ones."""
    width = max(80, sorted(len(line.rstrip()) for line in old or [""])[len(old) * 99 // 100])
    before, after = (style_of(lines, width, indent_of(old)) for lines in (old, new))
    with suppress(SyntaxError):
        before, after = before + flakes_of(old), after + flakes_of(new)
    known = Counter(lint[:2] for lint in before)
    after = [lint for lint in after if not (lint.kind.startswith("E402") and known[lint[:2]])]
    same = {(lint.kind, old[min(lint.line, len(old)) - 1]) for lint in before}
    for lint in sorted(after, key=lambda x: (x.kind, new[min(x.line, len(new)) - 1]) not in same):
        known[lint[:2]] -= 1
        if known[lint[:2]] < 0:
            yield lint


def read(path: Path) -> list[str]:
    with tokenize.open(path) as file:
        return file.readlines()


def rewritten(repository: Path, copy: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Each Python file that the rewrite changes, with its lines before and after."""
    command = [sys.executable, "-m", "tfmigrate", "rewrite", repository, "--out", copy]
    if not copy.exists():
        subprocess.run(command, cwd=ROOT, capture_output=True)
    for old in sorted(filter(Path.is_file, repository.rglob("*.py"))):
        new = copy / old.relative_to(repository)
        if old.read_bytes() != new.read_bytes():
            yield new, read(old), read(new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", action="store_true", help="show each finding with its line")
    parser.add_argument("--keep", type=Path, help="keep the copies here, and use those it has")
    arguments = parser.parse_args()
    places: dict[str, list[str]] = defaultdict(list)
    files = 0
    with tempfile.TemporaryDirectory() as temporary:
        copies = (arguments.keep or Path(temporary)).resolve()
        for repository in sorted(filter(Path.is_dir, arguments.folder.resolve().iterdir())):
            for path, old, new in rewritten(repository, copies / repository.name):
                files += 1
                for kind, _, line in added(old, new):
                    text = "".join(new[line - 1 : line]).strip()
                    places[kind].append(f"{path.relative_to(copies)}:{line}: {text}")
    for kind, where in sorted(places.items(), key=lambda item: -len(item[1])):
        print(f"{len(where):5} {kind}")
        if arguments.list:
            print("".join(f"        {place}\n" for place in where), end="")
    print(f"{sum(map(len, places.values())):5} findings added to {files} changed files")


if __name__ == "__main__":
    main()
