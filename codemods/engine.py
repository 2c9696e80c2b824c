"""Runs the rules over a tree of sources: read, rewrite phase by phase, compile, hand back."""

import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import PurePath
from typing import Any

from codemods.file_steps import Done, Job, Read, read_file, rewrite_file, tuned_interpreter
from codemods.findings import Finding, Outcome, PipelineReport, Status
from codemods.import_graph import ImportGraph
from codemods.outline import Outline
from codemods.project import Project
from codemods.requirements import is_list, packages_for, update
from codemods.rule import ModuleRule, ProjectRule, Rule
from codemods.rule_kinds import FileRule, ReadingRule, SparseRule
from codemods.rules import all_rules
from codemods.syntax.source import Source

# Like `map`, in order. The caller may spread it over processes and show progress.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


@dataclass
class Rewrite:
    changed: dict[str, Source]  # Whole files, in their own format.
    findings: list[Finding]
    pipelines: list[PipelineReport]
    graph: ImportGraph
    # The Python of each file after the run, changed or not; a notebook's cells are joined.
    code: dict[str, str] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)  # Arguments for `pip install`.
    # Pipelines that only convert together, by path and line of `code`, with their reports.
    groups: list[dict[tuple[str, int], PipelineReport]] = field(default_factory=list)


def accepts(path: str) -> bool:
    """Whether `rewrite_sources` has a use for the file."""
    return path.endswith(".py") or any(
        isinstance(rule, FileRule) and rule.matches(path) for rule in all_rules()
    )


