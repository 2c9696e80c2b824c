"""What shows the versions of TensorFlow and Python that code was written for."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import dropwhile
from typing import Any, NamedTuple

from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.usage import is_main_guard
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted

BY_COMPANY = "every dated script of the tree"  # The hint for a script that shows nothing itself.
_BRANCHES = ast.If | ast.IfExp | ast.ExceptHandler | ast.match_case | ast.BoolOp
_CALLED_BY_RUNNERS = ("__", "test")


class Weight(IntEnum):
    HINT = auto()  # Decides only where nothing else speaks.
    SIGN = auto()  # It may be stale: a pin, a shebang, or a name that a run need not reach.
    PROOF = auto()  # No run on the other version gets past it.


class Evidence(NamedTuple):
    dialect: Dialect
    weight: Weight
    what: str
    path: str = ""
    line: int = 0
    # Inside a function: the name that something must mention for it to run, which may be empty.
    function: str | None = None
    keras: str = ""  # Of a pin of standalone Keras: the version that it installs.

    def __str__(self) -> str:
        has_line = self.line and not self.path.endswith(".ipynb")
        place = f"{self.path}:{self.line}" if has_line else self.path
        return f"{self.what} in {place}" if place else self.what


class Past(NamedTuple):
    """What earlier runs know of a file."""

    original: str | None = None  # Its text before they changed it.
    is_edited: bool = False  # By its owner, since.
    applied: frozenset[str] | None = frozenset()  # The rules that are done; None if not recorded.
    answers: frozenset[Dialect] = frozenset()  # From `--from`.
    is_newcomer: bool = False  # When they first saw it, its program was already migrated.


class Ruling(NamedTuple):
    """The dialect of a file or a program, and what decided it."""

    dialect: Dialect
    evidence: tuple[Evidence, ...] = ()  # If unknown: none, or the two pieces that conflict.

    @property
    def is_conflict(self) -> bool:
        return len(self.evidence) > 1

    @property
    def weight(self) -> int:
        return max((piece.weight for piece in self.evidence), default=0)


@dataclass(frozen=True)
class Background:
    """All the evidence that is not in the code as it stands."""

    stated: frozenset[Dialect] = frozenset()  # This run's `--from`.
    pins: Mapping[str, list[Evidence]] = field(default_factory=dict)  # By folder, or notebook.
    past: Mapping[str, Past] = field(default_factory=dict)
    # Of the originals in `past`.
    outlines: Mapping[str, Outline] = field(default_factory=dict)
    scans: Mapping[str, Mapping[Callable[[Module], Any], Any]] = field(default_factory=dict)
    is_packaged: bool = False  # By `setup.cfg` or `pyproject.toml`.
    # By folder: the pin that shows a Pillow before 7, or nothing if one shows a later one.
    old_pillow: Mapping[str, str] = field(default_factory=dict)
    compiled_files: frozenset[str] = frozenset()  # Binaries, and sources in C, C++ and Cython.
    pins_networkx_1: bool = False


def variables_in(module: Module) -> frozenset[str]:
    """A scan: every variable that the file mentions."""
    return module.variables


def shown_by(
    module: Module, node: ast.AST, dialect: Dialect, what: str, weight: Weight = Weight.PROOF
) -> Evidence | None:
    """The evidence of code that fails on the other version; None if that code can never run."""
    line, function, inner = module.line(node), None, node
    for outer in module.tree.ancestors(node):
        if _never_runs(module, inner, outer):
            return None
        if isinstance(outer, _BRANCHES | ast.Lambda) and not is_main_guard(outer):
            weight = min(weight, Weight.SIGN)
        elif isinstance(outer, Function) and isinstance(inner, ast.stmt):
            function = _called_as(module, outer)
        inner = outer
    return Evidence(dialect, weight, what, module.path, line, function)


def _never_runs(module: Module, node: ast.AST, outer: ast.AST) -> bool:
    if not isinstance(node, ast.stmt):
        return False
    if isinstance(outer, ast.If | ast.While) and isinstance(outer.test, ast.Constant):
        return (module.tree.block(node) is outer.body) != bool(outer.test.value)
    return isinstance(outer, Function) and node in _after_return(module, outer)


@per_module
def _after_return(module: Module, function: Function) -> set[ast.stmt]:
    return set(list(dropwhile(lambda s: not isinstance(s, ast.Return), function.body))[1:])


def _called_as(module: Module, function: Function) -> str:
    """The name that code must mention for the function to run; empty if it need mention none."""
    name, owner = function.name, module.tree.parents[function]
    is_registered = any(
        dotted(decorator) not in ("staticmethod", "classmethod", "property")
        for decorator in function.decorator_list
    )
    if is_registered or name == "main" or name.startswith(_CALLED_BY_RUNNERS):
        return ""
    # A base class of another library may call any method.
    has_base = isinstance(owner, ast.ClassDef) and set(map(dotted, owner.bases)) - {"object"}
    return "" if has_base else name
