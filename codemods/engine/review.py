"""What each pipeline's conversion changes on its own, for review."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.part_step import part_job, rewrite_part
from tfmigrate.codemods.engine.rewrite import Group, Rewrite
from tfmigrate.codemods.findings import Outcome, PipelineReport
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import Phase

MAX_CHANGES_IN_FILE = 10  # Each change converts its file once more.


@dataclass(frozen=True)
class PipelineChange:
    sites: frozenset[tuple[str, int]]  # For `rewrite_sources(skipped=...)`.
    reports: list[PipelineReport]  # Where to tell the user that they are.
    # The Python of each file that changes. Old syntax is converted on both sides, names on neither.
    before: dict[str, str]
    after: dict[str, str]

    @property
    def outcome(self) -> Outcome:
        return self.reports[0].outcome


def pipeline_changes(
    whole: Rewrite, rules: Collection[str] | None = None, mapper: Mapper = IN_PROCESS
) -> list[PipelineChange]:
    """One change for each group of pipelines that can only convert together."""
    converting = frozenset(
        rule.name
        for rule in all_rules()
        if Phase.PROVIDERS <= rule.phase <= Phase.SHIM and (rules is None or rule.name in rules)
    )
    start, groups = whole.before_pipelines, list(_bounded(whole.groups))
    sites_in = defaultdict(list)
    for group in groups:
        for site in group:
            sites_in[site[0]].append(site)
    jobs = []
    for group in groups:
        paths = sorted(start.graph.programs_with({path for path, _ in group}))
        others = frozenset(site for path in paths for site in sites_in[path] if site not in group)
        jobs.append(part_job(start, paths, converting, others))
    return [
        PipelineChange(
            frozenset(group),
            sorted(set(group.values())),
            {source.path: start.sources[source.path].text for source, _ in done.changed},
            {source.path: source.text for source, _ in done.changed},
        )
        for group, done in zip(groups, mapper.map(rewrite_part, jobs), strict=True)
    ]


def _bounded(groups: list[Group]) -> Iterator[Group]:
    """Where a file has too many, neighbours become one."""
    by_file = defaultdict(list)
    for group in groups:
        by_file[min(group)[0]].append(group)
    for found in by_file.values():
        size = -(-len(found) // MAX_CHANGES_IN_FILE)
        for first in range(0, len(found), size):
            yield {site: r for group in found[first : first + size] for site, r in group.items()}
