"""`--interactive`: show one whole pipeline at a time, to accept or skip."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from tfmigrate.change import Change
from tfmigrate.codemods.engine.review import PipelineChange
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.errors import CommandError
from tfmigrate.reporting import diff
from tfmigrate.reporting.summary import OUTCOMES
from tfmigrate.reporting.terminal import show, visible, wrapped

_ANSWERS = {
    "yes": "convert this pipeline",
    "no": "keep it on its queue, which still runs",
    "all": "convert this one and the rest",
    "quit": "keep this one and the rest on their queues, and go on with what was accepted",
}


def ask_which_to_skip(pipelines: Sequence[PipelineChange], root: Path) -> set[PipelineId]:
    """The ids of the pipelines that the user declines. All of it goes to stderr."""
    skipped: set[PipelineId] = set()
    answer = ""
    for number, pipeline in enumerate(pipelines, 1):
        if answer not in ("all", "quit"):
            _show(pipeline, f"Pipeline {number} of {len(pipelines)}", root)
            answer = _answer()
        if answer in ("no", "quit"):
            skipped |= pipeline.ids
    return skipped


def _show(pipeline: PipelineChange, title: str, root: Path) -> None:
    lines = [click.style(title, bold=True, reverse=True)]
    for report in pipeline.reports:
        place = f"{os.path.relpath(root / report.path)}:{report.line}"
        reason = f": {report.reason}" if report.reason else ""
        lines += wrapped(f"{place} would be {OUTCOMES[report.outcome]}{reason}", "", "  ")
    changes = [
        Change(root / path, before.encode(), pipeline.after[path].encode())
        for path, before in pipeline.before.items()
    ]
    show("\n".join([*lines, *diff.coloured(changes, root)]), err=True)


def _answer() -> str:
    while True:
        # `click.prompt` would put a space on stdout, ahead of a dry run's diff.
        click.echo("Convert it? [y]es, [n]o, [a]ll, [q]uit, [?] ", err=True, nl=False)
        typed = sys.stdin.readline() if sys.stdin else ""
        click.echo(err=True)
        if not typed:
            raise CommandError(
                "the input ended before every pipeline was answered; nothing was written"
            )
        if answer := next((a for a in _ANSWERS if typed.strip().lower() in (a, a[0])), None):
            return answer
        rows = [f"  {name[0]}  {meaning}" for name, meaning in _ANSWERS.items()]
        show("\n".join(map(visible, [*rows, "  Ctrl-C stops without writing anything."])), err=True)
