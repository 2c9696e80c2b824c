"""The property: a program's layout changes nothing in its rewrite. And how a failure shrinks."""

import ast
import traceback
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff

from tfmigrate.codemods.engine.rewrite import rewrite_sources

from .comparing import reports_of, tree_of, unmatched
from .kinds import PLANTED_COMMENT, changes_for
from .tokens import File


@dataclass
class Fault:
    aspect: str  # "crash", "tree", "findings", "comments" or "second run"
    detail: str


@dataclass
class Failure:
    fault: Fault
    changes: list  # The few that cause it.
    layout: str  # Those changes, as a diff.

    @property
    def kinds(self):
        return sorted({change.kind for change in self.changes})

    @property
    def title(self):
        return f"{self.fault.aspect}, with {' and '.join(self.kinds) or 'no change'}"

    def __str__(self):
        return f"{self.title}\n\nThe program:\n{self.layout}\n\nIts rewrite:\n{self.fault.detail}\n"


class Trial:
    """One program and its rewrite, to which other layouts are compared."""

    def __init__(self, program, rewrite=rewrite_sources):
        self.program = program
        self.files = {}
        for path, text in program.files.items():
            if path.endswith(".py") and path not in program.fixed:
                with suppress(SyntaxError, RecursionError):
                    self.files[path] = File(path, text)
        self._rewrite = rewrite
        self._texts, statements = self.lay_out([])
        self._after, result = self._rewritten(self._texts)
        self._pipelines = len(result.pipelines)
        self._reports = reports_of(result, statements)

    def changes(self, seed, kinds):
        seed = f"{self.program.name} {seed}"
        return [change for file in self.files.values() for change in changes_for(file, seed, kinds)]

    def lay_out(self, changes):
        """The texts by path, and the statements on each of their lines."""
        texts, statements = dict(self.program.files), {}
        for path, file in self.files.items():
            texts[path], statements[path] = file.render(c for c in changes if c.path == path)
        return texts, statements

    def fault(self, changes):
        """The first way in which this layout's rewrite departs from the original's, or None."""
        texts, statements = self.lay_out(changes)
        for path in {change.path for change in changes}:
            if self.files[path].is_python3:
                spoiled = _tree_diff(path, self._texts[path], texts[path])
                assert not spoiled, f"the new layout is another program:\n{spoiled}\n{texts[path]}"
        try:
            return next(self._faults(texts, statements), None)
        except Exception:
            return Fault("crash", traceback.format_exc())

    def failure(self, changes):
        """The fault with as few of the changes as still show it, or None."""
        if not (fault := self.fault(changes)):
            return None

        def shows(some):
            return (found := self.fault(some)) and found.aspect == fault.aspect

        needed = shrink(changes, shows)
        texts, _ = self.lay_out(needed)
        diffs = (_diff(path, self._texts[path], texts[path], context=25) for path in texts)
        return Failure(self.fault(needed) or fault, needed, "\n".join(filter(None, diffs)))

    def failures(self, seed, kinds):
        """One failure after another, each without the kinds that caused those before it."""
        changes = self.changes(seed, kinds)
        while failure := self.failure(changes):
            yield failure
            if not failure.changes:
                return
            changes = [change for change in changes if change.kind not in failure.kinds]

    def _rewritten(self, texts):
        result = self._rewrite(texts)
        return texts | {path: source.text for path, source in result.changed.items()}, result

    def _faults(self, texts, statements):
        after, result = self._rewritten(texts)
        reports = reports_of(result, statements)
        departures = [f"-{shown}" for shown in unmatched(self._reports, reports)]
        departures += [f"+{shown}" for shown in unmatched(reports, self._reports)]
        if len(result.pipelines) != self._pipelines:
            departures.append(f"+{len(result.pipelines)} pipelines, not {self._pipelines}")
        for path in sorted(after.keys() | self._after.keys()):
            if difference := _tree_diff(path, self._after.get(path, ""), after.get(path, "")):
                yield Fault("tree", "\n".join([difference, *departures]))
        if departures:
            yield Fault("findings", "\n".join(departures))
        for path, text in texts.items():
            kept = set(PLANTED_COMMENT.findall(after[path]))
            if lost := [note for note in PLANTED_COMMENT.findall(text) if note not in kept]:
                yield Fault("comments", f"lost {lost}\n{_diff(path, text, after[path])}")
        for path, source in self._rewrite(after).changed.items():
            yield Fault("second run", _diff(path, after[path], source.text))


def shrink(items, fails):
    """A few of the items that still fail. Bisection finds the last one needed, then the next."""
    needed = []
    while items and not fails(needed):
        passing, failing = 0, len(items)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if fails(items[:middle] + needed):
                failing = middle
            else:
                passing = middle
        needed, items = [items[failing - 1], *needed], items[: failing - 1]
    return needed


def _tree_diff(path, expected, actual):
    if expected == actual or not path.endswith(".py"):
        return _diff(path, expected, actual)
    trees = [tree_of(expected), tree_of(actual)]
    if None in trees:  # Python 2 that was not converted has only its findings to compare.
        return _diff(path, expected, actual) if any(trees) else ""
    dumps = [ast.dump(tree) for tree in trees]
    if dumps[0] == dumps[1]:
        return ""
    return _diff(path, *map(ast.unparse, trees)) or _diff(path, *dumps)


def _diff(path, old, new, context=3):
    return "\n".join(
        unified_diff(old.split("\n"), new.split("\n"), path, path, n=context, lineterm="")
    )
