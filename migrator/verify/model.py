"""What the probe saw of a program's steps, and what follows from the two sides."""

from dataclasses import dataclass, field
from typing import Any

_MOST_GAPS = 20


@dataclass(frozen=True)
class Gap:
    """How far one value of the migrated program is from the original's."""

    step: str
    role: str  # Such as "feed", "fetch" or "variable".
    name: str
    place: str | None  # The file and line that made it.
    aspect: str
    expected: Any
    actual: Any
    index: list[int] | None = None
    share: float = float("inf")  # Of the tolerance.
    updated_at: str | None = None  # The file and line of a variable's update.

    @property
    def subject(self) -> str:
        return f"{self.role} {self.name}".strip()

    def __str__(self) -> str:
        places = [self.place, self.updated_at and f"updated at {self.updated_at}"]
        place = f" ({', '.join(filter(None, places))})" if any(places) else ""
        index = f" at {self.index}" if self.index else ""
        values = ["none" if value is None else value for value in (self.expected, self.actual)]
        said = f"{self.aspect}{index}: expected {values[0]}, got {values[1]}"
        return f"{self.step}, {self.subject}{place}, {said}"


@dataclass(frozen=True)
class TakenStep:
    kind: str  # "training", "evaluation", or a "read" that differs.
    number: int  # Of the training step that it is, or that comes next.
    place: str | None
    error: str | None
    is_optional: bool  # The other side may take it without a Session.
    loss: float | None
    variables: int
    is_compared: bool
    first: Gap | None
    largest: list[Gap]
    start: Gap | None = None  # A starting value that differed, and was replaced by the original's.

    @property
    def is_training(self) -> bool:
        return self.kind == "training" and not self.error


def _title(kind: str, number: int) -> str:
    if kind == "training":
        return f"step {number}"
    noun = "a read" if kind == "read" else "an evaluation"
    return f"{noun} after step {number - 1}" if number > 1 else f"{noun} before any training"


def read_step(fields: dict[str, Any]) -> TakenStep:
    title = _title(fields["kind"], fields["number"])
    first, start = (fields[key] and Gap(title, **fields[key]) for key in ("first", "start"))
    largest = [Gap(title, **gap) for gap in fields["largest"]]
    fields.update(first=first, start=start, largest=largest)
    return TakenStep(**fields)


@dataclass(frozen=True)
class Model:
    """The verdict on the steps."""

    original: list[TakenStep] = field(default_factory=list)
    migrated: list[TakenStep] = field(default_factory=list)
    difference: Gap | None = None

    @property
    def compared(self) -> list[TakenStep]:
        return [step for step in self.migrated if step.is_compared and step.kind != "read"]

    @property
    def training_steps(self) -> int:
        return sum(step.is_training for step in self.compared)

    @property
    def evaluations(self) -> int:
        return len(self.compared) - self.training_steps

    @property
    def variables(self) -> int:
        return max((step.variables for step in self.compared), default=0)

    @property
    def largest(self) -> list[Gap]:
        """Each value once, where it was furthest off."""
        found = (gap for step in self.migrated for gap in (step.start, *step.largest) if gap)
        gaps = sorted(found, key=lambda gap: -gap.share)
        unique: dict[str, Gap] = {}
        for gap in gaps:
            unique.setdefault(gap.subject, gap)
        return list(unique.values())[:_MOST_GAPS]

    @property
    def after_the_start(self) -> Gap | None:
        """The first difference that is left once both sides start from the original's values."""
        return next((step.first for step in self.migrated if step.first), None)

    @property
    def losses(self) -> list[list[float | None]]:
        """The original's and the migrated program's, one for each training step."""
        return [[s.loss for s in side if s.is_training] for side in (self.original, self.migrated)]


def judge(original: list[TakenStep], migrated: list[TakenStep], has_failed: bool) -> Model:
    """Where a side `has_failed`, that explains a step that is missing or raises."""
    firsts = [gap for step in migrated for gap in (step.start, step.first) if gap]
    difference = next((gap for gap in firsts if not (has_failed and gap.aspect == "outcome")), None)
    old, new = (
        [s for s in side if s.kind != "read" and not s.is_optional] for side in (original, migrated)
    )
    if not (difference or has_failed) and len(old) != len(new):
        odd = max(old, new, key=len)[min(len(old), len(new))]
        states = ("taken", "not taken") if len(old) > len(new) else ("not taken", "taken")
        place = odd.place if len(new) > len(old) else None
        difference = Gap(_title(odd.kind, odd.number), "step", "", place, "outcome", *states)
    return Model(original, migrated, difference)
