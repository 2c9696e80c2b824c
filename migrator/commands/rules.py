"""`tfmigrate rules`."""

import json

import click

from tfmigrate.codemods.rules import all_rules
from tfmigrate.commands.options import rule_names
from tfmigrate.reporting import rule_reference
from tfmigrate.reporting.terminal import show


@click.command("rules")
@click.argument("names", nargs=-1, metavar="[NAME]...", callback=rule_names)
@click.option("--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text")
def command(names: list[str], form: str) -> None:
    """List the rules, or explain the named ones."""
    rules = [rule for rule in all_rules() if not names or rule.name in names]
    if form == "markdown":
        show(rule_reference.markdown(rules))
    elif form == "json":
        entries = [
            {
                "name": rule.name,
                "summary": rule.summary,
                "explanation": rule_reference.description(rule),
                "before": rule_reference.example(rule.before),
                "after": rule_reference.example(rule.after),
            }
            for rule in rules
        ]
        show(json.dumps({"rules": entries}, indent=2))
    elif names:
        show("\n\n\n".join(map(rule_reference.explanation, rules)))
    else:
        show(rule_reference.listing(rules))
