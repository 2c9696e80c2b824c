"""Rewrites a tree of sources: read, run the rules, hand back whole files and findings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tfmigrate.codemods.analysis.ledger import PipelineLedger
from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.passes import settled_pass
from tfmigrate.codemods.engine.reading import read_files
from tfmigrate.codemods.findings import Finding, PipelineId, PipelineReport
from tfmigrate.codemods.formats.requirements import packages_for
from tfmigrate.codemods.rules import all_rules, rules_named
from tfmigrate.codemods.rules.rule import FormatRule
from tfmigrate.codemods.syntax.module import parsed
from tfmigrate.codemods.syntax.source import Source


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
    ledger: PipelineLedger  # Its reports are those of `pipelines`, by id.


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
    skipped: Collection[PipelineId] = (),
) -> Rewrite:
    """Rewrites the files given by path. `rules` names those to run; None runs all.

    Files in `read_only` are analysed, but never changed or reported. The pipelines in
    `skipped`, named as `Rewrite.ledger` names them, keep their queues.
    """
    chosen = rules_named(rules)
    names = frozenset(rule.name for rule in chosen)
    formats = {path: _format_of(path) for path in sorted(texts)}
    formats = {path: rule for path, rule in formats.items() if not rule or rule.name in names}
    with tuned_interpreter():
        files = read_files({p: texts[p] for p in formats if holds_code(p)}, names, mapper)
        done = settled_pass(files, chosen, mapper, frozenset(read_only), skipped)
    parsed.forget_all()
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
    ledger = project.pipelines
    ledger.reports = {
        known: notebooks[known.path].place_pipeline(report) if known.path in notebooks else report
        for known, report in ledger.reports.items()
        if known.path not in project.read_only
    }
    in_use = project.graph.programs_with(project.sources.keys() - set(read_only))
    return Rewrite(
        {path: new for path, new in sorted(changed.items()) if new.text != texts[path]},
        sorted({finding for finding in findings if finding.path not in read_only}),
        list(ledger),
        project.graph,
        done.before_parts,
        {path: source.text for path, source in project.sources.items()},
        project.outlines,
        packages_for(project.outlines[path] for path in in_use),
        ledger,
    )
