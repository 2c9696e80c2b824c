"""One rule a module: each declares `RULE`, and is found by standing in this folder."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from codemods.rule import Rule


@cache
def all_rules() -> tuple[Rule, ...]:
    """Every rule, in the order in which they run."""
    rules = [import_module(f"{__name__}.{found.name}").RULE for found in iter_modules(__path__)]
    return tuple(sorted(rules, key=lambda rule: (rule.phase, rule.ends_phase, rule.name)))
