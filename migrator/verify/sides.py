"""Which interpreter runs each of the two programs, and with which text."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate.errors import CommandError
from tfmigrate.verify import environment
from tfmigrate.verify.original import Original, StoredTree

AUTO = "auto"
Variables = dict[str, str | None]  # Changes to the environment. None takes one away.

_TOO_OLD = (
    "the original uses what TensorFlow 1.15 has lost, and on Python 2.7 that is not converted."
    " If it fails, give --tf1-python a Python 3.7, or auto"
)


@dataclass(frozen=True)
class Side:
    python: str
    text: Original | None = None  # None for the migrated program, which runs as it stands.
    is_python2: bool = False
    variables: Variables = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def interpreter(name: str, option: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise CommandError(f"{option} takes a Python interpreter, and {name} cannot be run")


def original_side(
    tree: StoredTree,
    python: str,
    tf1_python: str | None,
    say: Callable[[str], None],
    progress: Callable[[str], None],
) -> Side:
    if tf1_python is None:
        return Side(python, tree.for_current_tensorflow())
    if tf1_python != AUTO:
        tf1_python = interpreter(tf1_python, "--tf1-python")
        return _on_tf1(tree, tf1_python, _is_python2(tf1_python), {}, [])
    # Code that is too old for TensorFlow 1.15 must be converted, and that gives Python 3.
    on_python2 = tree.is_python2 and not tree.is_older_than_tf1_15
    notes = []
    if on_python2 and not environment.has_python2():
        on_python2 = False
        notes.append("uv has no Python 2.7. With micromamba or conda, the original runs as it was")
    built = environment.provide(tree.needs(), "2.7" if on_python2 else "3.7", say, progress)
    return _on_tf1(tree, built.python, on_python2, _own_packages(), [*notes, *built.notes])


def _on_tf1(
    tree: StoredTree, python: str, is_python2: bool, variables: Variables, notes: list[str]
) -> Side:
    text = tree.as_it_was() if is_python2 else tree.for_tf1_on_python3()
    if is_python2 and tree.is_older_than_tf1_15:
        notes = [*notes, _TOO_OLD]
    return Side(python, text, is_python2, variables, notes)


def _is_python2(python: str) -> bool:
    command = [python, "-E", "-S", "-c", "import sys; print(sys.version_info[0])"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout == b"2\n"


def _own_packages() -> Variables:
    """PYTHONPATH keeps the user's code, and loses the packages that serve the migrated program."""
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    kept = [folder for folder in folders if not any(Path(folder).glob("*.dist-info"))]
    return {
        "PYTHONPATH": os.pathsep.join(kept) or None,
        "PYTHONHOME": None,
        "PYTHONNOUSERSITE": "1",
    }
