"""A notebook's cells as plain Python, which any interpreter can run without IPython."""

import re
import shlex
from itertools import pairwise

from tfmigrate.codemods.formats.notebooks import magics
from tfmigrate.codemods.formats.notebooks.document import code_cells
from tfmigrate.codemods.formats.notebooks.notebook import dedented

_OS = '__import__("os")'
_MAGIC = re.compile(r"%*(\w*)\s*(.*)", re.S)
_FUTURE = re.compile(r"^from __future__ import ", re.M)
_SHELL = {"pip", "conda", "ls", "cat", "mkdir", "rm", "cp", "mv", "sx", "system", "bash", "sh"}


def runnable_cells(text: str) -> list[tuple[int, str]]:
    """Each code cell's number and code. Lines keep their numbers."""
    cells = ((cell.number, _python(cell.code.replace("\r\n", "\n"))) for cell in code_cells(text))
    return [(number, piece) for number, code in cells for piece in _cut_at_futures(code)]


def _cut_at_futures(code: str) -> list[str]:
    """IPython takes a future import anywhere in a cell, and Python only at the start."""
    starts = [0, *(line.start() for line in _FUTURE.finditer(code) if line.start()), len(code)]
    return ["\n" * code.count("\n", 0, start) + code[start:end] for start, end in pairwise(starts)]


def _python(code: str) -> str:
    if header := magics.PYTHON_BODY.match(code):
        code = "\n" * header[0].count("\n") + code[header.end() :]
    if not code.strip():
        return ""
    if code.lstrip().startswith("%%"):
        first, _, body = code.lstrip().partition("\n")
        name, *words = first[2:].split() or [""]
        if name in ("writefile", "file") and words:
            return f"open({words[-1]!r}, {'a' if '-a' in words else 'w'!r}).write({body!r})"
        return _skipped(first)
    found: list[str] = []
    hidden = magics.hide(dedented(code), found)
    return magics.show(hidden, [_in_place_of(m) + "\n" * m.count("\n") for m in found]) + "\n"


def _in_place_of(magic: str) -> str:
    match = _MAGIC.match(magic.replace("\\\n", " ").strip())
    name, rest = match.groups() if match else ("", "")
    if magic.startswith("!") or name in _SHELL:
        return _skipped(magic)
    match name, rest:
        case "time" | "timeit" | "prun", _:
            return re.sub(r"^(?:-\w ?\d*\s+)*", "", rest) or "None"
        case "cd", _:
            return f"{_OS}.chdir({_OS}.path.expanduser({rest.strip(chr(34) + chr(39))!r}))"
        case "env" | "set_env", _ if setting := re.fullmatch(r"(\w+)\s*[= ]\s*(.*)", rest):
            return f"{_OS}.environ[{setting[1]!r}] = {setting[2]!r}"
        case "pylab", _:
            return "from pylab import *"
        case "run", _ if words := _words(rest):
            run = f'__import__("runpy").run_path({words[0]!r}, run_name="__main__")'
            return f'__import__("sys").argv = {words!r}; globals().update({run})'
    return "None"


def _words(line: str) -> list[str]:
    try:
        return shlex.split(re.sub(r"^(?:-\w\s+)*", "", line))
    except ValueError:
        return []


def _skipped(command: str) -> str:
    """The probe runs no command of the program's, and makes a note of each."""
    return f"{_OS}.system({command!r}) or []"
