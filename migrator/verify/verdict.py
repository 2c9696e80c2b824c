"""Pair the pipelines of the two programs, and decide."""

from dataclasses import dataclass, field
from typing import Any

from tfmigrate.comparison import Difference
from tfmigrate.verify.capture import Capture, Pipeline
from tfmigrate.verify.failures import Failure, exception_notes, failure_of
from tfmigrate.verify.judging import Judgement, checks
from tfmigrate.verify.model import Model, judge


@dataclass(frozen=True)
class Pair:
    original: Pipeline
    migrated: Pipeline | None
    checks: list[Judgement]

    @property
    def difference(self) -> Difference | None:
        return self.checks[-1].difference


@dataclass
class Verdict:
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: Failure | None = None  # Of the migrated program.
    original_failure: Failure | None = None  # Then nothing is compared.
    model: Model = field(default_factory=Model)

    @property
    def is_same(self) -> bool:
        return bool(self.pairs or self.model.compared) and not (self.failure or self.differs)

    @property
    def differs(self) -> bool:
        return bool(self.model.difference) or any(pair.difference for pair in self.pairs)


def obstacle(pipeline: Pipeline) -> str | None:
    """Why a pipeline of the original cannot serve as the measure."""
    if pipeline.skipped:
        return pipeline.skipped
    sample = pipeline.samples["plain"]
    return sample.error or (None if sample.order else "it delivered nothing")


def wanted(original: Capture) -> list[dict[str, Any]]:
    """What the probe should look for in the migrated program."""
    return [
        {
            "static": p.static,
            "is_loose": p.is_loose,
            "is_bucketed": p.is_bucketed,
            "batched": p.traits.get("batched", False),
        }
        for p in original.pipelines
    ]


def decide(original: Capture, migrated: Capture, is_native: bool = False) -> Verdict:
    verdict = Verdict(notes=list(dict.fromkeys([*original.notes, *migrated.notes])))
    verdict.notes += exception_notes(original, migrated)
    verdict.failure, verdict.original_failure = failure_of(migrated, original), failure_of(original)
    has_failed = bool(verdict.failure or verdict.original_failure)
    verdict.model = judge(original.steps, migrated.steps, has_failed)
    if verdict.original_failure:
        return verdict
    free = list(migrated.pipelines)

    def take(candidates: list[Pipeline]) -> Pipeline | None:
        free[:] = [p for p in free if not candidates or p is not candidates[0]]
        return candidates[0] if candidates else None

    def is_like(old: Pipeline, new: Pipeline) -> bool:
        return (old.static, old.is_loose) == (new.static, new.is_loose)

    def agrees(old: Pipeline, new: Pipeline) -> bool:
        is_drained = new.samples and not (obstacle(old) or obstacle(new))
        return bool(is_like(old, new) and is_drained) and not checks(old, new)[-1].difference

    # In the order of their making. Those with an equal structure choose first. A native program
    # makes an iterator when it needs it, so there the same data goes before the order.
    olds = original.pipelines
    agreeing = [take([p for p in free if is_native and agrees(old, p)]) for old in olds]
    partners = [
        new or take([p for p in free if is_like(old, p)])
        for old, new in zip(olds, agreeing, strict=True)
    ]
    for old, new in zip(original.pipelines, partners, strict=True):
        if why := obstacle(old):
            verdict.notes.append(f"{old.name} was not compared: {why}")
            continue
        others = sorted(free, key=lambda p: (p.is_loose != old.is_loose, not p.is_read))
        new = new or take(others)
        if verdict.failure and (not new or (new.samples and new.samples["plain"].error)):
            verdict.notes.append(f"{old.name} was not compared, since the program failed first")
        elif new and not new.skipped and (new.samples or old.static != new.static):
            verdict.pairs.append(Pair(old, new, checks(old, new)))
        else:
            found = (new and new.skipped) or "none"
            absent = Difference("structure", "the program", "a pipeline like this", found)
            verdict.pairs.append(Pair(old, new, [Judgement("structure", "the pipelines", absent)]))
    return verdict
