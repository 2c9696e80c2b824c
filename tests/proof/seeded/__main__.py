"""Compares seeded programs on TF 1.15.5 and, once migrated, on current TensorFlow.

TFMIGRATE_TF1_PYTHON=... python -m tests.proof.seeded {models,calls,shuffles} [--count N]
"""

import argparse

from ..running import TF1_PYTHON, Runner, migrate, mismatch
from . import calls, models, shuffles


def programs(kind, first, count):
    if kind == "models":
        return {f"model {seed}": models.model(seed) for seed in range(first, first + count)}
    module, items = (calls, calls.CALLS) if kind == "calls" else (shuffles, shuffles.TRIALS)
    return {str(item): module.program([item]) for item in items[first:]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["models", "calls", "shuffles"])
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100, help="of models")
    arguments, agreeing = parser.parse_args(), 0
    trials = programs(arguments.kind, arguments.first, arguments.count)
    with Runner(TF1_PYTHON) as tf1, Runner() as tf2:
        for name, files in trials.items():
            old = tf1.run(files)
            if difference := old.error or mismatch(old.printed, tf2.run(migrate(files)[0])):
                print(f"{name}{' on TF1' if old.error else ''}: {difference}", flush=True)
            agreeing += not difference
    print(f"{agreeing} of {len(trials)} agree")
    return agreeing != len(trials)


if __name__ == "__main__":
    raise SystemExit(main())
