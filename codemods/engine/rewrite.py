"""Rewrites a tree of sources: read, run the rules, hand back whole files and findings."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from tfmigrate.codemods.analysis.apis.old_keras import is_standalone
from tfmigrate.codemods.analysis.ledger import PipelineLedger
from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.weighing import QUESTIONS, TENSORFLOW
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.background import Knowledge, background_of
from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.notebook_files import NotebookFiles
from tfmigrate.codemods.engine.passes import settled_pass
from tfmigrate.codemods.engine.reading import read_files
from tfmigrate.codemods.findings import (
    Decision,
    Dialect,
    Finding,
    PipelineId,
    PipelineReport,
    ProgramReport,
)
from tfmigrate.codemods.formats.environment.needs import Installation, TreeNeeds
from tfmigrate.codemods.formats.notebooks.notebook import RULE_NAME as NOTEBOOKS_RULE
from tfmigrate.codemods.formats.pins import serving_current_code
from tfmigrate.codemods.rules import all_rules, rules_named
from tfmigrate.codemods.rules.rule import FormatRule, Phase, Rule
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
    installation: Installation
    ledger: PipelineLedger  # Its reports are those of `pipelines`, by id.
    decisions: list[Decision]
    # For each file, the rules that have converted its old dialect, and must not read it so again.
    rules_done: dict[str, frozenset[str]]
    newcomers: set[str]  # Files that joined a program after it was migrated.

    @property
    def programs(self) -> list[ProgramReport]:
        """Those that use a Session, or did. Only the native rules look for them."""
        return sorted(self.ledger.programs)

    @property
    def requirements(self) -> list[str]:
        """Arguments for `pip install`."""
        return self.installation.requirements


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
    known: Knowledge | None = None,
) -> Rewrite:
    """Rewrites the files given by path. `rules` names those to run; None runs the usual ones.

    Files in `read_only` are analysed, but never changed or reported. The pipelines in
    `skipped`, named as `Rewrite.ledger` names them, keep their queues.
    """
    chosen = rules_named(rules)
    names = frozenset(rule.name for rule in chosen)
    in_cells = NotebookFiles(texts if NOTEBOOKS_RULE in names else {})
    texts, known = {**texts, **in_cells.texts}, in_cells.known(known or Knowledge())
    read_only = {*read_only, *in_cells.among(read_only)}
    formats = {path: _format_of(path) for path in sorted(texts)}
    formats = {path: rule for path, rule in formats.items() if not rule or rule.name in names}
    with tuned_interpreter():
        files = read_files({p: texts[p] for p in formats if holds_code(p)}, names, mapper)
        background = background_of(texts, files, known, mapper)
        done = settled_pass(files, chosen, mapper, frozenset(read_only), skipped, background)
    parsed.forget_all()
    project = done.project

    changed = {path: new for path, new in done.results.items() if new.text != texts[path]}
    in_cells.put_back(changed, read_only)
    notebooks = {file.path: file.notebook for file in files if file.notebook}
    findings = [*project.findings, *done.failures.values()]
    findings = [notebooks[f.path].place(f) if f.path in notebooks else f for f in findings]
    findings += [finding for file in files for finding in file.problems]
    decisions = sorted(_decisions(project))
    needs = TreeNeeds(project, texts)
    declaring = needs.declarations.keys() - project.read_only
    declaring -= serving_current_code(declaring, decisions)
    for rule in chosen:
        if isinstance(rule, FormatRule) and rule.update:
            for source, reported in rule.update(needs, declaring):
                changed[source.path] = source
                findings += reported
    ledger = project.pipelines
    ledger.reports = {
        each: notebooks[each.path].place_pipeline(report) if each.path in notebooks else report
        for each, report in ledger.reports.items()
        if each.path not in project.read_only
    }
    in_use = project.graph.programs_with(project.sources.keys() - read_only)
    return Rewrite(
        {path: new for path, new in sorted(changed.items()) if new.text != texts[path]},
        sorted(
            {finding for finding in in_cells.findings(findings) if finding.path not in read_only}
        ),
        list(map(in_cells.pipeline, ledger)),
        project.graph,
        done.before_parts,
        {path: source.text for path, source in project.sources.items()},
        project.outlines,
        needs.installation(in_use),
        ledger,
        [decision for decision in decisions if decision.path not in read_only],
        _rules_done(project, chosen),
        project.newcomers,
    )


def _rules_done(project: Project, rules: list[Rule]) -> dict[str, frozenset[str]]:
    by_dialect = {
        Dialect.PY2: frozenset(rule.name for rule in rules if rule.phase is Phase.PYTHON2),
        Dialect.TF1: frozenset(rule.name for rule in rules if rule.phase is Phase.NAMES),
    }
    done = dict.fromkeys(project.sources, frozenset[str]())
    for question in QUESTIONS:
        rulings = project.rulings.get(question.subject, {})
        for path in rulings.keys() - {f.path for f in project.findings if f.fix == question.fix}:
            done[path] |= by_dialect.get(rulings[path].dialect, frozenset())
    return done


def _decisions(project: Project) -> Iterator[Decision]:
    """For TensorFlow, of the files that use it. For Python, wherever there is evidence."""
    for subject, rulings in project.rulings.items():
        for path, ruling in rulings.items():
            outline = project.original_outlines[path]
            uses_tensorflow = outline.usage.names or any(map(is_standalone, outline.imports))
            if uses_tensorflow if subject == TENSORFLOW.subject else ruling.evidence:
                yield Decision(path, subject, ruling.dialect, tuple(map(str, ruling.evidence)))
