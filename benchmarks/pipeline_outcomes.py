"""Count plain, shim and kept pipelines in a folder of repositories, and rank the reasons.

    python benchmarks/pipeline_outcomes.py FOLDER [--list]

Nothing is written. A pipeline is counted at its producer or provider; queues that a program
fills itself have neither, and are counted apart.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUTCOMES = ("plain", "shim", "kept")


def pipelines_in(repository: Path) -> list[dict[str, str]]:
    command = [sys.executable, "-m", "tfmigrate", "rewrite", "--dry-run", "--format", "json"]
    done = subprocess.run(
        [*command, repository.resolve()], cwd=ROOT, capture_output=True, text=True
    )
    found: list[dict[str, str]] = json.loads(done.stdout)["pipelines"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", action="store_true", help="name each pipeline that is not plain")
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    print(f"{'':42}{'plain':>9}{'shim':>9}{'kept':>9}{'hand-fed':>9}")
    for repository in sorted(filter(Path.is_dir, arguments.folder.iterdir())):
        counts: Counter[str] = Counter()
        for found in pipelines_in(repository):
            counts["hand-fed" if found["kind"] == "hand-fed" else found["outcome"]] += 1
            if found["outcome"] != "plain":
                places[found["outcome"], found["cause"]].append(f"{found['path']}:{found['line']}")
        totals += counts
        print(f"{repository.name:42}" + "".join(f"{counts[k]:9}" for k in (*OUTCOMES, "hand-fed")))
    print(f"{'Total':42}" + "".join(f"{totals[k]:9}" for k in (*OUTCOMES, "hand-fed")))
    sourced = sum(totals[outcome] for outcome in OUTCOMES)
    if sourced:
        print(f"\nPlain: {totals['plain'] / sourced:.0%} of {sourced} with a producer or provider;")
        print(f"{totals['plain'] / totals.total():.0%} of {totals.total()} with hand-fed queues.\n")
    for (outcome, cause), where in sorted(places.items(), key=lambda item: -len(item[1])):
        print(f"{len(where):4} {outcome}: {cause}")
        if arguments.list:
            print("".join(f"       {place}\n" for place in where), end="")


if __name__ == "__main__":
    main()
