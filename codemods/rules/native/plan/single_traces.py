"""A piece may read a file or set an attribute, if it is traced once and nothing can tell when."""

import ast
import re

from tfmigrate.codemods.analysis.place import Place

from ..study.obstacles import Obstacle
from ..study.pieces import Piece, Pieces
from ..study.timeline import Timeline
from .steps import TracedStep

_WRITING = re.compile(r"(os(?!\.path)|shutil|subprocess)\..*|.*(save|write|dump|to_?(file|csv)).*")


class SingleTraces:
    def __init__(self, pieces: Pieces, timeline: Timeline, are_allowed: bool) -> None:
        self._pieces, self._timeline, self._are_allowed = pieces, timeline, are_allowed
        self._code, self._sorts = pieces.builders.program, pieces.builders.sorts
        self._effects: list[tuple[Piece, str, Obstacle]] = []

    def excuse_read(self, piece: Piece, obstacle: Obstacle) -> None:
        """Raises the obstacle now, or in `check`, unless the piece is traced once."""
        self._excuse(piece, "", obstacle)

    def excuse_store(self, piece: Piece, instance: Place, obstacle: Obstacle) -> None:
        store = instance.at(instance.parent or instance.node)
        is_set = isinstance(store.node, ast.Attribute) and isinstance(store.parent, ast.Assign)
        if not is_set or self._sorts.of(store):
            raise obstacle
        self._excuse(piece, vars(store.node)["attr"], obstacle)

    def _excuse(self, piece: Piece, attribute: str, obstacle: Obstacle) -> None:
        if not self._are_allowed:
            raise obstacle
        self._effects.append((piece, attribute, obstacle))

    def check(self, steps: list[TracedStep]) -> None:
        for piece, attribute, obstacle in self._effects:
            users = [step for step in steps if piece in step.order]
            if len(users) != 1 or not self._is_unseen(piece, users[0], attribute):
                raise obstacle

    def _is_unseen(self, piece: Piece, step: TracedStep, attribute: str) -> bool:
        timeline = self._timeline
        stood, traced = timeline.of[piece.place], timeline.of[step.anchor]
        if not len(stood) == len(traced) == 1:
            return False
        between = timeline.moments[stood[0].time + 1 : traced[0].time + 1]
        parts = [part for moment in between for part in timeline.header(moment.statement)]
        parts += [other.place for other in self._pieces.all if other is not piece]
        places = [place for part in parts for place in self._code.run_by(part)]
        if attribute:
            return all(getattr(place.node, "attr", "") != attribute for place in places)
        return not any(map(may_write, places))


def may_write(call: Place) -> bool:
    """Whether it can change a file."""
    return call.opens_file or bool(_WRITING.fullmatch(call.called_api or call.called_method))
