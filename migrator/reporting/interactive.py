"""`--interactive`: show one whole pipeline or native program at a time, to accept or skip."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import click

from tfmigrate.change import Change
from tfmigrate.codemods.analysis.ledger import NativeChange, program_id
from tfmigrate.codemods.engine.review import PipelineChange
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.errors import CommandError
from tfmigrate.reporting import diff
from tfmigrate.reporting.summary import OUTCOMES
from tfmigrate.reporting.terminal import show, visible, wrapped

T = TypeVar("T")
_ANSWERS = {
    "yes": "convert this one",
    "no": "keep it on its queue or Session, which still runs",
    "all": "convert this one and the rest",
    "quit": "keep this one and the rest as they are, and go on with what was accepted",
}


def ask_which_to_skip(pipelines: Sequence[PipelineChange], root: Path) -> set[PipelineId]:
    """The ids of the pipelines that the user declines. All of it goes to stderr."""
    declined = _declined("Pipeline", pipelines, lambda each: _pipeline_lines(each, root))
    return {known for pipeline in declined for known in pipeline.ids}


def ask_which_to_keep(programs: Sequence[NativeChange], root: Path) -> set[PipelineId]:
    """The ids of the programs that the user keeps on their Sessions."""
    declined = _declined("Program", programs, lambda each: _program_lines(each, root))
    return {program_id(script) for program in declined for script in program.scripts}


def _declined(kind: str, items: Sequence[T], lines_of: Callable[[T], list[str]]) -> Iterator[T]:
    answer = ""
    for number, item in enumerate(items, 1):
        if answer not in ("all", "quit"):
            title = click.style(f"{kind} {number} of {len(items)}", bold=True, reverse=True)
            show("\n".join([title, *lines_of(item)]), err=True)
            answer = _answer(kind.lower())
        if answer in ("no", "quit"):
            yield item


def _program_lines(program: NativeChange, root: Path) -> list[str]:
    scripts = ", ".join(os.path.relpath(root / script) for script in program.scripts)
    before, after = (
        {p: s.text for p, s in side.items()} for side in (program.before, program.after)
    )
    return [
        *wrapped(f"{scripts} would run without a Session", "", "  "),
        *_diff(before, after, root),
    ]


def _pipeline_lines(pipeline: PipelineChange, root: Path) -> list[str]:
    lines: list[str] = []
    for report in pipeline.reports:
        place = f"{os.path.relpath(root / report.path)}:{report.line}"
        reason = f": {report.reason}" if report.reason else ""
        lines += wrapped(f"{place} would be {OUTCOMES[report.outcome]}{reason}", "", "  ")
    return [*lines, *_diff(pipeline.before, pipeline.after, root)]


def _diff(before: dict[str, str], after: dict[str, str], root: Path) -> list[str]:
    changes = [Change(root / path, before[path].encode(), after[path].encode()) for path in before]
    return list(diff.coloured(changes, root))


def _answer(kind: str) -> str:
    while True:
        # `click.prompt` would put a space on stdout, ahead of a dry run's diff.
        click.echo("Convert it? [y]es, [n]o, [a]ll, [q]uit, [?] ", err=True, nl=False)
        typed = sys.stdin.readline() if sys.stdin else ""
        click.echo(err=True)
        if not typed:
            raise CommandError(
                f"the input ended before every {kind} was answered; nothing was written"
            )
        if answer := next((a for a in _ANSWERS if typed.strip().lower() in (a, a[0])), None):
            return answer
        rows = [f"  {name[0]}  {meaning}" for name, meaning in _ANSWERS.items()]
        show("\n".join(map(visible, [*rows, "  Ctrl-C stops without writing anything."])), err=True)
