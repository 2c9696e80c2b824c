"""What a rewrite reports. Every `line` counts in the file as it was before the run."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    CONVERTED = "converted"
    CHANGED = "changed"  # Converted, and the program can observe a difference.
    KEPT = "kept"  # Not converted, and it runs as before.
    LEFT = "left"  # The owner has something to do.
    ERROR = "error"  # The file could not be processed and is untouched.


class Outcome(StrEnum):
    PLAIN = "plain"
    SHIM = "shim"
    KEPT = "kept"


class Dialect(StrEnum):
    """The version that code was written for."""

    TF1 = "tf1"
    TF2 = "tf2"
    PY2 = "py2"
    PY3 = "py3"
    UNKNOWN = "unknown"


DIALECT_NAMES = {
    Dialect.TF1: "TensorFlow 1",
    Dialect.TF2: "TensorFlow 2",
    Dialect.PY2: "Python 2",
    Dialect.PY3: "Python 3",
}


@dataclass(frozen=True, order=True)
class Decision:
    path: str
    subject: str  # "tensorflow" or "python"
    dialect: Dialect
    evidence: tuple[str, ...]  # If the dialect is unknown: none, or the two pieces that conflict.


@dataclass(frozen=True, order=True)
class Finding:
    path: str
    line: int
    rule: str
    status: Status
    message: str
    fix: str = ""


class PipelineId(NamedTuple):
    """A pipeline, known by where its source stood before the run, wherever edits take it."""

    path: str
    line: int
    ordinal: int  # Among the queue calls of that line.


@dataclass(frozen=True, order=True)
class PipelineReport:
    path: str
    line: int
    outcome: Outcome
    reason: str
    kind: str  # "queue", "provider" or "iterator"
    cause: str = ""  # The reason without names and lines, for counting.
    fix: str = ""


class ProgramOutcome(StrEnum):
    NATIVE = "native"
    SESSION = "session"


@dataclass(frozen=True, order=True)
class ProgramReport:
    path: str  # Of the script.
    outcome: ProgramOutcome
    reason: str = ""  # What keeps the Session, and where.
    cause: str = ""  # The reason without names and lines, for counting.


def exit_code(findings: Iterable[Finding]) -> int:
    statuses = {finding.status for finding in findings}
    return 2 if Status.ERROR in statuses else 1 if Status.LEFT in statuses else 0
