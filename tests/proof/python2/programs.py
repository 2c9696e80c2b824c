"""Python 2 programs, written and random, and what they printed on Python 2.7 with TF 1.15.0."""

import json
import os
import sys
from functools import cache
from itertools import zip_longest
from pathlib import Path

from ..corner_cases import sections
from ..running import Runner, migrate
from .random_text import random_program

PYTHON2 = os.environ.get("TFMIGRATE_TF1_PYTHON2")
FOLDER = Path(__file__).parent
RECORDING = FOLDER / "recorded.json"
QUICK_SEEDS = range(8)


def runner(python=sys.executable):
    return Runner(python, FOLDER / "worker.py")


@cache
def recorded_programs():
    """The files of each, by its name. `@@ name` starts a program, and `-- path` another file."""
    programs = {}
    for name, text in sections("@@", (FOLDER / "programs.txt").read_text("utf-8"))[1].items():
        main, others = sections("--", text)
        programs[name] = {"main.py": f"# coding: utf-8\n{main}", **others}
    return programs | {f"seed_{seed}": random_program(seed) for seed in QUICK_SEEDS}


def recordings():
    return json.loads(RECORDING.read_text("ascii"))


def lines_of(files, python):
    run = python.run(files)
    return [*run.printed["lines"], *filter(None, [run.error])]


def fault(expected, files, python3):
    """The first line that the migrated program prints otherwise, or None."""
    run = python3.run(migrate(files)[0])
    pairs = zip_longest(expected, run.printed["lines"])
    return run.error or next((f"expected {a!r}, got {b!r}" for a, b in pairs if a != b), None)
