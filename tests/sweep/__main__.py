"""Compares TF 1.15.5's functions with their migrated calls. A new difference gives exit 1."""

import argparse
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.proof.running import TF1_PYTHON

from . import calls, recording
from .comparing import difference, reason
from .sides import CHECKOUT, Migrated, Original


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.sweep", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="patterns such as 'image.*'")
    parser.add_argument("--tf1-python", default=TF1_PYTHON, required=not TF1_PYTHON)
    parser.add_argument("--cache", type=Path, default=CHECKOUT / "build/sweep")
    parser.add_argument("--report", type=Path, help="write each difference here, as JSON")
    parser.add_argument("--unrestored", action="store_true", help="also count what is restored")
    parser.add_argument("--record", action="store_true", help="write the test's slice anew")
    return parser.parse_args()


def _compare(functions, restored):
    """Each difference, by its call."""
    found = {}
    codes = [code for function in functions for code, _ in function.calls]
    with Migrated(codes, restored) as migrated:
        for function in functions:
            for (code, edge), old in function.calls.items():
                if differs := difference(code, old, migrated.call(code, edge)):
                    aspect, how = differs
                    why = reason(function.name, code, edge, aspect)
                    why = why or ("`rewrite` reports it" if code in migrated.reported else None)
                    found[code, edge] = {
                        "name": function.name,
                        "aspect": aspect,
                        "how": how,
                        "left": why,
                    }
    return found


def _count(differences):
    return f"{len(differences)} calls of {len({found['name'] for found in differences})} functions"


def main():
    options = _options()
    with Original(options.tf1_python, options.cache) as original:
        functions = [f for f in calls.functions(original) if f.matches(options.names)]
        for function in functions:
            calls.derive(function, original)
    differences = _compare(functions, restored=True)
    by_reason = defaultdict(list)
    for (code, edge), found in differences.items():
        by_reason[found["left"]].append(found)
        if not found["left"]:
            print(f"{code} [{edge}] {found['aspect']}: {found['how']}".replace("\n", " "))
    unreached = [function.name for function in functions if not function.is_reached]
    print(f"\nNo input reached: {' '.join(unreached)}\n")
    kinds = Counter("raw ops" if name.startswith("raw_ops.") else "others" for name in unreached)
    print(f"Functions: {len(functions)}; not reached: {len(unreached)} {dict(kinds)}")
    print(f"Calls compared: {sum(len(function.calls) for function in functions)}")
    restored = {}
    if options.unrestored or options.record:
        before = _compare(functions, restored=False)
        restored = {call: found for call, found in before.items() if call not in differences}
        print(f"Differences found: {_count([*(before | differences).values()])}")
        print(f"Restored: {_count(restored.values())}")
    print(f"Left: {_count(differences.values())}")
    for why, found in by_reason.items():
        print(f"  {why or 'Unexplained'}: {_count(found)}")
    if options.report:
        rows = [
            {"code": code, "edge": edge, **found} for (code, edge), found in differences.items()
        ]
        options.report.write_text(json.dumps(rows, indent=0))
    if options.record:
        recording.write(functions, restored, differences)
    return int(None in by_reason)


sys.exit(main())
