"""Run random programs as written, as migrated, and forced through the shim, and compare.

python -m tests.proof.differential --count 2000 [--cache FOLDER]
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from .random_programs import random_program
from .recordings import CachingRunner
from .running import TF1_PYTHON, Runner, migrate, mismatch

SIDES = ["migrated", "shim"]


def check(seed, tf1, tf2, sides=SIDES):
    """The faults that this seed's program shows, and its pipelines. None if it cannot run here."""
    program = random_program(seed)
    if program.needs_tf1 and not tf1:
        return None
    original = tf1.run(program.files) if tf1 else tf2.run(program.on_real_queues())
    if original.error:
        return [f"original: {original.error}"], []
    faults, pipelines = [], []
    for side in sides:
        if side == "shim":
            run, queues_allowed = tf2.run(program.on_shim()), False
        else:
            after, result = migrate(program.files)
            run, pipelines = tf2.run(after), result.pipelines
            queues_allowed = any(pipeline.outcome == "kept" for pipeline in pipelines)
        if fault := mismatch(original.printed, run):
            faults.append(f"{side}: {fault}")
        elif run.queue_ops and not queues_allowed:
            faults.append(f"{side}: {run.queue_ops} remain")
    return faults, pipelines


def check_all(sides, cache, seeds):
    totals, causes = Counter(), Counter()
    with Runner(TF1_PYTHON) if TF1_PYTHON else nullcontext() as runner, Runner() as tf2:
        tf1 = CachingRunner(runner, cache) if runner and cache else runner
        for seed in seeds:
            try:
                checked = check(seed, tf1, tf2, sides)
            except Exception as error:  # A crash in the rewrite is one more fault to list.
                checked = [f"rewrite: {error!r}"], []
            faults, pipelines = checked or ([], [])
            totals["programs" if checked else "skipped without TensorFlow 1"] += 1
            totals["with a fault"] += bool(faults)
            totals.update(f"{pipeline.outcome} pipelines" for pipeline in pipelines)
            causes.update(pipeline.cause for pipeline in pipelines if pipeline.outcome != "plain")
            for fault in faults:
                print(f"seed {seed}: {fault}", flush=True)
            if checked and totals["programs"] % 100 == 0:
                print(f"{totals['with a fault']} of {totals['programs']} so far", flush=True)
    return totals, causes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", choices=SIDES)
    parser.add_argument("--seeds", type=int, nargs="+", help="these, in place of a range")
    parser.add_argument("--cache", type=Path, help="a folder for what the originals print")
    parser.add_argument("--show", type=int, metavar="SEED", help="print it, before and after")
    arguments = parser.parse_args()
    if arguments.show is not None:
        before = random_program(arguments.show).files
        for side, files in (("before", before), ("after", migrate(before)[0])):
            for path, text in files.items():
                print(f"# {side}/{path}\n{text}")
        return 0

    seeds = arguments.seeds or range(arguments.first, arguments.first + arguments.count)
    shares = [seeds[job :: arguments.jobs] for job in range(arguments.jobs)]
    totals, causes = Counter(), Counter()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        sides = [arguments.only] if arguments.only else SIDES
        for share_totals, share_causes in pool.map(
            partial(check_all, sides, arguments.cache), shares
        ):
            totals.update(share_totals)
            causes.update(share_causes)
    for name, count in [*sorted(totals.items()), *causes.most_common()]:
        print(f"{count:6} {name}")
    return 1 if totals["with a fault"] else 0


if __name__ == "__main__":
    sys.exit(main())
