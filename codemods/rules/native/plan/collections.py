"""A statement that reads a collection needs those that filled it."""

import ast
from itertools import permutations

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant, text_of
from tfmigrate.codemods.analysis.place import Place

from ..study.code import ProgramCode
from ..study.obstacles import Why, require
from ..study.pieces import Piece, Pieces
from ..study.roles import REGULARIZERS, UPDATES, VARIABLE_KEYS, Role
from ..study.timeline import Timeline

_MAKING = {Role.VARIABLE, Role.LAYER, Role.NORM}


class GraphCollections:
    def __init__(self, pieces: Pieces, timeline: Timeline) -> None:
        self._code, self._timeline = pieces.builders.program, timeline
        # A scope can make any layer normalize.
        self._any_layer_normalizes = any(
            self._code.role(place) is Role.NORM and not isinstance(place.node, ast.Call)
            for place in self._code.places
        )
        self.written = {piece: self._written_by(piece) for piece in pieces.all}
        self.read = {piece: self._keys(piece, Role.COLLECTION) for piece in pieces.all}
        for reader, keys in self.read.items():
            writers = (
                w for w, written in self.written.items() if written & keys and w is not reader
            )
            reader.follows = [writer for writer in writers if self._fills(writer, reader)]

    def _written_by(self, piece: Piece) -> set[str]:
        roles, keys = self._code.roles_in(piece.place), self._keys(piece, Role.ADD)
        require(keys.isdisjoint({UPDATES, *VARIABLE_KEYS}), Why.COLLECTION, piece.place)
        normalizes = Role.NORM in roles or (Role.LAYER in roles and self._any_layer_normalizes)
        return keys | ({UPDATES} if normalizes else set())

    def _keys(self, piece: Piece, role: Role) -> set[str]:
        calls = [call for call in self._code.run_by(piece.place) if self._code.role(call) is role]
        for call in calls if role is Role.COLLECTION else ():
            is_named = REGULARIZERS not in self._code.keys(call)
            require(is_named or call not in self._code.filtered_reads, Why.COLLECTION, call)
        keys = {key for call in calls for key in self._code.keys(call)}
        require("" not in keys, Why.COLLECTION, piece.place)
        return keys

    def _fills(self, writer: Piece, reader: Piece) -> bool:
        """A function calls the writer once, so it must have run once, or never, at every read."""
        timeline = self._timeline
        counts = {
            sum(timeline.same_graph(moment, read) for moment in timeline.of[writer.place])
            for read in timeline.of[reader.place]
        }
        if min(counts) > 0 and self._reads_own_scope(writer, reader):
            return True
        require(counts in ({0}, {1}), Why.COLLECTION, reader.place)
        return counts == {1}

    def _reads_own_scope(self, writer: Piece, reader: Piece) -> bool:
        """Whether each call of their function opens a scope of its own, and reads only that."""
        code, tree = self._code, writer.place.module.tree
        reads = [c for c in code.run_by(reader.place) if code.role(c) is Role.COLLECTION]
        if len(reads) != 1 or reads[0] not in code.filtered_reads or writer.body != reader.body:
            return False
        scope = reads[0].arguments[-1]
        blocks = [b for b in tree.ancestors(writer.node) if isinstance(b, ast.With)]
        opened = writer.place.at(blocks[-1].items[0].context_expr) if blocks else scope
        is_opened = opened.called_api == "tf.variable_scope" and len(opened.arguments) == 1
        if not is_opened or code.values.step(opened.arguments[0]) != code.values.step(scope):
            return False
        names = [text_of(origin.node) for origin in code.values.origins(scope)]
        starts = self._timeline.of[writer.place.at(blocks[-1])]
        return (
            len(names) == len(starts) == len(self._timeline.of[writer.place])
            and not any(moment.in_scope for moment in starts)
            and all(name.isidentifier() for name in names)
            and not any(a.startswith(b) for a, b in permutations(names, 2))
        )

    def check_order(self, order: list[Piece]) -> None:
        """In a function too, no later writer may come before a reader."""
        for index, reader in enumerate(order):
            for writer in order[:index] if self.read[reader] else ():
                is_late = self.written[writer] & self.read[reader] and writer not in reader.follows
                require(not is_late, Why.COLLECTION, reader.place)

    def lists_variables(self, piece: Piece) -> bool:
        """Whether it would see the variables that are made before it is traced."""
        return REGULARIZERS in self.read[piece] or Role.LOOKUP in self._code.roles_in(piece.place)


def makes_variables(code: ProgramCode, statement: Place, for_lookups_in: Piece) -> bool:
    """Slots and counters are not trained, and only `get_variable` regularizes."""
    lookups = [c for c in code.run_by(for_lookups_in.place) if code.role(c) is Role.LOOKUP]
    sees_all = any("trainable" not in call.called_api for call in lookups)
    for call in code.run_by(statement):
        role = code.role(call) if isinstance(call.node, ast.Call) else Role.PYTHON
        if role is Role.APPLY and sees_all:
            return True
        if role in _MAKING and call.called_method != "average":
            assert isinstance(call.node, ast.Call)
            is_frozen = is_constant(argument_at(call.node, None, "trainable"), False)
            is_plain = call.called_api == "tf.Variable" and (is_frozen or not lookups)
            is_counter = "global_step" in call.called_api or code.is_metric_update(call)
            if sees_all or not (is_plain or is_counter):
                return True
    return False
