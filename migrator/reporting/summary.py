"""The closing summary: what was converted, what differs, what is left, and what to do next."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import click

from tfmigrate.codemods.analysis.programs.evidence import BY_COMPANY
from tfmigrate.codemods.analysis.programs.sessions import session_scripts
from tfmigrate.codemods.findings import (
    DIALECT_NAMES,
    Dialect,
    Finding,
    Outcome,
    ProgramOutcome,
    Status,
)
from tfmigrate.codemods.formats.environment.needs import Installation
from tfmigrate.codemods.rules import all_rules
from tfmigrate.layout import FORWARDER, SHIM
from tfmigrate.plan import Plan
from tfmigrate.reporting.line_numbers import lines_now
from tfmigrate.reporting.terminal import counted, visible, wrapped

_PLACES_SHOWN = 3
_PLACE = re.compile(r"(?<![^\s(])([^\s(]+\.py):(\d{1,9})")
SECTIONS = (  # Status, title, colour, and how many entries the short form shows.
    (Status.CHANGED, "Now behaves differently", "yellow", 5),
    (Status.KEPT, "Kept as it is, and still runs", "cyan", 3),
    (Status.LEFT, "Left to do by hand", "red", 8),
    (Status.ERROR, "Not processed, and untouched", "red", 25),
)
OUTCOMES = {
    Outcome.PLAIN: "plain tf.data",
    Outcome.SHIM: "on tf.data through the shim",
    Outcome.KEPT: "kept on compat.v1",
}
_PROGRAMS = {ProgramOutcome.NATIVE: "native", ProgramOutcome.SESSION: "still on a Session"}


@dataclass(frozen=True)
class Summary:
    plan: Plan
    base: Path  # Paths are shown from here.
    paths: Sequence[Path]  # As the user gave them.
    dry_run: bool
    out: Path | None
    _lines_now: dict[str, dict[int, int]] = field(default_factory=dict, init=False)

    def text(self, full: bool, rest: str = "") -> str:
        """`rest` says where the entries are that the short form leaves out."""
        headline, *details = self.converted()
        lines = [line for detail in details for line in wrapped(detail, "  ", "    ")]
        blocks = [[click.style(headline, bold=True), *lines]]
        for status, title, colour, limit in SECTIONS:
            if groups := self.groups[status]:
                total = sum(map(len, groups))
                shown = groups if full else _varied(groups, limit)
                block = [click.style(f"{title} ({total:,})", fg=colour, bold=True)]
                block += [line for group in shown for line in self._entry(group, full)]
                if hidden := _by_rule(groups) - _by_rule(shown):
                    more = f"... and {hidden.total():,} more: {_tally(hidden)}"
                    block += wrapped(more, "  ", "    ")
                blocks.append(block)
        steps = [*([rest] if self.is_long and not full else []), *self.next_steps()]
        if steps:
            blocks.append([click.style("Next", bold=True), *(f"  {visible(s)}" for s in steps)])
        return "\n\n".join("\n".join(block) for block in blocks)

    @cached_property
    def is_long(self) -> bool:
        return any(
            len(self.groups[status]) > limit
            or any(len(group) > _PLACES_SHOWN for group in self.groups[status])
            for status, _, _, limit in SECTIONS
        )

    @cached_property
    def groups(self) -> dict[Status, list[list[Finding]]]:
        """Findings that say the same are one entry. A file that failed always has its own."""
        alike = defaultdict(list)
        for f in self.plan.findings:
            alike[f.status, f.rule, f.message, f.fix, f.status is Status.ERROR and f.path].append(f)
        groups = defaultdict(list)
        for group in alike.values():
            groups[group[0].status].append(group)
        return groups

    def converted(self) -> Iterator[str]:
        plan = self.plan
        examined = counted(len(plan.inputs.files) - len(plan.inputs.read_only), "file")
        if plan.rewrite.changed:
            verb = "Would rewrite" if self.dry_run else "Rewrote"
            yield f"{verb} {len(plan.rewrite.changed):,} of {examined}"
        else:
            yield f"Nothing to rewrite in {examined}"
        yield from self._decisions()
        if outcomes := Counter(pipeline.outcome for pipeline in plan.rewrite.pipelines):
            parts = [f"{outcomes[key]:,} {text}" for key, text in OUTCOMES.items() if outcomes[key]]
            yield f"Pipelines: {', '.join(parts)}"
        if programs := Counter(program.outcome for program in plan.rewrite.programs):
            parts = [
                f"{programs[key]:,} {text}" for key, text in _PROGRAMS.items() if programs[key]
            ]
            yield f"Programs: {', '.join(parts)}"
        elif scripts := session_scripts(plan.rewrite) - set(plan.inputs.read_only):
            yield f"Up to {counted(len(scripts), 'program')} could lose the Session with --native"
        yield from self._changes()
        if shim := [change.path for change in plan.changes if change.is_shim]:
            packages = {up for path in shim for up in path.parents if up.name == SHIM}
            parts = [f"{self._shown(package)}/" for package in sorted(packages)]
            if forwarders := sum(path.name == FORWARDER for path in shim):
                parts.append(f"a forwarding {FORWARDER} in {counted(forwarders, 'folder')}")
            yield f"Shim, to keep with your code: {', '.join(parts)}"

    def _changes(self) -> Iterator[str]:
        """What each rule did, and in how many places."""
        done = [f for f in self.plan.findings if f.status in (Status.CONVERTED, Status.CHANGED)]
        summaries = {rule.name: rule.summary.removesuffix(".") for rule in all_rules()}
        for rule, count in Counter(f.rule for f in done if f.rule in summaries).most_common():
            yield f"{counted(count, 'place')}: {summaries[rule]} [{rule}]"
        if others := self.plan.rewrite.changed.keys() - {finding.path for finding in done}:
            yield f"{counted(len(others), 'file')}: Follow the changes in other files"

    def _decisions(self) -> Iterator[str]:
        """For each dialect: how many files have it, and the evidence that decided the most."""
        alike: dict[Dialect, Counter[str]] = defaultdict(Counter)
        for decision in self.plan.rewrite.decisions:
            alike[decision.dialect].update(decision.evidence)
        for dialect, name in DIALECT_NAMES.items():
            if reasons := alike[dialect]:
                main = max(reasons, key=lambda reason: (reason != BY_COMPANY, reasons[reason]))
                most = _PLACE.sub(r"\1", main)
                more = f", and {len(reasons) - 1:,} more" if len(reasons) > 1 else ""
                yield f"Written for {name}: {counted(reasons.total(), 'file')} ({most}{more})"

    def _entry(self, group: list[Finding], full: bool) -> Iterator[str]:
        first = group[0]
        places = [self.place(f.path, f.line) for f in (group if full else group[:_PLACES_SHOWN])]
        yield f"  {click.style(visible(places[0]), bold=True)} [{first.rule}]"
        yield from wrapped(self.with_places(first.message), "    ", "    ")
        if first.fix:
            yield from wrapped(f"Fix: {self.with_places(first.fix)}", "    ", "    ")
        if len(group) > 1:
            more = f" and {len(group) - len(places):,} more" if len(group) > len(places) else ""
            yield from wrapped(f"Also at {', '.join(places[1:])}{more}", "    ", "      ")

    def place(self, name: str, line: int) -> str:
        plan = self.plan
        if name in plan.rewrite.changed and not self.dry_run:
            if name not in self._lines_now:
                self._lines_now[name] = lines_now(
                    plan.inputs.files[name].text, plan.rewrite.changed[name]
                )
            line = self._lines_now[name].get(line, line)
        return f"{self._shown(plan.tree.root / name)}:{line}"

    def with_places(self, message: str) -> str:
        """Places that a message mentions are shown like the finding's own."""
        files = self.plan.inputs.files
        return _PLACE.sub(lambda m: self.place(m[1], int(m[2])) if m[1] in files else m[0], message)

    def _shown(self, path: Path) -> str:
        if self.out and not self.dry_run:
            return str(self.out / path.relative_to(self.plan.tree.root))
        return os.path.relpath(path, self.base)

    def next_steps(self) -> Iterator[str]:
        plan = self.plan
        if not plan.changes:
            if plan.exit_code:
                yield "See to the places above, then run this again."
            return
        if self.dry_run:
            where = "" if self.base == Path.cwd() else f" in {self.base}"
            yield f"Run this again without --dry-run, or give the diff to `git apply`{where}."
            return
        yield from _install_steps(plan.rewrite.installation)
        then = "Start" if plan.exit_code == 0 else "See to the places above, then start"
        yield f"{then} your program with its usual command{f', in {self.out}' if self.out else ''}."
        if self.out:  # `undo` and `verify` need the originals that a run in place stores.
            return
        yield f"To go back:  tfmigrate undo {shlex.join(map(_argument, self.paths))}"
        yield f"To compare it with the original:  {self._verify_command()}"

    def _verify_command(self) -> str:
        """With the script that most likely trains, and a gap for its arguments."""
        rewrite = self.plan.rewrite
        with_tensorflow = (
            path for path, outline in rewrite.outlines.items() if outline.usage.names
        )
        changed = rewrite.changed.keys() & rewrite.outlines.keys()
        scripts = [
            path
            for path in rewrite.graph.loading(with_tensorflow) & rewrite.graph.loading(changed)
            if path in self.plan.inputs.files
            and rewrite.outlines[path].runs_code
            and (rewrite.outlines[path].usage.has_main_guard or not rewrite.graph.importers[path])
        ]
        likeliest = min(scripts, key=_unlikeliness, default="")
        script = os.path.relpath(self.plan.tree.root / likeliest) if likeliest else "SCRIPT"
        folder = self.paths[0] if len(self.paths) == 1 else Path(os.path.relpath(self.base))
        words = [_argument(folder), "--", _argument(Path(script))]
        return f"tfmigrate verify {shlex.join(words)} [ARGS]"


