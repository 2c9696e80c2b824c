"""Run random training programs on TensorFlow 1.15, and natively on this one, and compare.

TFMIGRATE_TF1_PYTHON=PYTHON python -m tests.proof.native.differential --count 1000 [--cache FOLDER]
"""

import argparse
from collections import Counter
from pathlib import Path

from ..recordings import CachingRunner
from ..running import TF1_PYTHON, Runner, mismatch
from .cases import migrate_natively
from .random_training import random_training


def check(seed, tf1, tf2):
    """The program's outcome, and its fault if it has one."""
    files = random_training(seed)
    original = tf1.run(files)
    if original.error:
        return "not run", f"original: {original.error}"
    after, (outcome,) = migrate_natively(files)
    run = tf2.run(after)
    has_session = outcome == "native" and run.sessions
    return outcome, mismatch(original.printed, run) or (
        "it opens a Session" if has_session else None
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="these, in place of a range")
    parser.add_argument("--cache", type=Path, help="a folder for what the originals print")
    parser.add_argument("--show", type=int, metavar="SEED", help="print it, before and after")
    arguments = parser.parse_args()
    if arguments.show is not None:
        before = random_training(arguments.show)
        print(*before.values(), *migrate_natively(before)[0].values(), sep="\n")
        return 0
    totals = Counter()
    with Runner(TF1_PYTHON) as runner, Runner() as tf2:
        tf1 = CachingRunner(runner, arguments.cache) if arguments.cache else runner
        for seed in arguments.seeds or range(arguments.first, arguments.first + arguments.count):
            try:
                outcome, fault = check(seed, tf1, tf2)
            except Exception as error:  # A crash in the rewrite is one more fault to list.
                outcome, fault = "not run", f"rewrite: {error!r}"
            totals.update([outcome, *["with a fault"] * bool(fault)])
            if fault or outcome != "native":
                print(f"seed {seed}: {outcome}; {fault or 'same'}", flush=True)
    for name, count in totals.most_common():
        print(f"{count:6} {name}")
    return 1 if totals["with a fault"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