def rewrite_sources(
    texts: Mapping[str, str],
    rules: Collection[str] | None = None,
    mapper: Mapper = map,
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
        jobs = [(Source(path, texts[path]), names) for path in paths if path not in lists]
        files: list[Read] = list(mapper(read_file, jobs))
        run = _settled_run(files, chosen, mapper, frozenset(read_only), skipped)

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
    return Rewrite(
        {path: source for path, source in sorted(changed.items()) if source.text != texts[path]},
        sorted({finding for finding in findings if finding.path not in read_only}),
        sorted(pipeline for pipeline in pipelines if pipeline.path not in read_only),
        project.graph,
        code,
        packages_for(code[path] for path in in_use),
        _groups(project, pipelines),
    )


def _groups(
    project: Project, placed: list[PipelineReport]
) -> list[dict[tuple[str, int], PipelineReport]]:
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


def _settled_run(
    files: list[Read],
    rules: list[Rule],
    mapper: Mapper,
    read_only: frozenset[str],
    skipped: Collection[tuple[str, int]],
) -> "_Run":
    """Edits to other files may rest on a file that fails later: then start again without it."""
    failures: dict[str, Finding] = {}
    while True:
        run = _Run(files, rules, mapper, read_only.union(failures))
        run.project.skipped = frozenset(skipped)
        run.rewrite()
        failures = run.failures | failures
        if not run.is_unsound:
            run.failures = failures
            run.project.findings = [f for f in run.project.findings if f.path not in failures]
            run.project.pipelines = [p for p in run.project.pipelines if p.path not in failures]
            return run


class _Project(Project):
    def take(self, source: Source, outline: Outline | None) -> None:
        """Like `update`, for a file that was rewritten and outlined elsewhere."""
        if source != self.sources[source.path]:
            self._modules.pop(source.path, None)
            self.sources[source.path] = source
        if outline:
            self.outlines[source.path] = outline

    def part(self, paths: list[str]) -> "_Project":
        """A copy with only these files, which import no others."""
        part = copy(self)
        part.sources = {path: self.sources[path] for path in paths}
        part.outlines = {path: self.outlines[path] for path in paths}
        part.findings, part.pipelines, part.bound_together = [], [], []
        return part

    def forget_modules(self) -> None:
        self._modules.clear()


class _Run:
    """One pass of all the rules over the tree."""

    def __init__(
        self, files: list[Read], rules: list[Rule], mapper: Mapper, read_only: frozenset[str]
    ) -> None:
        self._files = {file.path: file for file in files if file.source and file.outline}
        self._rules, self._mapper = rules, mapper
        self._start = {path: file.source for path, file in self._files.items() if file.source}
        self.project = _Project(
            self._start,
            {path: file.outline for path, file in self._files.items() if file.outline},
            frozenset(rule.name for rule in rules),
            read_only,
        )
        self.project.findings += [finding for file in files for finding in file.repairs]
        self.results: dict[str, Source] = {}
        self.failures: dict[str, Finding] = {}
        self.is_unsound = False
        self._relied_on: set[str] = set()  # Edited by a rule that saw the whole tree.

    def rewrite(self) -> None:
        stages = list(_stages(self._rules))
        for stage in stages:
            if isinstance(stage, ProjectRule):
                before = dict(self.project.sources)
                self._run_project_rule(stage)
                self._relied_on.update(p for p, s in self.project.sources.items() if s != before[p])
            else:
                self._run_module_rules(stage, is_last=stage is stages[-1])
            if self.is_unsound:
                return

    def _run_module_rules(self, rules: list[ModuleRule], is_last: bool) -> None:
        project = self.project
        surveys = {rule.name: self._survey(rule) for rule in rules}
        jobs = []
        for path, source in project.sources.items():
            facts = {
                rule.name: survey.get(path)
                for rule in rules
                if (survey := surveys[rule.name]) is not None
                and (path in survey or not isinstance(rule, SparseRule))
            }
            if (facts or is_last) and path not in project.read_only and path not in self.failures:
                borrowed = project.graph.borrowed(path) if facts else {}
                notebook = self._files[path].notebook if is_last else None
                jobs.append(Job(source, borrowed, facts, is_last, self._start[path], notebook))
        if is_last:
            project.forget_modules()
        results: Iterable[Done] = self._mapper(rewrite_file, jobs) if jobs else ()
        for job, done in zip(jobs, results, strict=True):
            path = job.source.path
            if done.failure:
                self.failures[path] = done.failure
                self.is_unsound |= path in self._relied_on.union(*project.bound_together)
                project.take(job.first, self._files[path].outline)
                continue
            project.take(done.source, done.outline)
            project.findings += done.findings
            if done.text is not None:
                self.results[path] = Source(path, done.text) if job.notebook else done.source
        if not is_last:
            project.read_only |= frozenset(self.failures)

    def _survey(self, rule: ModuleRule) -> dict[str, Any] | None:
        """None, after a crash, turns the rule off."""
        try:
            if isinstance(rule, ReadingRule):
                scans = {path: file.scans[rule.name] for path, file in self._files.items()}
                return rule.plan(self.project, scans)
            return rule.survey(self.project) if rule.survey else {}
        except Exception as error:
            self._report_crash(rule, self.project.sources, error)
            return None

    def _run_project_rule(self, rule: ProjectRule) -> None:
        project = self.project
        if self._attempt(rule, project) is None:
            return
        # Programs that share no file cannot affect each other, so only one of them need suffer.
        for paths in _unrelated_parts(project.graph):
            part = project.part(paths)
            if error := self._attempt(rule, part):
                self._report_crash(rule, paths, error)
            for path in paths:
                project.take(part.sources[path], part.outlines[path])
            project.findings += part.findings
            project.pipelines += part.pipelines
            project.bound_together += part.bound_together

    def _attempt(self, rule: ProjectRule, project: _Project) -> Exception | None:
        """Run the rule whole, or leave the project as it was."""
        sources, outlines = dict(project.sources), dict(project.outlines)
        records: list[list[Any]] = [project.findings, project.pipelines, project.bound_together]
        sizes = [len(record) for record in records]
        try:
            rule.run(project)
            for bound in project.bound_together[sizes[2] :]:
                for path in bound & project.read_only:
                    if project.sources[path] != sources[path]:
                        raise PermissionError(f"it needs to edit {path}, which cannot be changed")
        except Exception as error:
            for path, source in sources.items():
                project.take(source, outlines[path])
            for record, size in zip(records, sizes, strict=True):
                del record[size:]
            return error
        for path in project.read_only & sources.keys():
            project.take(sources[path], outlines[path])
        return None

    def _report_crash(self, rule: Rule, paths: Collection[str], error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error} at {PurePath(frame.filename).name}:{frame.lineno}"
        finding = Finding("", 1, rule.name, Status.LEFT, "", "Make this change by hand.")
        others = " or those connected to it" if len(paths) > 1 else ""
        message = f"Internal error: this rule made no change to this file{others} ({cause})."
        for path in sorted(set(paths) - self.project.read_only)[:1]:
            self.project.findings.append(replace(finding, path=path, message=message))


def _stages(rules: list[Rule]) -> Iterator[ProjectRule | list[ModuleRule]]:
    """Module rules run back to back in one job, until a rule needs to see the whole tree.

    The last stage is of module rules, even if it has none: it compiles the results.
    """
    stage: list[ModuleRule] = []
    for _, group in groupby(rules, key=lambda rule: rule.phase):
        phase = list(group)
        whole = [rule for rule in phase if isinstance(rule, ProjectRule)]
        each = [rule for rule in phase if isinstance(rule, ModuleRule)]
        if stage and (whole or any(rule.survey for rule in each)):
            yield stage
            stage = []
        yield from whole
        stage += each
    yield stage


def _unrelated_parts(graph: ImportGraph) -> Iterator[list[str]]:
    seen: set[str] = set()
    for start in graph.imports:
        if start not in seen:
            seen.add(start)
            part = [start]
            for path in part:
                new = (graph.imports[path] | graph.importers[path]) - seen
                seen |= new
                part += new
            yield sorted(part)
