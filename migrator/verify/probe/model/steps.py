"""The original records its steps. The migrated program is given them, and compared.

An adapter calls `Steps.begin`, tells the `Step` what goes in and what comes out, and ends it. It
need not know which side it is on.
"""

from __future__ import annotations

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..channel import Channel
from . import closeness, pairing, variables
from .closeness import Distance
from .places import here
from .recording import Entry, RecordingReader, RecordingWriter
from .starts import Chance, Starts
from .variables import Comparison, Store

TRAINING = "training"  # It changes the model.
EVALUATION = "evaluation"  # It computes, and leaves the model as it was.
READ = "read"  # It only takes data, which an eager program does without a Session.

_MOST_BYTES = 2 * 2**30
_MOST_IN_A_ROW = 1000  # Reads and evaluations. A program may train, or build more, after them.
_INFERENCE_SECONDS = 5
_LARGEST = 5  # Gaps that a step reports, beside its first difference.


@dataclass
class Value:
    name: str
    place: Any
    array: Any
    nature: str = closeness.GIVEN


class Steps:
    def __init__(self, job: dict[str, Any], channel: Channel) -> None:
        self.channel = channel
        self._wanted, self._patience = job["steps"], job["timeout"] / 20
        self.writer = RecordingWriter(job["recording"]) if job["wanted"] is None else None
        self.reader = RecordingReader(job["recording"])
        entries = self.reader.entries
        self._reads = deque(e for e in entries if e["kind"] == READ)
        self._steps = deque(e for e in entries if e["kind"] in (TRAINING, EVALUATION))
        self._was_stopped = any(e["kind"] == "stop" for e in entries)
        self.is_for_native = job.get("is_native", False)  # The migrated program has no Session.
        self.is_native = self.is_for_native and not self.writer  # And this is that program.
        self.chance = Chance(channel)
        self.starts = Starts(self.writer, self.reader, self.chance, self.is_for_native)
        self.comparison = Comparison(self.reader)
        self.has_differed = False
        self.is_in_keras = False  # Keras's adapter is taking the steps, so a Session's are none.
        self.listed: list[Any] = []  # The variables of the latest step.
        self.expected_listing: list[Any] = []  # The original's.
        self.is_unchecked = False  # Its variables have changed in a step that was passed over.
        self.trained = 0
        self._in_a_row = self._evaluations = 0
        self._seconds = 0.0  # That those evaluations took.

    def begin(self, kind: str, can_train: bool, is_optional: bool = False) -> Step:
        """Ends the process instead, once the program has gone far enough.

        An optional step is one that the other side may take without a Session, and so unseen.
        """
        expected = self._reads if kind == READ else self._steps
        while expected and expected[0]["is_optional"] and not is_optional:
            expected.popleft()
        if is_optional and expected and not expected[0]["is_optional"]:
            return Step(self, kind, None, is_optional)
        if not expected:
            if self._was_stopped and not self._steps and (kind != READ or not self._reads):
                self.stop()
            if self._is_enough(kind, can_train):
                self.stop()
        return Step(self, kind, expected.popleft() if expected else None, is_optional)

    def upcoming(self, kind: str) -> deque[Entry]:
        """The original's reads, or its other steps, that are still to be taken."""
        return self._reads if kind == READ else self._steps

    def pass_over(self) -> None:
        """Skips the original's next step. What it did to variables shows before the one after."""
        entry = self._steps.popleft()
        self.expected_listing = entry.get("listing", self.expected_listing)
        before, after = entry.get("before", self.comparison.state), entry.get("after", {})
        self.comparison.state = {**before, **after}
        self.is_unchecked |= "listing" in entry or bool(after)
        self.trained += entry["kind"] == TRAINING

    def stop_if_done(self) -> None:
        if self._was_stopped and not (self._steps or self._reads):
            self.stop()

    def _is_enough(self, kind: str, can_train: bool) -> bool:
        if self._steps:
            return False
        if self.writer and self.writer.size > _MOST_BYTES and (self.trained or kind != TRAINING):
            self.channel.note("the comparison ended early, as its recording passed 2 GB")
            return True
        if kind == TRAINING:
            return bool(self.trained >= self._wanted)
        may_train = can_train and self.trained < self._wanted
        is_slow = self._seconds > (self._patience if may_train else _INFERENCE_SECONDS)
        return self._in_a_row >= _MOST_IN_A_ROW or (is_slow and self._evaluations >= self._wanted)

    def count(self, kind: str, seconds: float) -> None:
        self._in_a_row += 1
        if kind == TRAINING:
            self.trained += 1
            self._in_a_row, self._evaluations, self._seconds = 0, 0, 0.0
        elif kind == EVALUATION:
            self._evaluations += 1
            self._seconds += seconds

    def stop(self) -> None:
        if self.writer:
            self.writer.add({"kind": "stop"})
        self.channel.finish()


