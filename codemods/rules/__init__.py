"""One rule a module: each declares `RULE`, and is found by standing in this folder."""

from functools import cache
from importlib import import_module

from tfmigrate.codemods.rules.rule import Rule


@cache
def all_rules() -> tuple[Rule, ...]:
    """Every rule, in the order in which they run."""
    from pathlib import Path

    root = Path(__file__).parent
    paths = [p for p in root.glob("*/*.py") if "\nRULE = " in p.read_text()]
    rules = [import_module(f"{__name__}.{p.parent.name}.{p.stem}").RULE for p in paths]
    return tuple(sorted(rules, key=lambda rule: (rule.phase, rule.ends_phase, rule.name)))
