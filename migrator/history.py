"""What earlier runs decided and changed, so that a later run goes on from there.

docs/commands.md gives the format.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tfmigrate.codemods.analysis.programs.evidence import Past
from tfmigrate.codemods.engine.background import Knowledge
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.errors import CommandError, FileProblem
from tfmigrate.layout import DECISIONS, SHIM, STORE, real
from tfmigrate.plan import Plan
from tfmigrate.reading.discovery import Inputs
from tfmigrate.reading.source_file import SourceFile, decode
from tfmigrate.reading.workspace import Workspace
from tfmigrate.writing import journal
from tfmigrate.writing.journal import FileRecord, digest

VERSION = 1


@dataclass
class _Entry:
    """One file in the decisions. Contents are named by their SHA-256."""

    before: str = ""  # Until a run changed it. Empty for a file that could not be read.
    after: str = ""  # As the last run left it.
    rules: list[str] | None = field(default_factory=list)  # Those that are done; None if unknown.
    answers: list[str] = field(default_factory=list)
    is_edited: bool = False  # Whether its owner changed it between two runs.
    is_newcomer: bool = False  # Whether it joined its program after that was migrated.
    dialects: dict[str, str] = field(default_factory=dict)  # By subject, as is the evidence.
    evidence: dict[str, list[str]] = field(default_factory=dict)


class History:
    """The stores in and above the folders of the files that a run reads."""

    def __init__(self, tree: Workspace, inputs: Inputs) -> None:
        self._tree, self._inputs = tree, inputs
        files = inputs.files | inputs.pin_files
        paths = {name: Path(os.path.normpath(tree.root / name)) for name in files}
        folders = {folder for path in paths.values() for folder in path.parents}
        projects = [folder for folder in folders if os.path.isdir(folder / STORE)]
        runs = sorted((run for p in projects for run in journal.runs_in(p)), key=journal.run_number)
        self._steps: dict[Path, list[FileRecord]] = defaultdict(list)
        for step in (step for run in runs for step in journal.steps_of(run) if step.before):
            self._steps[step.path].append(step)
        stored = _stored_in(projects)
        self._entries: dict[str, _Entry] = {}
        self._now = {name: digest(files[name].data) for name in paths if projects}
        for name in self._now:
            if entry := self._entry(paths[name], stored.get(paths[name]), runs):
                self._entries[name] = entry
        self._paths = paths
        self._forget_what_went_back(files)

    def knowledge(self, stated: frozenset[Dialect] = frozenset()) -> Knowledge:
        """For the next rewrite of the files as they are."""
        pin_files = {name: file.text for name, file in self._inputs.pin_files.items()}
        return Knowledge(stated, dict(self._past()), pin_files, frozenset(self._inputs.compiled))

    def _entry(self, path: Path, stored: _Entry | None, runs: list[Path]) -> _Entry | None:
        """The first release stored no decisions. Its runs knew the files that are older."""
        steps = self._steps.get(path)
        if stored and (not steps or steps[-1].after == stored.after or stored.is_edited):
            return stored
        if steps:
            first = stored if stored and stored.before else _Entry(steps[0].before or "")
            return _Entry(first.before, steps[-1].after, None, first.answers)
        return _Entry() if runs and path.stat().st_mtime_ns < journal.run_number(runs[-1]) else None

    def _forget_what_went_back(self, files: Mapping[str, SourceFile]) -> None:
        """Forgets the files that have their original text again.

        After `git checkout`, none is as it was left. Then those that were edited went back first,
        unless they import the shim. `undo` is different: it leaves edited files as they are.
        """
        changed = {name: e for name, e in self._entries.items() if e.before != e.after}
        back = {name for name, entry in changed.items() if self._now[name] == entry.before}
        is_checkout = any(self._paths[name] in self._steps for name in back)
        if is_checkout and not any(self._now[name] == e.after for name, e in changed.items()):
            back |= {name for name in self._entries if SHIM not in files[name].text}
        self._entries |= {name: _Entry() for name in back}

    def _past(self) -> Iterator[tuple[str, Past]]:
        wanted = {entry.before for entry in self._entries.values() if entry.before != entry.after}
        by_run = defaultdict(list)
        for name in self._entries:
            for step in self._steps.get(self._paths[name], ()):
                if step.before in wanted:
                    by_run[step.run].append(step)
        originals: dict[str, bytes] = {}
        for run, steps in by_run.items():
            originals |= journal.originals_of(run, steps)
        for name, entry in self._entries.items():
            original, is_edited = None, entry.is_edited or self._now[name] != entry.after
            with suppress(KeyError, FileProblem):
                original = (
                    decode(originals[entry.before], name).text
                    if entry.before != entry.after
                    else None
                )
            rules = None if entry.rules is None else frozenset(entry.rules)
            if entry.before == entry.after and not is_edited:
                rules = frozenset()  # They changed nothing, so they can run again.
            answers = frozenset(map(Dialect, entry.answers))
            yield name, Past(original, is_edited, rules, answers, entry.is_newcomer)

    def as_decided(self) -> Knowledge:
        """For rewriting the originals anew: each file's stored decisions stand as answers."""
        past = {
            name: Past(answers=frozenset(map(Dialect, entry.dialects.values())))
            for name, entry in self._entries.items()
        }
        return Knowledge(past=past)

    def updates(self, plan: Plan, stated: Collection[Dialect]) -> dict[Path, bytes]:
        """The decisions to write with the plan's files: where it changes one, or was answered."""
        tree, contents = self._tree, {}
        entries = {tree.root / name: entry for name, entry in self._after(plan, stated)}
        changed = {tree.project_of(change.path) for change in plan.changes}
        for project in tree.projects:
            store = project / STORE
            if real(store) == store and (stated or project in changed):
                files = _stored_in([project]) | entries
                own = {path: files[path] for path in sorted(files) if path.is_relative_to(project)}
                contents[store / DECISIONS] = _encoded(project, own)
        return contents

    def _after(self, plan: Plan, stated: Collection[Dialect]) -> Iterator[tuple[str, _Entry]]:
        inputs, decisions = self._inputs, defaultdict(list)
        for decision in plan.rewrite.decisions:
            decisions[decision.path].append(decision)
        written = {self._tree.name(change.path): change.after for change in plan.changes}
        left = inputs.read_only | {f.path for f in plan.findings if f.status is Status.ERROR}
        for name in left - (plan.rewrite.newcomers - self._entries.keys()):
            # A file that could not be read this time keeps the entry that it has.
            old = self._entries.get(name, _Entry())
            is_known = name not in inputs.files and self._tree.root / name in self._steps
            if old.rules is not None and not is_known:
                yield name, old
        for name in inputs.files.keys() - left:
            old, now = self._entries.get(name, _Entry()), digest(inputs.files[name].data)
            entry = _Entry(
                old.before if old.before != old.after else now,
                digest(written[name]) if name in written else now,
                sorted(plan.rewrite.rules_done.get(name, frozenset()).union(old.rules or ())),
                _answers(old.answers, stated),
                old.is_edited or bool(old.after and old.after != now),
                name in plan.rewrite.newcomers,
                {decision.subject: decision.dialect for decision in decisions[name]},
                {decision.subject: list(decision.evidence) for decision in decisions[name]},
            )
            yield name, entry


