"""Checks that no Python object is seen in another state once the statements change places.

Those that stay now run first, then the sources are built, and last the steps are traced.
"""

import ast
from collections.abc import Iterator
from functools import cached_property

from tfmigrate.codemods.analysis.changes import Footprint, changed_by, reached_by
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place

from .context import Context
from .refusal import Refusal
from .steps import StepSelection

_STAYS, _SOURCE, _STEP = range(3)


class _Piece:
    """Code that runs in one go."""

    def __init__(self, context: Context, code: Place, turn: int) -> None:
        self.context, self.code, self.turn = context, code, turn

    @cached_property
    def changes(self) -> dict[object, Place]:
        return changed_by(self.context, self.code)

    @cached_property
    def sees(self) -> Footprint:
        return reached_by(self.context, self.code)

    @cached_property
    def draw(self) -> Place | None:
        return self.context.effects.of_running([self.code]).get(Effect.PYTHON_RANDOM)


def check_python_order(selection: StepSelection) -> None:
    pieces = list(_pieces(selection))
    for turn in (_STAYS, _SOURCE):
        waiting = _Waiting(selection.context.seeds_python(selection.at))
        for piece in pieces:
            if piece.turn > turn:
                waiting.pieces.append(piece)
            elif piece.turn == turn and waiting.pieces:
                waiting.check_overtaking(piece)


def _pieces(selection: StepSelection) -> Iterator[_Piece]:
    context, at = selection.context, selection.at
    for unit in [*selection.region.units, selection.sink.statement]:
        if unit in selection.consumed:
            yield _Piece(context, at.at(unit), _SOURCE)
        elif unit in selection.heads:
            sources = (n for n in ast.walk(unit) if n in selection.source_nodes)
            yield _Piece(context, at.at(next(sources)), _SOURCE)
            if unit in selection.moved and not selection.only_unpacks(unit):
                yield _Piece(context, at.at(unit), _STEP)
        elif unit is not selection.sink.statement:
            yield _Piece(context, at.at(unit), _STEP if unit in selection.moved else _STAYS)


class _Waiting:
    """The pieces that later ones overtake. Each is looked at once, and only if that matters."""

    def __init__(self, is_seeded: bool) -> None:
        self.pieces: list[_Piece] = []
        self._is_seeded = is_seeded
        self._changes: dict[object, Place] = {}
        self._sees: Footprint = set()
        self._has_drawn = False
        self._counted = self._looked = 0

    def check_overtaking(self, piece: _Piece) -> None:
        for earlier in self.pieces[self._counted :]:
            self._changes |= earlier.changes
            self._has_drawn |= self._is_seeded and earlier.draw is not None
        self._counted = len(self.pieces)
        if self._has_drawn and piece.draw:
            cause = "Python's random numbers would be drawn in another order"
            raise Refusal(piece.draw, cause, "Draw them before the read.")
        clashes = [at for key, at in self._changes.items() if key in piece.sees]
        if piece.changes:
            self._sees.update(*(earlier.sees for earlier in self.pieces[self._looked :]))
            self._looked = len(self.pieces)
            clashes += [at for key, at in piece.changes.items() if key in self._sees]
        if clashes:
            cause = "an object that the pipeline uses is changed between the read and the batch"
            raise Refusal(clashes[0], cause, "Change a copy, or change it before the read.")
