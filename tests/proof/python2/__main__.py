"""Run Python 2 programs on Python 2.7 with TF 1.15.0, and migrated, and compare what they print.

python -m tests.proof.python2 --count 300     Random ones. Set TFMIGRATE_TF1_PYTHON2.
python -m tests.proof.python2 --record        Those of the test suite.
"""

import argparse
import json
import sys

from ..running import migrate
from .programs import PYTHON2, RECORDING, fault, recorded_programs, runner
from .random_text import random_program


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--show", metavar="SEED_OR_NAME", help="print it as migrated")
    arguments = parser.parse_args()
    if arguments.show:
        files = recorded_programs().get(arguments.show) or random_program(int(arguments.show))
        print(*migrate(files)[0].values(), sep="\n")
        return 0

    seeds = range(arguments.first, arguments.first + arguments.count)
    programs = recorded_programs() if arguments.record else {s: random_program(s) for s in seeds}
    printed, faults = {}, 0
    with runner(PYTHON2) as python2, runner() as python3:
        for name, files in programs.items():
            original = python2.run(files)
            printed[name] = original.printed["lines"]
            failure = original.error and f"the original fails: {original.error}"
            try:
                found = failure or fault(printed[name], files, python3)
            except AssertionError as error:  # A fault in the rewrite is one more to list.
                found = f"rewrite: {error!r}"
            if len(printed) % 25 == 0:
                print(f"{faults} of {len(printed)} so far", flush=True)
            if found:
                faults += 1
                print(f"{name}: {found}", flush=True)
    if arguments.record:
        RECORDING.write_text(json.dumps(printed, indent=0) + "\n")
    print(f"{faults} of {len(programs)} programs with a fault")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
