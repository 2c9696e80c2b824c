"""What each pipeline's conversion changes on its own, for review."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from codemods.engine import rewrite_sources
from codemods.findings import Outcome, PipelineReport
from codemods.mapper import IN_PROCESS, Mapper
from codemods.rule import Phase
from codemods.rule_kinds import FileRule
from codemods.rules import all_rules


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
    texts: Mapping[str, str],
    rules: Collection[str] | None = None,
    read_only: Collection[str] = (),
    mapper: Mapper = IN_PROCESS,
) -> list[PipelineChange]:
    """One change for each group of pipelines that can only convert together."""
    chosen = [rule for rule in all_rules() if rules is None or rule.name in rules]
    early = {r.name for r in chosen if r.phase < Phase.PROVIDERS or isinstance(r, FileRule)}
    converting = early | {r.name for r in chosen if Phase.PROVIDERS <= r.phase <= Phase.SHIM}
    whole = rewrite_sources(texts, converting, mapper, read_only)
    every_site = {site for group in whole.groups for site in group}
    changes = []
    for group in whole.groups:
        related = whole.graph.programs_with({path for path, _ in group})
        part = {path: texts[path] for path in related}
        before = rewrite_sources(part, early, read_only=read_only).code
        after = rewrite_sources(
            part, converting, IN_PROCESS, read_only, every_site - group.keys()
        ).code
        paths = [path for path in sorted(before) if before[path] != after[path]]
        changes.append(
            PipelineChange(
                frozenset(group),
                sorted(set(group.values())),
                {path: before[path] for path in paths},
                {path: after[path] for path in paths},
            )
        )
    return changes
