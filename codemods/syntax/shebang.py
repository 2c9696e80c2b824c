"""The Python that a file's first line names. A notebook's kernel is given as such a line."""

import re

from tfmigrate.codemods.syntax.module import Module

_SHEBANG = re.compile(r"(?P<command>#!.*?\bpython)(?P<major>[23])[\d.]*")


def is_python_script(start: str) -> bool:
    """Whether a file's first line has Python run it."""
    return re.match(r"#![^\n]*[/ ]python[\d.]*(?:\s|$)", start) is not None


def declared_python(module: Module) -> int | None:
    """The major version."""
    return int(match["major"]) if (match := _SHEBANG.match(module.text)) else None


def python3_shebang(module: Module) -> str:
    """The first line, with Python 3 in place of the version that it names."""
    return _SHEBANG.sub(r"\g<command>3", module.lines[0], count=1)
