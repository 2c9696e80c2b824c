"""The registry. Each topic is a package here, whose modules declare a `RULE` or `RULES`."""

from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from tfmigrate.codemods.rules.rule import Rule, RuleGroup


@cache
def all_rules() -> tuple[Rule, ...]:
    """Every rule, in the order in which they run."""
    topics = [topic.name for topic in iter_modules(__path__, f"{__name__}.") if topic.ispkg]
    modules = [module for topic in topics for module in _modules_of(import_module(topic))]
    rules = [rule for module in modules for rule in _declared_in(module)]
    return tuple(sorted(rules, key=lambda rule: (rule.phase, rule.ends_phase, rule.name)))


def _modules_of(topic: ModuleType) -> list[ModuleType]:
    """Those directly in it. A subpackage is for code that most runs need not load."""
    found = iter_modules(topic.__path__, f"{topic.__name__}.")
    return [import_module(module.name) for module in found if not module.ispkg]


def _declared_in(module: ModuleType) -> Sequence[Rule]:
    return [module.RULE] if hasattr(module, "RULE") else getattr(module, "RULES", ())


def rules_named(names: Collection[str] | None) -> list[Rule]:
    """These rules, in order; for None, all that are not optional."""
    if names is None:
        return [rule for rule in all_rules() if not rule.is_optional]
    return [rule for rule in all_rules() if rule.name in names]


def selection(
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    native: bool = False,
    redraw: bool = False,
) -> frozenset[str]:
    """The names of the rules to run, given the options of these names."""
    if unknown := {*select, *ignore} - {rule.name for rule in all_rules()}:
        raise ValueError(f"there is no rule {min(unknown)!r}")
    if redraw and not native:
        raise ValueError("redraw only has a meaning together with native")
    added = {"native-redraw" if redraw else "native"} if native else set()
    return (_with_members(select or None) | added) - _with_members(ignore)


def _with_members(names: Collection[str] | None) -> frozenset[str]:
    named = rules_named(names)
    groups = [rule for rule in named if isinstance(rule, RuleGroup)]
    members = [rule for group in groups for rule in all_rules() if group.includes(rule)]
    return frozenset(rule.name for rule in [*named, *members])
