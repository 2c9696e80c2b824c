"""The Python that a file's first line names. A notebook's kernel is given as such a line."""

import ast
import re

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.parsing import parse

_SUFFIXES = (".cgi", ".py2", ".py3", ".pyw", ".wsgi")
_IMPORT = re.compile(r"(?:import|from) .*\btensorflow\b")
_SHEBANG = re.compile(r"(?P<command>#!.*?\bpython)(?P<major>[23])[\d.]*")


def may_be_script(path: str) -> bool:
    """Whether a name without `.py` is worth a look inside."""
    name = path.rpartition("/")[2]
    return "." not in name or (name.endswith(_SUFFIXES) and not name.startswith("."))


def is_python_script(start: str) -> bool:
    """Whether a file's first line has Python run it, or its first statements import TensorFlow."""
    if start.startswith("#!"):
        return re.match(r"#![^\n]*[/ ]python[\d.]*(?:\s|$)", start) is not None
    lines = start.splitlines()
    importing = (count for count, line in enumerate(lines, 1) if _IMPORT.match(line))
    if not (count := next(importing, 0)):
        return False
    try:
        body = parse("\n".join(lines[:count])).body
    except (SyntaxError, ValueError):  # It is prose, or a script in another language.
        return False
    return isinstance(body[-1], ast.Import | ast.ImportFrom)


def declared_python(module: Module) -> int | None:
    """The major version."""
    return int(match["major"]) if (match := _SHEBANG.match(module.text)) else None


def python3_shebang(module: Module) -> str:
    """The first line, with Python 3 in place of the version that it names."""
    return _SHEBANG.sub(r"\g<command>3", module.lines[0], count=1)
