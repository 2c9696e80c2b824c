"""How many of the files that open a Session lose it under `rewrite --native`.

    python benchmarks/native_share.py [--redraw] [--reasons] TREE...

Nothing is written. A tree that is already migrated gives the same figures, sooner.
"""

import argparse
from collections import Counter
from pathlib import Path

from tfmigrate.codemods.analysis.programs.sessions import has_session
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules import selection
from tfmigrate.plan import make_plan
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.workspace import locate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--redraw", action="store_true")
    parser.add_argument("--reasons", action="store_true", help="list each program that is kept")
    args = parser.parse_args()
    causes: Counter[str] = Counter()
    lost = total = helped = 0
    for path in args.trees:
        tree = locate([path])
        rules = selection(native=True, redraw=args.redraw)
        plan = make_plan(tree, gather(tree, ()), rules, in_place=False)
        done = plan.rewrite
        opening = [p for p, o in done.before_pipelines.outlines.items() if has_session(o)]
        freed = sum(not has_session(done.outlines[p]) for p in opening)
        print(f"{path.name}: {freed} of {len(opening)}", flush=True)
        lost, total, helped = lost + freed, total + len(opening), helped + bool(freed)
        causes.update(program.cause for program in done.programs if program.cause)
        for program in done.programs if args.reasons else ():
            print(f"  {program.path}: {program.cause or 'native'}: {program.reason}")
        for finding in plan.findings:
            if finding.status is Status.ERROR and finding.rule.startswith("native"):
                print(f"  ERROR {finding.path}: {finding.message}")
    print(f"{lost} of {total} files, in {helped} of {len(args.trees)} trees")
    print(", ".join(f"{cause} {count}" for cause, count in causes.most_common()))


if __name__ == "__main__":
    main()
