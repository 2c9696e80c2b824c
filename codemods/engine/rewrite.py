"""Rewrites a tree of sources: read, run the rules, hand back whole files and findings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.import_graph import ImportGraph
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.file_steps import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.reading import read_files
from tfmigrate.codemods.engine.stages import settled_run
from tfmigrate.codemods.findings import Finding, Outcome, PipelineReport
from tfmigrate.codemods.formats.requirements import is_list, packages_for, update
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule_kinds import FileRule
from tfmigrate.codemods.syntax.source import Source

# Pipelines that only convert together, by path and line of their code, with their reports.
Group = dict[tuple[str, int], PipelineReport]


@dataclass
class Rewrite:
    changed: dict[str, Source]  # Whole files, in their own format.
    findings: list[Finding]
    pipelines: list[PipelineReport]
    graph: ImportGraph
    before_pipelines: Project  # Old Python is converted in it, and nothing else.
    # The Python of each file after the run, changed or not; a notebook's cells are joined.
    code: dict[str, str] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)  # Arguments for `pip install`.
    groups: list[Group] = field(default_factory=list)


def accepts(path: str) -> bool:
    """Whether `rewrite_sources` has a use for the file."""
    return path.endswith(".py") or any(
        isinstance(rule, FileRule) and rule.matches(path) for rule in all_rules()
    )


def rewrite_sources(
    texts: Mapping[str, str],
    rules: Collection[str] | None = None,
    mapper: Mapper = IN_PROCESS,
    read_only: Collection[str] = (),
    skipped: Collection[tuple[str, int]] = (),
) -> Rewrite:
    """Rewrite the files given by path. `rules` names those to run; None runs all.

    Files in `read_only` are analysed, but never changed or reported. The pipelines in
    `skipped`, named as `Rewrite.groups` names them, keep their queues.
    """
    chosen = [rule for rule in all_rules() if rules is None or rule.name in rules]
    names = frozenset(rule.name for rule in chosen)
    off = [rule for rule in all_rules() if isinstance(rule, FileRule) and rule.name not in names]
    paths = sorted(path for path in texts if not any(rule.matches(path) for rule in off))
    lists = {path: texts[path] for path in paths if is_list(path)}
    with tuned_interpreter():
        files = read_files(
            {path: texts[path] for path in paths if path not in lists}, names, mapper
        )
        run = settled_run(files, chosen, mapper, frozenset(read_only), skipped)

    project = run.project
    code = {path: source.text for path, source in project.sources.items()}
    in_use = project.graph.programs_with(code.keys() - set(read_only))
    changed = dict(run.results)
    findings = [*project.findings, *run.failures.values()]
    for path in lists.keys() - set(read_only):
        text, reported = update(path, lists[path], code)
        changed[path] = Source(path, text)
        findings += reported

    notebooks = {file.path: file.notebook for file in files if file.notebook}
    findings = [notebooks[f.path].place(f) if f.path in notebooks else f for f in findings]
    findings += [finding for file in files for finding in file.problems]
    pipelines = [
        notebooks[p.path].place_pipeline(p) if p.path in notebooks else p for p in project.pipelines
    ]
    rewritten = {path: new for path, new in sorted(changed.items()) if new.text != texts[path]}
    return Rewrite(
        rewritten,
        sorted({finding for finding in findings if finding.path not in read_only}),
        sorted(pipeline for pipeline in pipelines if pipeline.path not in read_only),
        project.graph,
        run.before_parts,
        code,
        packages_for(code[path] for path in in_use),
        _groups(project, pipelines),
    )


def _groups(project: Project, placed: list[PipelineReport]) -> list[Group]:
    sites = ((report.path, report.line) for report in project.pipelines)
    reports = dict(zip(sites, placed, strict=True))
    group_of = {site: frozenset([site]) for site in reports}
    for coupled in project.coupled:
        merged = frozenset(coupled).union(*(group_of.get(site, ()) for site in coupled))
        group_of |= dict.fromkeys(merged, merged)
    groups = sorted(map(sorted, set(group_of.values())))
    firsts = (next((reports[site] for site in group if site in reports), None) for group in groups)
    return [
        {site: reports.get(site, first) for site in group}
        for group, first in zip(groups, firsts, strict=True)
        if first and first.outcome is not Outcome.KEPT and first.path not in project.read_only
    ]
