"""Which of the original's runs a native step stands for.

A run with no feed, batch or gradient may have become plain eager code. The original marks each such
run with what it is known by, and here those that no step answers are passed over.
"""

from __future__ import annotations

from itertools import takewhile
from typing import Any

from ..model.steps import EVALUATION, READ, Step, Steps

InPlace = Any  # What `Run.in_place` gives.


class Turns:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps

    def _waiting(self) -> list[InPlace]:
        marks = (entry["facts"].get("in place") for entry in self._steps.upcoming(EVALUATION))
        return list(takewhile(bool, marks))

    def for_step(self, kind: str, own: InPlace) -> Step:
        if kind == READ:
            return self._steps.begin(kind, can_train=True)
        waiting = self._waiting()
        rivals = [
            index
            for index, old in enumerate(waiting)
            if own
            and (bool(old["writes"]), old["is_bare"]) == (bool(own["writes"]), own["is_bare"])
        ]
        alike = [index for index in rivals if _is_like(waiting[index], own)]
        return self._begin(kind, waiting, [*alike, *rivals, len(waiting)][0])

    def for_look(self, types: list[str], variables: list[str] | None) -> Step | None:
        """For values that the program reads in place. `variables` names them, if they are bare."""
        self._steps.stop_if_done()
        waiting = self._waiting()
        for index, old in enumerate(waiting):
            names = old["uses"] if old["is_bare"] else None
            if (old["types"], names) == (types, variables) and not old["writes"]:
                return self._begin(EVALUATION, waiting, index)
            if not old["is_bare"]:
                break  # A step may yet come for it.
        return None

    def for_end_of_data(self) -> Step | None:
        """The iterator raises before the step is called, and in the original the run did."""
        waiting = self._waiting()
        for kind, position in ((READ, 0), (EVALUATION, len(waiting))):
            upcoming = self._steps.upcoming(kind)
            if position < len(upcoming) and upcoming[position]["error"] == "OutOfRangeError":
                return self._begin(upcoming[position]["kind"], waiting, position)
        return None

    def _begin(self, kind: str, waiting: list[InPlace], position: int) -> Step:
        for old in waiting[:position]:
            self._steps.pass_over()
            if not (old["is_bare"] or old["writes"]):
                self._steps.channel.note(
                    "a run without feeds or batches was not compared, as the migrated program"
                    " has no step for it"
                )
        return self._steps.begin(kind, True, kind != READ and position < len(waiting))


def _is_like(old: InPlace, own: InPlace) -> bool:
    """A step leaves out the variables that its run only fetched."""
    return bool(old["writes"] == own["writes"]) and set(own["uses"]) <= set(old["uses"])
