"""Arguments that several commands share."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import click

from tfmigrate.codemods.rules import all_rules
from tfmigrate.errors import CommandError


def rule_names(ctx: click.Context, param: click.Parameter, values: Iterable[str]) -> list[str]:
    """A click callback for rule names, given one by one or with commas."""
    names = [name.strip() for value in values for name in value.split(",")]
    known = [rule.name for rule in all_rules()]
    for name in names:
        if name not in known:
            close = get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "`tfmigrate rules` lists them."
            raise click.BadParameter(f"there is no rule {name!r}. {hint}")
    return names


def require_report_place(report: Path) -> None:
    """Before any work. The suffix keeps a forgotten argument from overwriting a source file."""
    if report.suffix.lower() not in (".html", ".htm") or report.is_dir():
        raise CommandError(f"--report takes the name of an .html file, and {report} is not one")
    if not (report.parent.is_dir() and os.access(report.parent, os.W_OK)):
        raise CommandError(f"the report cannot be written to the folder {report.parent}")
