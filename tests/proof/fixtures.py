"""The before/after programs in fixtures/.

    python -m tests.proof.fixtures [NAME...]

writes each `after` anew and, if TFMIGRATE_TF1_PYTHON is set, each recording. It then runs them.
"""

import shutil
import sys
import tomllib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from tfmigrate.codemods.rules import selection

from .recordings import read_recording, record
from .running import TF1_PYTHON, Runner, migrate, mismatch, write_tree

FOLDER = Path(__file__).parents[2] / "fixtures"


@dataclass
class Fixture:
    name: str
    demand: str

    def files(self, side):
        folder = FOLDER / self.name / side
        return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*.py")}

    @property
    def recording(self):
        return FOLDER / self.name / "recorded.json.gz"

    def migrated(self):
        return migrate(
            self.files("before"), selection(native=True) if self.demand == "native" else None
        )

    def original(self):
        """A `before` that never ran has an `intended` beside it: what its owner meant."""
        return self.files("intended") or self.files("before")

    def recorded(self):
        return read_recording(self.recording)

    def shortfall(self, result, run):
        """What the migration lacks to meet this fixture's demand, or None."""
        outcomes = [str(p.outcome) for p in result.pipelines if p.kind != "iterator"]
        met = {
            "native": {p.outcome for p in result.programs} == {"native"} and not run.sessions,
            "eager": set(outcomes) <= {"plain"} and not run.sessions,
            "session": run.sessions and not run.queue_ops,
            "plain": set(outcomes) == {"plain"} and not run.queue_ops,
            "shim": "shim" in outcomes and not run.queue_ops,
            "no_queues": not run.queue_ops,
            "kept": "kept" in outcomes and run.queue_ops,
            "not_plain": outcomes and "plain" not in outcomes,
        }
        reasons = [f"{p.path}:{p.line} {p.outcome} {p.reason}" for p in result.pipelines]
        found = f"{run.sessions} sessions, queue ops {run.queue_ops}, {reasons}"
        return None if met[self.demand] else f"not {self.demand}: {found}"


def all_fixtures():
    demands = tomllib.loads((FOLDER / "demands.toml").read_text())
    return [Fixture(name, demand) for demand, names in demands.items() for name in names]


def regenerate(fixture, tf1, tf2):
    if tf1:
        record(fixture.recording, fixture.original(), tf1)
    after, result = fixture.migrated()
    shutil.rmtree(FOLDER / fixture.name / "after", ignore_errors=True)
    write_tree(FOLDER / fixture.name / "after", after)
    run = tf2.run(after)
    return mismatch(fixture.recorded(), run) or fixture.shortfall(result, run)


def main(names):
    faults = 0
    with Runner(TF1_PYTHON) if TF1_PYTHON else nullcontext() as tf1, Runner() as tf2:
        for fixture in all_fixtures():
            if not names or fixture.name in names:
                try:
                    fault = regenerate(fixture, tf1, tf2)
                except AssertionError as error:
                    fault = str(error)
                faults += fault is not None
                print(f"{fixture.name}: {fault or 'ok'}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
