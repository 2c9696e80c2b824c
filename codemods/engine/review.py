"""What each pipeline's conversion changes on its own, for review."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from tfmigrate.codemods.analysis.ledger import PipelineLedger
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.part_step import part_job, rewrite_part
from tfmigrate.codemods.engine.rewrite import Rewrite
from tfmigrate.codemods.findings import Outcome, PipelineId, PipelineReport
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import Phase

# Each change converts its file once more.
MAX_CHANGES_IN_FILE = 10
_MOST_CHARACTERS_UNASKED = 300_000  # Of one file, in all those conversions.
Group = list[PipelineId]  # Pipelines that only convert together.


@dataclass(frozen=True)
class PipelineChange:
    ids: frozenset[PipelineId]  # For `rewrite_sources(skipped=...)`.
    reports: list[PipelineReport]  # Where to tell the user that they are.
    # The Python of each file that changes. Old syntax is converted on both sides, names on neither.
    before: dict[str, str]
    after: dict[str, str]

    @property
    def outcome(self) -> Outcome:
        return self.reports[0].outcome


def pipeline_changes(
    whole: Rewrite,
    rules: Collection[str] | None = None,
    mapper: Mapper = IN_PROCESS,
    are_asked: bool = True,
) -> list[PipelineChange]:
    """One change for each group of pipelines that can only convert together.

    Unless the owner is asked about each, a large file gets fewer.
    """

    def most_in(path: str) -> int:
        affordable = _MOST_CHARACTERS_UNASKED // len(start.sources[path].text)
        return MAX_CHANGES_IN_FILE if are_asked else min(MAX_CHANGES_IN_FILE, affordable or 1)

    converting = frozenset(
        rule.name
        for rule in all_rules()
        if Phase.PROVIDERS <= rule.phase <= Phase.SHIM and (rules is None or rule.name in rules)
    )
    start, reports = whole.before_pipelines, whole.ledger.reports
    groups = list(_bounded(_groups(whole.ledger), most_in))
    ids_in = defaultdict(list)
    for known in (known for group in groups for known in group):
        ids_in[known.path].append(known)
    jobs = []
    for group in groups:
        paths = sorted(start.graph.programs_with({known.path for known in group}))
        others = frozenset(known for path in paths for known in ids_in[path]).difference(group)
        jobs.append(part_job(start, paths, converting, others))
    return [
        PipelineChange(
            frozenset(group),
            [reports[known] for known in sorted(group) if known in reports],
            {source.path: start.sources[source.path].text for source, _ in done.changed},
            {source.path: source.text for source, _ in done.changed},
        )
        for group, done in zip(groups, mapper.map(rewrite_part, jobs), strict=True)
    ]


def _groups(ledger: PipelineLedger) -> Iterator[Group]:
    """Those that are not kept as they were."""
    group_of = {known: frozenset([known]) for known in ledger.reports}
    for coupled in ledger.coupled:
        merged = coupled.union(*(group_of.get(known, ()) for known in coupled))
        group_of |= dict.fromkeys(merged, merged)
    for group in sorted(map(sorted, set(group_of.values()))):
        first = next(filter(None, map(ledger.reports.get, group)), None)
        if first and first.outcome is not Outcome.KEPT:
            yield group


def _bounded(groups: Iterator[Group], most_in: Callable[[str], int]) -> Iterator[Group]:
    """Where a file has too many, neighbours become one."""
    by_file = defaultdict(list)
    for group in groups:
        by_file[group[0].path].append(group)
    for path, found in by_file.items():
        size = -(-len(found) // most_in(path))
        for first in range(0, len(found), size):
            yield [known for group in found[first : first + size] for known in group]
