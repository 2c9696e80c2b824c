"""Statements that need not move into a function, though the program may read better if they do."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.place import Place

from ..study.pieces import Pieces
from ..study.roles import Role

_PART_OF_LAYER = {Role.VARIABLE, Role.OP, Role.RANDOM, Role.PYTHON}


def optional_moves(pieces: Pieces) -> Iterator[set[Place]]:
    """A step that lists the variables itself needs no earlier trace. A scope can stay whole."""
    builders, code = pieces.builders, pieces.builders.program
    staying = (s for body in builders.bodies for s in pieces.statements(body))
    private = [s for s in staying if not pieces.around(s) and _only_serves_graph(pieces, s)]
    yield {s for s in private if code.role(s.at(vars(s.node)["value"])) is Role.LOOKUP}
    scoped = (s for s in private if s.parent and builders.is_scope(s.at(s.parent)))
    yield {s for s in scoped if code.roles_in(s) <= _PART_OF_LAYER}


def _only_serves_graph(pieces: Pieces, statement: Place) -> bool:
    match statement.node:
        case ast.Assign([ast.Name() as target]) if not pieces.builders.is_fixed(statement):
            reads = statement.flow.definition_at[target].reads
            return bool(reads) and all(pieces.around(statement.at(read.node)) for read in reads)
    return False