def _answers(old: list[str], stated: Collection[Dialect]) -> list[str]:
    """A new answer takes the place of the old one to the same question."""
    return sorted({answer[:2]: answer for answer in (*old, *stated)}.values())


def _encoded(project: Path, entries: Mapping[Path, _Entry]) -> bytes:
    """Most files share their list of rules, which is written once."""
    lists: dict[tuple[str, ...], int] = {}
    files = {
        path.relative_to(project).as_posix(): asdict(entry)
        | {"rules": lists.setdefault(tuple(entry.rules or ()), len(lists))}
        for path, entry in entries.items()
    }
    return json.dumps({"version": VERSION, "rules": list(lists), "files": files}, indent=1).encode()


def _stored_in(projects: Iterable[Path]) -> dict[Path, _Entry]:
    """Where stores overlap, the one that was written last counts."""
    found = [project / STORE / DECISIONS for project in projects]
    entries = {}
    for file in sorted(filter(os.path.isfile, found), key=os.path.getmtime):
        try:
            stored = json.loads(file.read_bytes())
            if stored["version"] > VERSION:
                raise CommandError(f"{file} was written by a newer tfmigrate; upgrade to use it")
            for name, fields in stored["files"].items():
                entry = _Entry(**fields | {"rules": stored["rules"][fields["rules"]]})
                entry.answers = list(map(Dialect, entry.answers))
                entries[file.parent.parent / name] = entry
        except (OSError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise CommandError(f"{file} is damaged ({error}); delete it to go on") from error
    return entries
