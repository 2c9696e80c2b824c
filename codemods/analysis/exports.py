"""What other files use of a module."""

import ast

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place


def is_exported(facts: Facts, place: Place, name: str) -> bool:
    """Whether another file may use this module-level variable."""
    if not isinstance(place.body, ast.Module) or name == "_":
        return False
    elsewhere = facts.values.symbols.mentions_elsewhere(place.module, name)
    return any(
        binding.module is place.module and binding.body is place.body
        for mention in elsewhere
        for binding in facts.values.binders(mention)
        for binding in (
            facts.values.binders(binding) if type(binding.node) is ast.alias else [binding]
        )
    )
