"""What a program raised, and which of that is a failure."""

import json
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

# Python 2 has other names for these.
_FAMILIES = {
    **dict.fromkeys(
        ("IOError", "FileNotFoundError", "FileExistsError", "IsADirectoryError"), "OSError"
    ),
    **dict.fromkeys(("NotADirectoryError", "PermissionError", "Error"), "OSError"),
    "ModuleNotFoundError": "ImportError",
    "JSONDecodeError": "ValueError",
    "UnidentifiedImageError": "OSError",
}


class Fate(StrEnum):
    """In the order in which they explain a failure: a dead thread often causes what follows."""

    THREAD = "thread"  # It ended a thread or a child process.
    SWALLOWED = "swallowed"
    FATAL = "fatal"
    READING = "reading"  # A pipeline raised it while it was drained.
    EXIT = "exit"
    WAITING = "waiting"  # No exception: where the program was near the time limit.
    FALLBACK = "fallback"  # Caught by code that asks whether a name or a module exists.


@dataclass(frozen=True)
class CodeLine:
    file: str
    line: int
    function: str
    code: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Raised:
    fate: Fate
    type: str
    message: str
    frames: list[CodeLine]  # The program's own, outermost first.
    made: list[CodeLine] = field(default_factory=list)  # Where the op that failed was made.
    handler: CodeLine | None = None
    cause: "Raised | None" = None

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Raised":
        fate, cause = Fate(fields["fate"]), fields.get("cause")
        return cls(
            fate,
            fields["type"],
            fields["message"],
            [CodeLine(**frame) for frame in fields["frames"]],
            [CodeLine(**frame) for frame in fields.get("made", ())],
            CodeLine(**fields["handler"]) if "handler" in fields else None,
            cls.of({**cause, "fate": fate}) if cause else None,
        )

    @property
    def headline(self) -> str:
        return ": ".join(filter(None, [self.type, " ".join(self.message.splitlines()[:2])]))

    @property
    def summary(self) -> str:
        place = f"{self.frames[-1].place}: " if self.frames else ""
        lead = "a thread died: " if self.fate is Fate.THREAD else ""
        if self.handler:
            lead = f"the `except` at {self.handler.place} swallowed an exception: "
        return lead + place + self.headline

    @property
    def site(self) -> tuple[object, ...]:
        """The same for the same exception before and after a rewrite, which moves lines."""
        where = self.handler or next(iter(self.frames), None)
        kind = _FAMILIES.get(self.type, self.type)
        return self.handler is None, kind, where and (where.file, where.function)


def read_raised(path: Path) -> list[Raised]:
    lines = path.read_bytes().split(b"\n")[:-1]  # A killed process may leave half a line.
    return [Raised.of(json.loads(line)) for line in dict.fromkeys(lines)]


def only_after(before: list[Raised], after: list[Raised], *fates: Fate) -> list[Raised]:
    """Those of these fates that the original has no match for."""
    old, new = ([r for r in side if r.fate in fates] for side in (before, after))
    places = Counter(site for site, _ in {_origin(raised) for raised in old})
    headlines = {raised.headline for raised in old}
    distinct = {_origin(raised): raised for raised in new}
    found = []
    for raised in sorted(distinct.values(), key=lambda r: r.headline not in headlines):
        places[raised.site] -= 1
        if places[raised.site] < 0:
            found.append(raised)
    return found


def _origin(raised: Raised) -> tuple[tuple[object, ...], object]:
    """Threads of one kind, and the turns of a loop, count once."""
    return raised.site, (raised.handler, *raised.frames[-1:])


def hidden_failures(before: list[Raised] | None, after: list[Raised]) -> list[Raised]:
    """Failures that leave the program running. `before` is None if the original did not run."""
    fates = [Fate.THREAD] if before is None else [Fate.THREAD, Fate.SWALLOWED]
    return only_after(before or [], after, *fates)
