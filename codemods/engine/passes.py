"""Takes the files of a tree through the rules in the order of their phases."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from itertools import groupby
from typing import Any

from tfmigrate.codemods.analysis.programs.evidence import Background
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.failures import RuleCrash, blaming
from tfmigrate.codemods.engine.file_step import FileDone, FileJob, rewrite_file
from tfmigrate.codemods.engine.mapper import Mapper
from tfmigrate.codemods.engine.part_step import PartDone, part_job, rewrite_part
from tfmigrate.codemods.engine.reading import ReadFile, project_of
from tfmigrate.codemods.findings import Finding, PipelineId
from tfmigrate.codemods.rules.rule import Check, FileRule, ProjectRule, Rule
from tfmigrate.codemods.syntax.source import Source

Stage = tuple[type[Rule], list[Any]]  # Rules of one class that are handed out together.
Surveys = list[tuple[FileRule, Mapping[str, Any]]]


def settled_pass(
    files: list[ReadFile],
    rules: list[Rule],
    mapper: Mapper,
    read_only: frozenset[str],
    skipped: Collection[PipelineId],
    background: Background,
) -> "Pass":
    """Makes passes until one has no edit that rests on a file which failed later."""
    failures: dict[str, Finding] = {}
    while True:
        current = Pass(files, mapper, read_only.union(failures), background)
        project = current.project
        project.pipelines.skipped = frozenset(skipped)
        current.run(_stages(rules))
        failures = current.failures | failures
        if not current.is_unsound:
            current.failures = failures
            project.findings = [f for f in project.findings if f.path not in failures]
            return current


def check_findings(checks: Iterable[Check], project: Project) -> list[Finding]:
    """What these checks find. One that crashes gives an error, and the others go on."""
    findings: list[Finding] = []
    paths = project.sources.keys() - project.read_only
    for check in checks if paths else ():
        project.rule = check.name
        try:
            with blaming(check.name):
                findings += check.find(project)
        except RuleCrash as crash:
            findings.append(crash.finding(min(paths), "This check was not made."))
    return [finding for finding in findings if finding.path in paths]


def _stages(rules: list[Rule]) -> list[Stage]:
    """Groups the rules, in their order. The last stage has file rules or none, and compiles.

    File rules are grouped by phase, as their surveys must see what the phase before wrote.
    """
    runnable = (rule for rule in rules if isinstance(rule, FileRule | ProjectRule | Check))
    groups = groupby(runnable, key=lambda r: (type(r), isinstance(r, FileRule) and r.phase))
    stages: list[Stage] = [(kind, list(group)) for (kind, _), group in groups]
    return stages if stages and stages[-1][0] is FileRule else [*stages, (FileRule, [])]


def _surveys(project: Project, rules: list[FileRule]) -> Surveys:
    surveys = []
    for rule in () if project.read_only.issuperset(project.sources) else rules:
        project.rule = rule.name
        with blaming(rule.name):
            surveys.append((rule, rule.files(project)))
    return surveys


def _amended(project: Project, surveys: Surveys) -> Surveys:
    amended = []
    for rule, files in surveys:
        project.rule = rule.name
        with blaming(rule.name):
            amended.append((rule, rule.amended(project, files)))
    return amended


class Pass:
    """One pass of the rules over the tree."""

    def __init__(
        self,
        files: list[ReadFile],
        mapper: Mapper,
        read_only: frozenset[str],
        background: Background,
    ) -> None:
        self._files = {file.path: file for file in files}
        self._mapper = mapper
        self.project = project_of(files, read_only, background)
        self._first = dict(self.project.sources)
        self.project.findings += [finding for file in files for finding in file.repairs]
        self.before_parts = self.project
        self.results: dict[str, Source] = {}
        self.failures: dict[str, Finding] = {}  # By each file that is left untouched.
        self.is_unsound = False  # Some edit rests on a file that failed.
        self._relied_on: set[str] = set()  # Edited by a rule that saw other files.

    def run(self, stages: list[Stage]) -> None:
        for index, (kind, rules) in enumerate(stages):
            if kind is FileRule:
                self._run_file_rules(rules, is_last=index == len(stages) - 1)
            elif kind is ProjectRule:
                self._run_project_rules(rules, stages[index + 1 :])
            else:
                self.project.findings += check_findings(rules, self.project)
            if self.is_unsound:
                return

    def _run_file_rules(self, rules: list[FileRule], is_last: bool) -> None:
        project = self.project
        try:
            surveys = _surveys(project, rules)
            if any(rule.amend for rule in rules):
                self._mapper.expect(rewrite_file, partial(self._jobs, project, surveys, is_last))
            jobs = self._jobs(project, _amended(project, surveys), is_last)
        except RuleCrash as crash:
            paths = project.sources.keys() - project.read_only
            self._fail(dict.fromkeys(paths, crash.finding(min(paths), "No code was changed.")))
            return
        if is_last:
            project.forget_modules()
        results: Iterable[FileDone] = self._mapper.map(rewrite_file, jobs) if jobs else ()
        for job, done in zip(jobs, results, strict=True):
            path = job.source.path
            if done.failure:
                self._fail({path: done.failure})
                continue
            project.take(done.source, done.outline)
            project.findings += done.findings
            if done.text is not None:
                self.results[path] = Source(path, done.text) if job.notebook else done.source

    def _jobs(self, project: Project, surveys: Surveys, is_last: bool) -> list[FileJob]:
        jobs = []
        for path in (path for path in project.sources if path not in project.read_only):
            plans = {rule.name: files[path] for rule, files in surveys if path in files}
            if plans or is_last:
                jobs.append(
                    FileJob(
                        project.sources[path],
                        project.graph.borrowed(path) if plans else {},
                        bool(plans) and project.graph.is_star_imported(path),
                        plans,
                        is_last,
                        self._first[path],
                        self._files[path].notebook if is_last else None,
                    )
                )
        return jobs

    def _run_project_rules(self, rules: list[ProjectRule], later: list[Stage]) -> None:
        project = self.project
        if self.before_parts is project:
            self.before_parts = project.draft()
        jobs = [
            part_job(
                project, paths, frozenset(rule.name for rule in rules), project.pipelines.skipped
            )
            for paths in project.graph.parts()
            if not project.read_only.issuperset(paths)
            and any(rule.applies_to(project.outlines[path] for path in paths) for rule in rules)
        ]
        jobs.sort(key=lambda job: -job.size)  # A long job that started last would end alone.
        results: Iterable[PartDone] = self._mapper.map(rewrite_part, jobs) if jobs else ()
        self._mapper.expect(rewrite_file, partial(self._guess, project.draft(), later))
        for done in results:
            for source, outline in done.changed:
                project.take(source, outline)
                self._relied_on.add(source.path)
            project.findings += done.findings
            project.pipelines.adopt(done.pipelines)
            project.bound_together += done.bound_together
            self._fail(done.failures)

    def _guess(self, project: Project, later: list[Stage]) -> list[FileJob]:
        """The next file jobs if no project rule edits anything. Most turn out right."""
        stage = next(stage for stage in later if stage[0] is FileRule)
        try:
            return self._jobs(project, _surveys(project, stage[1]), is_last=stage is later[-1])
        except RuleCrash:
            return []  # The survey is made again in its turn, and reported then.

    def _fail(self, failures: Mapping[str, Finding]) -> None:
        """Puts these files back as they were read, and keeps the later phases off them."""
        project = self.project
        for path, finding in failures.items():
            self.failures[path] = finding
            self.is_unsound |= path in self._relied_on.union(*project.bound_together)
            project.take(self._first[path], self._files[path].outline)
        project.read_only = project.read_only.union(failures)