class Step:
    def __init__(self, steps: Steps, kind: str, expected: Entry, is_optional: bool) -> None:
        self._steps, self._expected = steps, expected
        self._entry: Entry = {"kind": kind, "is_optional": is_optional, "facts": {}, "values": {}}
        self._place, self._began = here(), time.monotonic()
        self._gaps: list[dict[str, Any]] = []
        self._start: Any = None
        self._variables = 0
        self._is_blind = bool(expected and expected.get("is_blind"))
        self.leeway = closeness.Leeway()
        self.loss: float | None = None
        self.is_for_native, self.is_native = steps.is_for_native, steps.is_native
        self.may_redraw, self.takes_draw = steps.chance.may_redraw, steps.chance.takes_draw

    @property
    def is_recorded(self) -> bool:
        return self._steps.writer is not None

    @property
    def is_replayed(self) -> bool:
        return bool(self._expected and not self._expected["error"] and not self._is_blind)

    @property
    def differs(self) -> bool:
        return any(gap["share"] > 1 for gap in self._gaps)

    @property
    def is_unexplained(self) -> bool:
        """Whether this step has the first difference, although it was given the same."""
        first = next((gap for gap in self._gaps if gap["share"] > 1), None)
        is_result = (
            first and first["role"] in ("fetch", "loss", "variable") and first["aspect"] == "value"
        )
        return bool(is_result) and not self._steps.has_differed

    @property
    def expected_listing(self) -> list[Any]:
        listing: list[Any] = (self._expected or {}).get("listing", self._steps.expected_listing)
        return listing

    def fact(self, name: str, own: Any = None) -> Any:
        """Record a piece of JSON. Returns the original's, if this step has one to follow."""
        self._entry["facts"][name] = own
        return self._expected["facts"].get(name) if self._expected else None

    def give_up(self, reason: str) -> None:
        """The two sides cannot be given the same input, so their results say nothing."""
        self._is_blind = self._entry["is_blind"] = True
        if self._entry["kind"] != READ:
            self.note(f"the results of a step were not compared: {reason}")

    def note(self, message: str) -> None:
        self._steps.channel.note(message)

    def keep(self, role: str, arrays: list[Any]) -> None:
        if self._steps.writer:
            self._entry["values"][role] = [self._steps.writer.store(array) for array in arrays]

    def kept(self, role: str) -> list[Any] | None:
        stored = self._expected["values"].get(role) if self.is_replayed else None
        return None if stored is None else [self._steps.reader.load(item) for item in stored]

    def compare(self, role: str, values: list[Value]) -> list[Any]:
        """Returns the arrays to go on with: the original's, for as long as the two agree."""
        arrays = [np.asarray(value.array) for value in values]
        self.keep(role, arrays)
        natures = self.fact(f"natures of {role}", [value.nature for value in values])
        expected = self.kept(role)
        if expected is None:
            return arrays
        if self.is_native and role in pairing.ROLES:
            partners = pairing.ROLES[role](expected, values)
            expected = [arrays[i] if p is None else expected[p] for i, p in enumerate(partners)]
            natures = [None if partner is None else natures[partner] for partner in partners]
        if len(expected) != len(values):
            self.report(role, "", None, closeness.mismatch("count", len(expected), len(values)))
            return arrays
        for index, value in enumerate(values):
            nature = closeness.UNSTEADY if natures[index] == closeness.UNSTEADY else value.nature
            gap = closeness.of_values(expected[index], arrays[index], nature, self.leeway)
            if gap:
                self.report(role, value.name, value.place, gap)
        return arrays if self.differs or self._steps.has_differed else expected

    def compare_settings(self, role: str, values: dict[str, Value]) -> None:
        """Single numbers, such as rates, where both sides have one under the same key."""
        own = {key: float(value.array) for key, value in values.items()}
        expected = self.fact(role, own) or {}
        for key in sorted(set(own) & set(expected)) if self.is_replayed else ():
            old, new = (np.asarray(side[key], np.float32) for side in (expected, own))
            gap = closeness.of_values(old, new, values[key].nature, self.leeway)
            if gap:
                self.report(role, values[key].name, values[key].place, gap)

    def report(
        self, role: str, name: str, place: Any, gap: Distance, is_cause: bool = False
    ) -> None:
        """`is_cause` puts it before the results that it explains."""
        role = role.rstrip("0123456789 ")  # A role can be numbered, to keep its values apart.
        fields = {"role": role, "name": name, "place": place or self._place, **vars(gap)}
        self._gaps.insert(0 if is_cause else len(self._gaps), fields)

    def variables_before(self, store: Store, have_changed: bool) -> None:
        """`have_changed` says that more than the steps so far may have set them."""
        steps = self._steps
        self._variables = len(store.variables)
        listing = variables.listing(store)
        have_changed, steps.listed = have_changed or listing != steps.listed, listing
        if steps.writer and have_changed:
            names = {variable.name for variable in store.variables}
            self._entry["listing"] = listing
            self._entry["before"] = variables.record(store, names, steps.writer)
        if not self._expected or steps.has_differed:
            return
        is_unchecked, steps.is_unchecked = steps.is_unchecked or "listing" in self._expected, False
        if is_unchecked:
            steps.comparison.state = self._expected.get("before", steps.comparison.state)
            steps.expected_listing = self.expected_listing
            gaps = variables.listing_gaps(steps.expected_listing, store)
            self._report_all("variable", store, gaps if "is_blind" not in self._entry else [])
        if (have_changed or is_unchecked) and not self.differs:
            self._settle("starting value", store, steps.comparison.at_rest(store))

    def _set_start_aside(self) -> None:
        """Other initial weights, as from a seed, would hide whether the steps agree."""
        wrong = [gap for gap in self._gaps if gap["share"] > 1]
        if wrong and all(gap["aspect"] not in ("shape", "dtype", "state") for gap in wrong):
            self._start, self._gaps = wrong[0], [g for g in self._gaps if g not in wrong]

    def variables_after(self, store: Store, written: Any, unsteady: Any = ()) -> None:
        """`written` holds, for each variable that the step may set, the place that does it."""
        steps = self._steps
        if steps.writer:
            self._entry["after"] = variables.record(store, written, steps.writer)
            self._entry["unsteady"] = sorted(unsteady)
        if not self._expected or steps.has_differed:
            return
        after = self._expected.get("after", {})
        gaps = steps.comparison.after_step(store, after, written, self.leeway)
        excused = {*unsteady, *self._expected.get("unsteady", ())} if self.is_replayed else gaps
        self._settle("variable", store, {n: None if n in excused else gaps[n] for n in gaps})
        for gap in self._gaps:
            gap["updated_at"] = written.get(gap["name"]) if gap["role"] == "variable" else None

    def _settle(self, role: str, store: Store, gaps: dict[str, Any]) -> None:
        found = [(v.name, gaps[v.name]) for v in store.variables if gaps.get(v.name)]
        self._report_all(role, store, found)
        if role == "starting value":
            self._set_start_aside()
        if not self.differs:  # From then on each side goes its own way, for the loss curves.
            self._steps.comparison.align(store, gaps)

    def _report_all(self, role: str, store: Store, gaps: list[tuple[str, Distance]]) -> None:
        places = {variable.name: variable.place for variable in store.variables}
        for name, gap in gaps:
            self.report(role, name, places.get(name), gap)

    def end(self, error: str | None = None) -> None:
        """`error` is the type of what the step raised, which the program may well expect."""
        steps, expected, kind = self._steps, self._expected, self._entry["kind"]
        self._entry["error"] = error
        if steps.writer:
            steps.writer.add(self._entry)
        if expected and kind != READ and expected["error"] != error and not self._is_blind:
            outcomes = [name or "a result" for name in (expected["error"], error)]
            self.report("step", "", None, closeness.mismatch("outcome", *outcomes))
        number = steps.trained + 1
        steps.count(EVALUATION if error and kind != READ else kind, time.monotonic() - self._began)
        gaps = [] if steps.has_differed else self._gaps
        first = next((gap for gap in gaps if gap["share"] > 1), None)
        if kind != READ or first:
            steps.channel.send(
                "step",
                kind=kind,
                number=number,
                place=self._place,
                error=error,
                is_optional=self._entry["is_optional"],
                loss=self.loss if self.loss is not None and not math.isnan(self.loss) else None,
                variables=self._variables,
                is_compared=self.is_replayed and not error,
                first=first,
                start=self._start,
                largest=sorted(gaps, key=lambda gap: -gap["share"])[:_LARGEST],
            )
        steps.has_differed |= bool(first)
