"""Why a program failed, with its own traceback and, for a known cause, the fix."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from tfmigrate.reporting.terminal import visible, wrapped
from tfmigrate.verify.capture import Capture
from tfmigrate.verify.causes import fix_for
from tfmigrate.verify.raised import CodeLine, Fate, Raised, hidden_failures, only_after

_OUTPUT_LINES = 8
# TensorFlow's and absl's logs below the level of a fatal error, warnings, and how they go on.
_NOISE = re.compile(
    r"\d{4}-\d\d-\d\d [\d:.]+ [IWE] |[IWE]\d{4} [\d:.]+ +\d+ "
    r"|(?:INFO|WARNING|ERROR):(?:tensor|absl)"
    r"|WARNING: (?:All log messages|Logging before)|.*:\d+: \w*Warning: |To enable the following"
)
_ADVICE = "Instructions for updating:"


@dataclass(frozen=True)
class Failure:
    summary: str
    raised: list[Raised]
    output: list[str]  # The program's last lines, where no traceback tells the cause.
    fixes: list[str]

    @property
    def ending(self) -> str:
        """The same for two programs that fail alike, at whichever line."""
        return self.raised[0].headline if self.raised and self.raised[0].type else self.summary

    def as_json(self) -> dict[str, Any]:
        exceptions = [asdict(raised) for raised in self.raised]
        return {"exceptions": exceptions, "output": self.output, "fixes": self.fixes}

    def as_text(self, side: str) -> list[str]:
        lines = wrapped(f"The {side} program failed: {self.summary}", "", "  ")
        for raised in self.raised:
            lines += ["", *(f"  {visible(line)}" for line in _traceback(raised))]
        if self.output:
            lines += ["", "  Its last output:", *(f"  | {visible(line)}" for line in self.output)]
        for fix in self.fixes:
            lines += ["", f"  Fix: {visible(fix)}"]
        return [*lines, ""]


def failure_of(capture: Capture, original: Capture | None = None) -> Failure | None:
    """`original` is given for the migrated program. Without it, what ran on is no failure."""
    before = known_exceptions(original) if original else None
    is_known = before is not None
    hidden = hidden_failures(before, capture.raised) if original else []
    unread = [
        f"{pipeline.name}: {error}"
        for pipeline in capture.pipelines
        if pipeline.is_read and pipeline.samples and (error := pipeline.samples["plain"].error)
    ]
    if not (capture.error or unread or hidden):
        return None
    fates = {Fate.FATAL, Fate.EXIT, *([Fate.READING] if unread else ())}
    fates |= {Fate.WAITING} if capture.is_late else set()
    ending = [raised for raised in capture.raised if raised.fate in fates]
    if not original:
        hidden = hidden_failures(None, capture.raised)
    if not is_known and all(raised.fate is not Fate.FATAL for raised in ending):
        hidden += swallowed_last(capture)
    distinct: dict[str, Raised] = {}
    for raised in sorted([*hidden, *ending], key=lambda raised: list(Fate).index(raised.fate)):
        distinct.setdefault(raised.headline, raised)
    shown = list(distinct.values())
    own = [raised.summary for raised in hidden if is_known or raised.fate is Fate.THREAD]
    has_traceback = any(raised.fate not in (Fate.EXIT, Fate.WAITING) for raised in shown)
    fixes = (fix_for(raised, capture.python, bool(original)) for raised in shown)
    return Failure(
        next(filter(None, [*own, capture.error, *unread])),
        shown,
        [] if has_traceback else own_lines(capture.output)[-_OUTPUT_LINES:],
        list(dict.fromkeys(filter(None, fixes))),
    )


def swallowed_last(capture: Capture) -> list[Raised]:
    """At most one. It often explains why a program did not get to its work."""
    return [raised for raised in capture.raised if raised.fate is Fate.SWALLOWED][-1:]


def known_exceptions(original: Capture) -> list[Raised] | None:
    """Those that the migrated program may meet too. None if the original did not run through."""
    return None if failure_of(original) else original.raised


def exception_notes(original: Capture, migrated: Capture) -> list[str]:
    """On exceptions that may matter, and that are no failure."""
    if failure_of(original):
        caught = only_after([], migrated.raised, Fate.SWALLOWED)
        return [f"{raised.summary}. The original may have done so too" for raised in caught]
    dead = only_after([], original.raised, Fate.THREAD)
    return [f"in the original, {raised.summary}" for raised in dead] + [
        f"only the migrated program takes the fallback at {raised.handler.place}: {raised.headline}"
        for raised in only_after(original.raised, migrated.raised, Fate.FALLBACK)
        if raised.handler
    ]


def own_lines(output: str) -> list[str]:
    """What the program printed, without TensorFlow's logs and Python's warnings."""
    lines, skipped = [], 0
    for line in filter(str.strip, output.splitlines()):
        if line == _ADVICE or _NOISE.match(line):
            skipped = int(line == _ADVICE or "Warning: " in line)
        elif skipped:
            skipped = 0
        else:
            lines.append(line)
    return lines


def _traceback(raised: Raised) -> Iterator[str]:
    if raised.cause:
        yield from _traceback(raised.cause)
        yield "That led to:"
    if raised.fate is Fate.WAITING:
        yield "It was here:"
    elif raised.frames:
        yield "Traceback (most recent call last):"
    yield from _frames(raised.frames)
    if raised.type:
        yield from ": ".join(filter(None, [raised.type, raised.message])).splitlines()
    if raised.made:
        yield "The op was made here:"
        yield from _frames(raised.made)


def _frames(frames: list[CodeLine]) -> Iterator[str]:
    for frame in frames:
        yield f'  File "{frame.file}", line {frame.line}, in {frame.function}'
        if frame.code:
            yield f"    {frame.code}"
