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
from tfmigrate.verify.verdict import Verdict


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
            "notes": self.verdict.notes,
        }
        return json.dumps(fields, indent=2)

    def as_text(self) -> str:
        verdict = self.verdict
        how = ", with its names mapped and its queues kept"
        if self.on_tf1:
            how = ", with Python 2 and pre-1.0 code converted" if self.is_mapped else ", as it was"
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
        lines.append("")
        for note in verdict.notes:
            lines += wrapped(f"Note: {note}", "", "  ")
        if verdict.failure or verdict.original_failure:
            return "\n".join([*lines, *self._failures()]).lstrip("\n")
        total = counted(len(verdict.pairs), "pipeline")
        if verdict.is_same:
            lines.append(click.style(f"The same data in {total}.", fg="green", bold=True))
        elif different := sum(bool(pair.difference) for pair in verdict.pairs):
            lines.append(click.style(f"Different data in {different} of {total}.", fg="red"))
        return "\n".join(lines)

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
        return "the migrated program ran without a failure."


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
