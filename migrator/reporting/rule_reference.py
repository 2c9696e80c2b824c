"""`tfmigrate rules` and docs/reference/rules.md, both from the rules' own declarations."""

from collections.abc import Sequence
from inspect import cleandoc
from textwrap import dedent, fill, indent

import click

from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import Rule, RuleGroup

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' declarations by `python scripts/update_docs.py`. -->

`tfmigrate rewrite` runs these rules in this order. `--select` and `--ignore` take their names, and
`tfmigrate rules NAME` shows one in a terminal.
"""


def example(code: str) -> str:
    return dedent(code).lstrip("\n")


def description(rule: Rule) -> str:
    """The rule's explanation. That of a group also names its members."""
    paragraphs = [cleandoc(rule.explanation)]
    if isinstance(rule, RuleGroup):
        members = ", ".join(f"`{each.name}`" for each in all_rules() if rule.includes(each))
        paragraphs.append(fill(f"This name stands for {members}.", 100, break_on_hyphens=False))
    return "\n\n".join(paragraphs)


def listing(rules: Sequence[Rule]) -> str:
    width = max((len(rule.name) for rule in rules), default=0)
    rows = [f"{click.style(rule.name.ljust(width), bold=True)}  {rule.summary}" for rule in rules]
    return "\n".join([*rows, "", "`tfmigrate rules NAME` explains one, with an example."])


def explanation(rule: Rule) -> str:
    paragraphs = [
        f"{click.style(rule.name, bold=True)}: {rule.summary}",
        *(fill(text, 78, break_on_hyphens=False) for text in description(rule).split("\n\n")),
    ]
    for title, code in _examples(rule):
        paragraphs += [f"{title}:", indent(code, "    ")]
    return "\n\n".join(paragraphs)


def markdown(rules: Sequence[Rule]) -> str:
    rows = [
        f"| [`{r.name}`](#{r.name.replace('.', '')}) | {r.summary.replace('|', '&#124;')} |"
        for r in rules
    ]
    blocks = [_INTRODUCTION.rstrip(), "\n".join(["| Rule | What it does |", "|---|---|", *rows])]
    for rule in rules:
        blocks += [f"## {rule.name}", description(rule)]
        for title, code in _examples(rule):
            blocks += [f"{title}:", f"```{_language(rule)}\n{code}\n```"]
    return "\n\n".join(blocks)


def _examples(rule: Rule) -> list[tuple[str, str]]:
    before, after = example(rule.before).rstrip(), example(rule.after).rstrip()
    return [("Reported", before)] if before == after else [("Before", before), ("After", after)]


def _language(rule: Rule) -> str:
    return {"py": "python", "ipynb": "json"}.get(rule.example_path.rpartition(".")[2], "text")
