"""Takes the files of a tree through the rules, stage by stage, and contains what fails."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import groupby
from typing import Any

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.crashes import crash_findings
from tfmigrate.codemods.engine.file_steps import Done, Job, Read, rewrite_file
from tfmigrate.codemods.engine.mapper import Mapper
from tfmigrate.codemods.engine.part_steps import PartDone, part_job, rewrite_part
from tfmigrate.codemods.engine.reading import project_of
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.rules.rule import ModuleRule, Phase, ProjectRule, Rule
from tfmigrate.codemods.rules.rule_kinds import ReadingRule, SparseRule, TreeRule
from tfmigrate.codemods.syntax.source import Source


def settled_run(
    files: list[Read],
    rules: list[Rule],
    mapper: Mapper,
    read_only: frozenset[str],
    skipped: Collection[tuple[str, int]],
) -> "Run":
    """Edits to other files may rest on a file that fails later: then start again without it."""
    failures: dict[str, Finding] = {}
    while True:
        run = Run(files, rules, mapper, read_only.union(failures))
        run.project.skipped = frozenset(skipped)
        run.rewrite()
        failures = run.failures | failures
        if not run.is_unsound:
            run.failures = failures
            run.project.findings = [f for f in run.project.findings if f.path not in failures]
            run.project.pipelines = [p for p in run.project.pipelines if p.path not in failures]
            return run


class Run:
    """One pass of all the rules over the tree."""

    def __init__(
        self, files: list[Read], rules: list[Rule], mapper: Mapper, read_only: frozenset[str]
    ) -> None:
        self._files = {file.path: file for file in files if file.source and file.outline}
        self._rules, self._mapper = rules, mapper
        self.project = project_of(files, read_only)
        self._start = dict(self.project.sources)
        self.project.findings += [finding for file in files for finding in file.repairs]
        self.before_parts = self.project
        self.results: dict[str, Source] = {}
        self.failures: dict[str, Finding] = {}
        self.is_unsound = False
        self._relied_on: set[str] = set()  # Edited by a rule that saw other files.

    def rewrite(self) -> None:
        *early, last = _stages(self._rules)
        for rules in early:
            self._run_module_rules(rules, is_last=False)
            if self.is_unsound:
                return
        self.before_parts = self.project.draft()
        parts = self._start_parts()
        # The rules that see several files leave most as they are, so idle workers can go ahead.
        guess = partial(self._jobs, self.project.draft(), last, is_last=True)
        self._mapper.expect(rewrite_file, guess)
        for done in parts:
            self._take_part(done)
        for rule in self._rules:
            if isinstance(rule, TreeRule):
                self._run_tree_rule(rule)
        self._run_module_rules(last, is_last=True)

    def _jobs(self, project: Project, rules: list[ModuleRule], is_last: bool) -> list[Job]:
        surveys = {rule.name: self._survey(project, rule) for rule in rules}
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
        return jobs

    def _run_module_rules(self, rules: list[ModuleRule], is_last: bool) -> None:
        project = self.project
        jobs = self._jobs(project, rules, is_last)
        if is_last:
            project.forget_modules()
        results: Iterable[Done] = self._mapper.map(rewrite_file, jobs) if jobs else ()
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

    def _survey(self, project: Project, rule: ModuleRule) -> dict[str, Any] | None:
        """None, after a crash, turns the rule off."""
        try:
            if isinstance(rule, ReadingRule):
                scans = {path: file.scans[rule.name] for path, file in self._files.items()}
                return rule.plan(project, scans)
            return rule.survey(project) if rule.survey else {}
        except Exception as error:
            project.findings += crash_findings(rule.name, project, error)
            return None

    def _start_parts(self) -> Iterable[PartDone]:
        project = self.project
        rules = [rule for rule in self._rules if isinstance(rule, ProjectRule)]
        jobs = [
            part_job(project, paths, frozenset(rule.name for rule in rules), project.skipped)
            for paths in project.graph.parts()
            if any(rule.applies_to(project.outlines[path] for path in paths) for rule in rules)
        ]
        jobs.sort(key=lambda job: -job.size)  # A long job that started last would end alone.
        return self._mapper.map(rewrite_part, jobs) if jobs else ()

    def _take_part(self, done: PartDone) -> None:
        project = self.project
        for source, outline in done.changed:
            project.take(source, outline)
            self._relied_on.add(source.path)
        project.findings += done.findings
        project.pipelines += done.pipelines
        project.bound_together += done.bound_together
        project.coupled += done.coupled

    def _run_tree_rule(self, rule: TreeRule) -> None:
        try:
            self.project.findings += rule.find(self.project)
        except Exception as error:
            self.project.findings += crash_findings(rule.name, self.project, error)


def _stages(rules: list[Rule]) -> list[list[ModuleRule]]:
    """Module rules run back to back in one job, until a rule needs a survey of the tree.

    The last stage follows the rules that see several files, and compiles the results.
    """
    early: list[list[ModuleRule]] = []
    last: list[ModuleRule] = []
    for phase, group in groupby(rules, key=lambda rule: rule.phase):
        each = [rule for rule in group if isinstance(rule, ModuleRule)]
        if phase > Phase.CHECKS:
            last += each
        elif early and not any(rule.survey for rule in each):
            early[-1] += each
        else:
            early.append(each)
    return [*early, last]
