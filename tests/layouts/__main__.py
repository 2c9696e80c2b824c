"""Lay programs out anew, and list where that changes their rewrite.

    python -m tests.layouts [FOLDER...] [--seeds N] [--first K] [--kinds KIND,...] [--only GLOB]

Each FOLDER is one program. Without any, the project's own are used: fixture/*, corner/*, rule/*,
docs/* and sample/*. A failure is shrunk to the changes that cause it, which --show prints.
"""

import argparse
import sys
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path

from .kinds import KINDS
from .programs import own_programs, read_folder
from .trials import Trial

EXAMPLES = 3  # For each group of failures.


def parse_arguments():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=1, help="layouts of each program")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kinds", default=",".join(KINDS), help=", ".join(KINDS))
    parser.add_argument("--only", default="*", metavar="GLOB", help="of the programs' names")
    parser.add_argument("--show", action="store_true", help="print each failure in full")
    arguments = parser.parse_args()
    arguments.kinds = arguments.kinds.split(",")
    if unknown := set(arguments.kinds) - KINDS.keys():
        parser.error(f"no such kind: {', '.join(sorted(unknown))}")
    programs = [read_folder(str(folder), folder) for folder in arguments.folders] or own_programs()
    arguments.programs = [p for p in programs if p.files and fnmatch(p.name, arguments.only)]
    if not arguments.programs:
        parser.error("found no program")
    return arguments


def added_lines(diff):
    lines = [line for line in diff.split("\n") if not line.startswith(("+++", "---"))]
    return " | ".join(line[1:].strip() for line in lines if line.startswith("+"))[:110]


def main():
    arguments = parse_arguments()
    groups, unread = defaultdict(dict), 0
    for program in arguments.programs:
        trial = Trial(program)
        unread += sum(path.endswith(".py") for path in program.files.keys() - trial.files.keys())
        unread -= len(program.fixed)
        for seed in range(arguments.first, arguments.first + arguments.seeds):
            for failure in trial.failures(seed, arguments.kinds):
                groups[failure.title].setdefault(program.name, (seed, failure))
                if arguments.show:
                    print(f"===== {program.name}, seed {seed}: {failure}", flush=True)
    for group, failures in sorted(groups.items(), key=lambda item: -len(item[1])):
        print(f"{len(failures):4} {group}")
        for name, (seed, failure) in list(failures.items())[:EXAMPLES]:
            print(f"       {name}, seed {seed}: {added_lines(failure.layout)}")
    failing = {name for failures in groups.values() for name in failures}
    print(f"{len(failing)} of {len(arguments.programs)} programs fail.")
    if unread:
        print(f"{unread} files kept their layout, because fissix cannot parse them.")
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main())
