"""All that a run knows about its pipelines, and about the programs that it makes native."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tfmigrate.codemods.findings import Outcome, PipelineId, PipelineReport, ProgramReport
from tfmigrate.codemods.syntax.source import Source


def program_id(script: str) -> PipelineId:
    """Stands for a whole program among those that the user declines."""
    return PipelineId(script, 0, 0)


@dataclass(frozen=True)
class NativeChange:
    """Scripts that only go native together, with the Python of each file that this changes."""

    scripts: list[str]
    before: dict[str, Source]
    after: dict[str, Source]


@dataclass
class PipelineLedger:
    skipped: frozenset[PipelineId] = frozenset()  # The user declined these.
    # For each file that has been looked at, those of its queue calls as they now stand, in order.
    ids: dict[str, list[PipelineId]] = field(default_factory=dict)
    reports: dict[PipelineId, PipelineReport] = field(default_factory=dict)
    coupled: list[frozenset[PipelineId]] = field(default_factory=list)  # These share an edit.
    beyond_shim: set[PipelineId] = field(default_factory=set)  # These must stay queues.
    programs: list[ProgramReport] = field(default_factory=list)
    native_changes: list[NativeChange] = field(default_factory=list)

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
        self.programs += other.programs
        self.native_changes += other.native_changes
