"""Runs `verify` on real programs, as they are migrated and with seeded spoils.

LIST is a JSON file with an object for each program: `name`; `folder`, from the list's own;
`command`; and optionally `tf1_python`, `start` (the folder to start in), `environment`, `options`
for `verify`, and `spoils`, which is false for a program that is too slow to run many times.
"""

import argparse
import json
import math
import os
import random
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

from verifying.spoils import KINDS, Spoil, spoils_at

from tfmigrate.verify.notebooks import runnable_cells
from tfmigrate.verify.processes import process_group

TFMIGRATE = [sys.executable, "-m", "tfmigrate"]
PLAIN_RUN = str(Path(__file__).resolve().parent / "verifying/plain_run.py")


class Program:
    def __init__(self, entry: dict[str, Any], options: argparse.Namespace, scratch: Path) -> None:
        self.name, self._entry, self._options = entry["name"], entry, options
        self.tree = scratch / self.name
        self._words = shlex.split(entry["command"])
        self._environment = {**os.environ, "MPLBACKEND": "agg", **entry.get("environment", {})}
        self.spoils: dict[str, list[Spoil]] = {}

    def measure(self) -> dict[str, Any]:
        """Rewrites, verifies and runs it, unless a kept folder shows that it passed."""
        record = self.tree.parent / f"{self.name}.json"
        found = json.loads(record.read_bytes()) if record.exists() else {}
        if found.get("verify") != 0:
            shutil.rmtree(self.tree, ignore_errors=True)
            shutil.copytree(self._options.list.parent / self._entry["folder"], self.tree)
            rewritten = subprocess.run([*TFMIGRATE, "rewrite", self.tree], capture_output=True)
            code, _, seconds = self.verify(self.name)
            found = {"rewrite": rewritten.returncode, "verify": code, "verifying": seconds}
        if found["verify"] == 0 and "lines" not in found:
            found |= self._run_plainly()
        record.write_text(json.dumps(found), "utf-8")
        for kind, places in found.get("lines", {}).items():
            files = [(self.tree / file, line) for file, line in places]
            if self._entry.get("spoils", True):
                self.spoils[kind] = [
                    spoil for f, n in files if f.exists() for spoil in spoils_at(kind, f, n)
                ]
        return found

    def verify(self, label: str) -> tuple[int, bool, float]:
        """The exit code, whether a program failed, and the CPU seconds."""
        words = ["--python", self._options.python, "--steps", str(self._options.steps)]
        words += ["--tf1-python", self._entry.get("tf1_python", "auto")]
        words += shlex.split(self._entry.get("options", ""))
        before = _children_seconds()
        done = subprocess.run(
            [*TFMIGRATE, "verify", self.tree, *words, "--", *self._words],
            cwd=self.tree / self._entry.get("start", ""),
            env=self._environment,
            capture_output=True,
            text=True,
        )
        (self.tree.parent / f"{label}.txt").write_text(done.stdout + done.stderr, "utf-8")
        return done.returncode, "program failed" in done.stdout, _children_seconds() - before

    def _run_plainly(self) -> dict[str, Any]:
        """The CPU seconds of the same steps without `verify`. Also the lines that they need."""
        with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as log:
            copy, result = Path(name).resolve() / "tree", Path(name, "result.json")
            shutil.copytree(self.tree, copy)
            start, (script, *arguments) = copy / self._entry.get("start", ""), self._words
            if script.endswith(".ipynb"):
                cells = runnable_cells((start / script).read_text("utf-8"))
                script += ".py"
                (start / script).write_text("\n".join(code for _, code in cells), "utf-8")
            command = [self._options.python, PLAIN_RUN, str(result), str(self._options.steps)]
            with process_group(
                [*command, script, *arguments], log, self._environment, start
            ) as run:
                while run.is_running():
                    pass
            if not result.exists():
                log.seek(0)
                (self.tree.parent / f"{self.name}-plain.txt").write_bytes(log.read())
                return {}
            found: dict[str, Any] = json.loads(result.read_bytes())
        for places in found["lines"].values():
            places[:] = [(os.path.relpath(file, copy), line) for file, line in places]
        return found


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def chosen_spoils(programs: list[Program], seed: int) -> Iterator[tuple[Program, Spoil]]:
    """The kinds take turns, and each goes through the programs in a seeded order."""
    chance = random.Random(seed)
    orders = {kind: cycle(chance.sample(programs, len(programs))) for kind in KINDS}
    while any(spoils for program in programs for spoils in program.spoils.values()):
        for kind in KINDS:
            with suppress(StopIteration):
                turns = (next(orders[kind]) for _ in programs)
                program = next(p for p in turns if p.spoils.get(kind))
                left = program.spoils[kind]
                yield program, left.pop(chance.randrange(len(left)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, metavar="LIST")
    parser.add_argument("--python", default=sys.executable, help="has current TensorFlow")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--spoils", type=int, default=40)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--keep", type=Path, help="leave trees and output here, and go on from them"
    )
    options = parser.parse_args()
    entries = json.loads(options.list.read_bytes())
    entries = [entry for entry in entries if not options.only or entry["name"] in options.only]
    sound, caught = [], []
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{'Program':18} rewrite verify  CPU s  plain", flush=True)
        for entry in entries:
            program = Program(entry, options, Path(options.keep or scratch).resolve())
            found = program.measure()
            sound += [program] if found["verify"] == 0 else []
            exits = f"{found['rewrite']:7} {found['verify']:6}"
            times = f"{found['verifying']:6.1f} {found.get('seconds', math.nan):6.1f}"
            print(f"{program.name:18} {exits} {times}", flush=True)
        spoils = chosen_spoils(sound, options.seed)
        for number, (program, spoil) in zip(range(options.spoils), spoils, strict=False):
            before = spoil.file.read_bytes()
            spoil.file.write_text(spoil.text, "utf-8")
            try:
                code, has_failed, _ = program.verify(f"spoil-{options.seed}-{number}")
            finally:
                spoil.file.write_bytes(before)
            caught.append(code == 1)
            how = "MISSED" if code != 1 else "fails" if has_failed else "differs"
            place = f"{spoil.file.relative_to(program.tree)}:{spoil.line}"
            print(f"{number:2} {how:7} {spoil.kind:10} {program.name} {place}", flush=True)
    print(f"Exit 0 on {len(sound)} of {len(entries)} programs.")
    print(f"Exit 1 on {sum(caught)} of {len(caught)} spoils.")
    return 0 if len(sound) == len(entries) and all(caught) else 1


if __name__ == "__main__":
    sys.exit(main())
