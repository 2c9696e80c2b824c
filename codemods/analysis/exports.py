"""Who else sees a variable."""

import ast

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.flow.versions import definitions_of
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


def private_reads(facts: Facts, value: Place) -> list[Place] | None:
    """All reads of the variables that a value is assigned to; none if it is dropped.

    None if it goes anywhere else, if other code can see it, or if a read may give another value.
    """
    match value.parent:
        case ast.Expr() | ast.withitem(_, None):
            return []
        case ast.Assign([target]) | ast.withitem(_, ast.expr() as target):
            parts = [n for n in ast.walk(target) if type(n) not in (ast.Tuple, ast.List, ast.Store)]
        case _:
            return None
    reads = []
    for part in parts:
        definition = value.flow.definition_at.get(part)
        if not (definition and isinstance(part, ast.Name)) or isinstance(value.body, ast.ClassDef):
            return None
        rivals = (d for d in definitions_of(definition.reads) if d is not definition)
        is_seen = value.module.scopes.is_shared(part.id) or is_exported(facts, value, part.id)
        if is_seen or any(rival.node and not rival.mutates for rival in rivals):
            return None
        reads += definition.reads
    return list(dict.fromkeys(value.at(read.node) for read in reads))
