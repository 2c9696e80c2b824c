"""Which calls of `tf.gradients` become a tape's. Any other works in a function as it is."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import repeats

from ..study.builders import body_of
from ..study.code import ProgramCode
from ..study.pieces import Piece, Pieces, ancestry
from ..study.roles import Role
from ..study.sorts import Sort


class Tapes:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces, code = pieces, pieces.builders.program
        applying = [piece for piece in pieces.all if Role.APPLY in code.roles_in(piece.place)]
        training = set(ancestry(applying))
        found: dict[Place, Piece] = {}
        for call in code.calls_of(Role.GRADIENTS):
            piece = pieces.around(call)
            if piece and piece in training and self._can_tape(call, piece):
                found[call] = piece
        recorded = set(ancestry([self._loss(call, piece) for call, piece in found.items()]))
        self.calls = {call: piece for call, piece in found.items() if piece not in recorded}

    def _can_tape(self, call: Place, piece: Piece) -> bool:
        assert isinstance(call.node, ast.Call)
        if not call.called_api or call.node.keywords or len(call.node.args) != 2:
            return False
        loss, variables = call.arguments
        sorts, code = self._pieces.builders.sorts, self._pieces.builders.program
        return (
            body_of(call) == piece.body
            and loss in piece.reads
            and sorts.of(variables) == {Sort.VARIABLE}
            and sorts.is_container(variables)
            and all(_is_watched(code, origin) for origin in code.behind(variables))
        )

    @staticmethod
    def _loss(call: Place, piece: Piece) -> Piece:
        return piece.reads[call.arguments[0]].piece

    def recorded_for(self, needed: list[Piece]) -> set[Piece]:
        """The pieces that must run under the tape. Outside it, a term has no gradient."""
        return set(ancestry([self._loss(c, piece) for c, piece in self._among(needed).items()]))

    def is_used_twice(self, needed: list[Piece]) -> bool:
        calls = self._among(needed)
        return len(calls) > 1 or any(repeats(call, p.node) for call, p in calls.items())

    def _among(self, needed: list[Piece]) -> dict[Place, Piece]:
        return {call: piece for call, piece in self.calls.items() if piece in needed}


def _is_watched(code: ProgramCode, origin: Place) -> bool:
    """A tape watches the trainable variables."""
    role = code.role(origin)
    if role is Role.LOOKUP:
        return "trainable" in origin.called_api or "trainable_variables" in code.keys(origin)
    keywords = getattr(origin.node, "keywords", ())
    return role is not Role.VARIABLE or all(k.arg not in ("trainable", None) for k in keywords)
