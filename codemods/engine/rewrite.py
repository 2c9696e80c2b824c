"""Rewrites a tree of sources: read, run the rules, hand back whole files and findings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tfmigrate.codemods.analysis.import_graph import ImportGraph
from tfmigrate.codemods.analysis.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.passes import settled_pass
from tfmigrate.codemods.engine.reading import read_files
from tfmigrate.codemods.findings import Finding, Outcome, PipelineReport
from tfmigrate.codemods.formats.requirements import packages_for
from tfmigrate.codemods.rules import all_rules, rules_named
from tfmigrate.codemods.rules.rule import FormatRule
from tfmigrate.codemods.syntax.source import Source

# Pipelines that only convert together, by path and line of their code, with their reports.
Group = dict[tuple[str, int], PipelineReport]


@dataclass
class Rewrite:
    changed: dict[str, Source]  # Whole files, in their own format.
    findings: list[Finding]
    pipelines: list[PipelineReport]
    graph: ImportGraph  # Of the files as they were read.
    before_pipelines: Project  # Old Python is converted in it, and nothing else.
    # The Python of each file after the run, changed or not; a notebook's cells are joined.
    code: dict[str, str]
    outlines: dict[str, Outline]  # Of that code.
    requirements: list[str]  # Arguments for `pip install`.
    groups: list[Group]


def accepts(path: str) -> bool:
    """Whether `rewrite_sources` has a use for the file."""
    return path.endswith(".py") or _format_of(path) is not None


def holds_code(path: str) -> bool:
    """Whether the file is to be read as Python, or as a notebook."""
    rule = _format_of(path)
    return rule is None or rule.update is None


def _format_of(path: str) -> FormatRule | None:
    formats = (rule for rule in all_rules() if isinstance(rule, FormatRule))
    return next((rule for rule in formats if rule.matches(path)), None)


def rewrite_sources(
    texts: Mapping[str, str],
    rules: Collection[str] | None = None,
    mapper: Mapper = IN_PROCESS,
    read_only: Collection[str] = (),
    skipped: Collection[tuple[str, int]] = (),
) -> Rewrite:
    """Rewrites the files given by path. `rules` names those to run; None runs all.

    Files in `read_only` are analysed, but never changed or reported. The pipelines in
    `skipped`, named as `Rewrite.groups` names them, keep their queues.
    """
    chosen = rules_named(rules)
    names = frozenset(rule.name for rule in chosen)
    formats = {path: _format_of(path) for path in sorted(texts)}
    formats = {path: rule for path, rule in formats.items() if not rule or rule.name in names}
    with tuned_interpreter():
        files = read_files({p: texts[p] for p in formats if holds_code(p)}, names, mapper)
        done = settled_pass(files, chosen, mapper, frozenset(read_only), skipped)
    project = done.project

    changed = dict(done.results)
    notebooks = {file.path: file.notebook for file in files if file.notebook}
    findings = [*project.findings, *done.failures.values()]
    findings = [notebooks[f.path].place(f) if f.path in notebooks else f for f in findings]
    findings += [finding for file in files for finding in file.problems]
    for path, rule in formats.items():
        if rule and rule.update and path not in read_only:
            text, reported = rule.update(Source(path, texts[path]), project.outlines)
            changed[path] = Source(path, text)
            findings += reported
    pipelines = [
        notebooks[p.path].place_pipeline(p) if p.path in notebooks else p for p in project.pipelines
    ]
    in_use = project.graph.programs_with(project.sources.keys() - set(read_only))
    return Rewrite(
        {path: new for path, new in sorted(changed.items()) if new.text != texts[path]},
        sorted({finding for finding in findings if finding.path not in read_only}),
        sorted(pipeline for pipeline in pipelines if pipeline.path not in read_only),
        project.graph,
        done.before_parts,
        {path: source.text for path, source in project.sources.items()},
        project.outlines,
        packages_for(project.outlines[path] for path in in_use),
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
