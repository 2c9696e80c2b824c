"""What the probe saw of one program."""

from dataclasses import dataclass, field
from typing import Any

from tfmigrate.comparison import Description
from tfmigrate.verify.model import TakenStep
from tfmigrate.verify.raised import Raised

# A fingerprint for each part of one example: "shape", "exact", "numbers" and "is_summary".
Row = list[dict[str, Any]]


@dataclass(frozen=True)
class Sample:
    rows: list[Row]  # Each distinct example once.
    order: list[int]  # Into `rows`, as they were delivered.
    shapes: list[list[list[int]]]  # Of each part of each element.
    end: str  # "end" of the data, it only "repeats" itself, the "limit", or an "error".
    error: str | None

    @property
    def delivered(self) -> list[Row]:
        return [self.rows[index] for index in self.order]

    @property
    def is_whole(self) -> bool:
        return self.end in ("end", "repeats")


@dataclass(frozen=True)
class Pipeline:
    name: str
    static: Description
    is_loose: bool  # It has no batch.
    is_bucketed: bool
    is_read: bool  # The program itself had come to read from it.
    skipped: str | None
    traits: dict[str, Any]
    samples: dict[str, Sample]


@dataclass
class Capture:
    pipelines: list[Pipeline] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tensorflow: str | None = None
    error: str | None = None
    output: str = ""  # The last lines that it printed.
    python: str = "python"  # Its interpreter.
    is_python2: bool = False
    is_late: bool = False  # It had to be stopped.
    raised: list[Raised] = field(default_factory=list)
    steps: list[TakenStep] = field(default_factory=list)
