"""All that a run knows about its pipelines."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate.codemods.findings import Outcome, PipelineId, PipelineReport


@dataclass
class PipelineLedger:
    skipped: frozenset[PipelineId] = frozenset()  # The user declined these.
    # For each file that has been looked at, those of its queue calls as they now stand, in order.
    ids: dict[str, list[PipelineId]] = field(default_factory=dict)
    reports: dict[PipelineId, PipelineReport] = field(default_factory=dict)
    coupled: list[frozenset[PipelineId]] = field(default_factory=list)  # These share an edit.
    beyond_shim: set[PipelineId] = field(default_factory=set)  # These must stay queues.

    def __iter__(self) -> Iterator[PipelineReport]:
        return (self.reports[known] for known in sorted(self.reports))

    def report(self, known: PipelineId, outcome: Outcome, *details: str) -> None:
        """`details` are the fields of a `PipelineReport` from `reason` on."""
        self.reports[known] = PipelineReport(known.path, known.line, outcome, *details)

    def draft(self) -> "PipelineLedger":
        """An empty ledger for the same pipelines, which `adopt` can take in."""
        return PipelineLedger(self.skipped, dict(self.ids))

    def adopt(self, other: "PipelineLedger") -> None:
        self.ids |= other.ids
        self.reports |= other.reports
        self.coupled += other.coupled
        self.beyond_shim |= other.beyond_shim
