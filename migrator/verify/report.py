"""The verdict, as text and as JSON."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

import click

from tfmigrate.comparison import Description
from tfmigrate.reporting.terminal import counted, visible, wrapped
from tfmigrate.verify.capture import Capture
from tfmigrate.verify.failures import Failure
from tfmigrate.verify.model import Gap, Model, TakenStep
from tfmigrate.verify.verdict import Verdict

_NOT_SHOWN = (
    "Not shown: that TensorFlow 1 gave these numbers, since both sides had the new names and the"
    " start-up call. `--tf1-python auto` shows that."
)


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    original: Capture
    migrated: Capture
    on_tf1: bool
    is_mapped: bool

    def as_json(self) -> str:
        pipelines = [
            {
                "original": pair.original.name,
                "migrated": pair.migrated and pair.migrated.name,
                "parts": _parts(pair.original.static),
                "same": not pair.difference,
                "checks": [{"comparison": c.comparison, "scope": c.scope} for c in pair.checks],
                "difference": pair.difference
                and {key: _finite(value) for key, value in asdict(pair.difference).items()},
            }
            for pair in self.verdict.pairs
        ]
        original = {
            "tensorflow": self.original.tensorflow,
            "ran_on": "tf1" if self.on_tf1 else "current",
            "mapped": self.is_mapped,
            **_failure_fields(self.verdict.original_failure),
        }
        fields = {
            "same": self.verdict.is_same,
            "original": original,
            "migrated": {
                "tensorflow": self.migrated.tensorflow,
                **_failure_fields(self.verdict.failure),
            },
            "pipelines": pipelines,
            "model": _model_fields(self.verdict.model),
            "notes": self.verdict.notes,
        }
        return json.dumps(fields, indent=2)

    def as_text(self) -> str:
        verdict = self.verdict
        how = ", with its names mapped and its queues kept"
        if self.on_tf1:
            how = ", with code too old for it converted" if self.is_mapped else ", as it was"
        lines = []
        if self.original.tensorflow:
            lines.append(f"The original ran on TensorFlow {self.original.tensorflow}{how}.")
        if self.migrated.tensorflow:
            lines.append(f"The migrated program ran on TensorFlow {self.migrated.tensorflow}.")
        for pair in verdict.pairs:
            title = f"{pair.original.name}: {', '.join(_parts(pair.original.static))}"
            lines += ["", click.style(visible(title), bold=True)]
            for check in pair.checks:
                word, colour = ("DIFFERS", "red") if check.difference else ("same   ", "green")
                lines.append(f"  {click.style(word, fg=colour)} {check.comparison}: {check.scope}")
            if pair.difference:
                lines += wrapped(f"First difference: {pair.difference}", "  ", "    ")
        lines += [*_model_lines(verdict.model), ""]
        for note in verdict.notes:
            lines += wrapped(f"Note: {note}", "", "  ")
        if verdict.failure or verdict.original_failure:
            return "\n".join([*lines, *self._failures()]).lstrip("\n")
        if verdict.is_same and not self.on_tf1:
            lines += wrapped(_NOT_SHOWN, "", "  ")
        if verdict.is_same or verdict.differs:
            colour = "green" if verdict.is_same else "red"
            lines.append(click.style(self.headline, fg=colour, bold=verdict.is_same))
        return "\n".join(lines)

    def as_plain_text(self) -> str:
        return click.unstyle(self.as_text())

    @property
    def headline(self) -> str:
        verdict = self.verdict
        if not verdict.is_same:
            return " ".join(self._differences()) or "The programs were not shown to agree."
        shown = [f"data in {counted(len(verdict.pairs), 'pipeline')}"] if verdict.pairs else []
        if verdict.model.compared:
            noun = "model" if verdict.model.variables else "results"
            shown.append(f"{noun} in {_extent(verdict.model.compared)}")
        return f"The same {', and the same '.join(shown)}."

    def _differences(self) -> list[str]:
        pairs, found = self.verdict.pairs, []
        if different := sum(bool(pair.difference) for pair in pairs):
            found.append(f"Different data in {different} of {counted(len(pairs), 'pipeline')}.")
        if gap := self.verdict.model.difference:
            found.append(f"The model first differs in {gap.step}.")
        return found

    def _failures(self) -> list[str]:
        """What failed, and then what the run did and did not show."""
        before, after = self.verdict.original_failure, self.verdict.failure
        lines = after.as_text("migrated") if after else []
        if not before:
            return [
                *lines,
                click.style("The original ran, and the migrated program fails.", fg="red"),
            ]
        if not (after and after.ending == before.ending):
            lines = [*before.as_text("original"), *lines]
        else:
            lines += [*wrapped(f"The original program failed too: {before.summary}", "", "  "), ""]
        if not after:
            lines += wrapped(f"Shown: {self._progress_alone()}", "", "  ")
        advice = "" if self.on_tf1 else " `--tf1-python auto` runs it on TensorFlow 1.15."
        unknown = "that its data and numbers are those of the original, which did not run."
        return lines + wrapped(f"Not shown: {unknown}{advice}", "", "  ")

    def _progress_alone(self) -> str:
        taken = _extent(self.migrated.steps)
        return f"the migrated program {f'took {taken}' if taken else 'ran'} without a failure."


def _extent(steps: list[TakenStep]) -> str:
    trained = sum(step.is_training for step in steps)
    counts = {"training step": trained, "evaluation": len(steps) - trained}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _model_lines(model: Model) -> list[str]:
    if not (model.compared or model.difference):
        return []
    lines = ["", click.style(f"The model: {counted(model.variables, 'variable')}", bold=True)]
    if model.difference:
        lines.append(f"  {click.style('DIFFERS', fg='red')} in {model.difference.step}")
        lines += wrapped(f"First difference: {model.difference}", "  ", "    ")
        if model.compared and any(step.start is model.difference for step in model.migrated):
            rest = model.after_the_start or f"the same in {_extent(model.compared)}"
            lines += wrapped(f"From the original's starting values: {rest}", "  ", "    ")
        return lines
    same = click.style("same   ", fg="green")
    if model.variables:
        lines.append(f"  {same} variables: names, shapes, dtypes and starting values")
    changes = ", and every variable after each" if model.training_steps else ""
    return [*lines, f"  {same} {_extent(model.compared)}: feeds and fetches{changes}"]


def _model_fields(model: Model) -> dict[str, Any]:
    def fields(gap: Gap) -> dict[str, Any]:
        return {key: _finite(value) for key, value in asdict(gap).items()}

    old, new = ([_finite(loss) for loss in side] for side in model.losses)
    return {
        "same": bool(model.compared) and not model.difference,
        "variables": model.variables,
        "steps": model.training_steps,
        "evaluations": model.evaluations,
        "losses": {"original": old, "migrated": new},
        "difference": model.difference and fields(model.difference),
        "largest": [fields(gap) for gap in model.largest],
    }


def _failure_fields(failure: Failure | None) -> dict[str, Any]:
    return {"error": failure and failure.summary, "failure": failure and failure.as_json()}


def _parts(static: Description) -> list[str]:
    return [
        f"{item['dtype']} {item['shape'] if item['shape'] is not None else 'of any shape'}"
        if "dtype" in item
        else f"sparse {item['items'][0]['values'][0]}"
        for item in static["items"]
    ]


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
