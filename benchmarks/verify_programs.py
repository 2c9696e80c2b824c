"""Rewrite a copy of each program under these folders, and count how `verify` ends on them.

    python benchmarks/verify_programs.py FOLDER... [--tf1-python PY] [--keep FOLDER]

A program is a folder with a `case.json`. Its "run" is the command, by default `main.py`, and its
"options" go to `rewrite`. If `verify` does not exit with 0 and the folder has an `expected.txt`,
the migrated program is run as well: where the lines that it prints with a leading "=" are not
those, the migration is at fault, and `verify` was right.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TFMIGRATE = [sys.executable, "-m", "tfmigrate"]


def run(command: list[str], tree: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=tree, capture_output=True, text=True)


def is_wrong(tree: Path, words: list[str]) -> bool:
    expected = tree / "expected.txt"
    if not expected.exists():
        return False
    done = run([sys.executable, *words], tree)
    lines = [line for line in done.stdout.splitlines() if line.startswith("=")]
    return bool(done.returncode) or lines != expected.read_text().splitlines()


def outcome(case: Path, tree: Path, options: list[str]) -> tuple[str, str]:
    """With all that `verify` printed."""
    shutil.copytree(case, tree, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(tree):
        os.chmod(folder, 0o755)
    settings = json.loads((case / "case.json").read_text())
    words = shlex.split(settings.get("run", "main.py"))
    run([*TFMIGRATE, "rewrite", *shlex.split(settings.get("options", "")), "."], tree)
    done = run([*TFMIGRATE, "verify", ".", *options, "--", *words], tree)
    migration = ", wrongly migrated" if done.returncode and is_wrong(tree, words) else ""
    return f"exit {done.returncode}{migration}", done.stdout + done.stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tf1-python", metavar="PY")
    parser.add_argument("--keep", type=Path, help="leave the trees and verify's output here")
    arguments = parser.parse_args()
    options = ["--tf1-python", arguments.tf1_python] if arguments.tf1_python else []
    cases = [file.parent for f in arguments.folders for file in sorted(f.rglob("case.json"))]
    counts: Counter[str] = Counter()
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            tree = (arguments.keep or Path(scratch)).resolve() / case.name
            before = sum(os.times()[2:4])
            ending, output = outcome(case, tree, options)
            (tree / "verify.txt").write_text(output)
        counts[ending] += 1
        seconds, last = sum(os.times()[2:4]) - before, output.strip().rpartition("\n")[2]
        print(f"{case.name}: {ending}, {seconds:.0f} CPU seconds. {last}", flush=True)
    print("; ".join(f"{count} of {len(cases)}: {name}" for name, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
