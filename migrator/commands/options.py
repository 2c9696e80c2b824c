"""Arguments that several commands share."""

from collections.abc import Iterable
from difflib import get_close_matches

import click

from tfmigrate.codemods.rules import all_rules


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
