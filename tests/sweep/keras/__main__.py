"""Compares old Keras's recorded results with the migrated code's. A new difference gives exit 1."""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from . import sides


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.sweep.keras", description=__doc__)
    parser.add_argument("keras", choices=sides.KERASES)
    parser.add_argument("pattern", nargs="?", default="", help="of the recipes to run")
    parser.add_argument("--record", metavar="PYTHON", help="first run them there, on TF 1.15.5")
    parser.add_argument("--python", default=sys.executable, help="runs the migrated code")
    parser.add_argument("--unrestored", action="store_true", help="also count what is restored")
    return parser.parse_args()


def _differences(old, new):
    return {name: how for name in new if (how := sides.difference(old[name], new[name]))}


def main(folder):
    options = _options()
    keras, known = options.keras, sides.recipes()
    chosen = {name: code for name, code in known.items() if re.search(options.pattern, name)}
    if options.record:
        kept = sides.recorded(keras) if options.pattern else {}
        results = kept | sides.original(folder / "original", keras, chosen, options.record)
        sides.record(keras, {n: results[n] for n in known if "value" in results.get(n, ())})
    old = sides.recorded(keras)
    ran = {name: code for name, code in chosen.items() if name in old}
    found = _differences(old, sides.migrated(folder / "migrated", keras, ran, options.python))
    for name, how in found.items():
        if not sides.reason(keras, name):
            print(f"{name}\n    {how}")
    print(f"Recipes: {len(chosen)}, of which {keras} ran {len(ran)}")
    if options.unrestored:
        plain = sides.migrated(folder / "plain", keras, ran, options.python, is_restored=False)
        print(f"Restored: {len(_differences(old, plain).keys() - found.keys())}")
    reasons = Counter(sides.reason(keras, name) for name in found)
    print(
        f"Left: {len(found)}",
        *(f"  {why or 'Unexplained'}: {n}" for why, n in reasons.items()),
        sep="\n",
    )
    return int(None in reasons)


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(main(Path(scratch)))