def _unlikeliness(script: str) -> tuple[bool, bool, int, str]:
    name = script.rpartition("/")[2]
    return "train" not in name, "main" not in name and "run" not in name, len(script), script


def _argument(path: Path) -> str:
    return os.path.join(".", path) if str(path).startswith("-") else str(path)


def _install_steps(installation: Installation) -> Iterator[str]:
    if installation.requirements:
        yield f"Install:  pip install {shlex.join(installation.requirements)}"
    for lead, names in (
        ("Large, or built from source; install them where you need them", installation.apart),
        ("Imported, but not in the tree, and not safe to name in that line", installation.unknown),
        ("Not checked for changes since TensorFlow 1's day", installation.unchecked),
    ):
        if names:
            yield f"{lead}: {', '.join(names)}"
    if installation.opens_windows:
        yield "For OpenCV's windows, leave `-headless` out of its name. That needs a desktop."


def _by_rule(groups: list[list[Finding]]) -> Counter[str]:
    return Counter(finding.rule for group in groups for finding in group)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{rule} ({count:,})" for rule, count in counts.most_common())


def _varied(groups: list[list[Finding]], limit: int) -> list[list[Finding]]:
    """The most frequent entries of each rule in turn, so that one rule cannot hide another."""
    if len(groups) <= limit:
        return groups
    seen: Counter[str] = Counter()
    ranked = []
    for group in sorted(groups, key=len, reverse=True):
        seen[group[0].rule] += 1
        ranked.append((seen[group[0].rule], -len(group), group))
    return sorted(group for _, _, group in sorted(ranked)[:limit])
