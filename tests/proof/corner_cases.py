"""Small programs, one for each awkward shape, in corners/*.txt.

    python -m tests.proof.corner_cases [--record] [--show] [NAME...]

compares each migration with what the original printed on TensorFlow 1.15.5. A case reads:

    @@ name
    => plain                 One line for each pipeline, from the top down, or `=> none`.
    => shim: the cause       Likewise `kept`.
    !! what goes wrong       Only while the migration is known to be wrong.
    main.py, below HEADER
    -- other.py              More files, if it needs them.

QUEUE is one pass over two CSV files, LINE reads `q`, and `b` is drained unless the case runs
something itself.
"""

import argparse
import re
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .fixtures import FOLDER as FIXTURES
from .recordings import read_recording, record
from .running import TF1_PYTHON, Runner, migrate, mismatch

FOLDER = Path(__file__).with_name("corners")
HEADER = """import numpy as np
import tensorflow as tf
from drain import drain
FILES = ["digits-0.csv", "digits-2.csv"]
COLUMNS = [[0.0]] * 6
"""
SHORTHAND = {
    "QUEUE": "tf.train.string_input_producer(FILES, 1, shuffle=False)",
    "LINE": "tf.TextLineReader(1).read(q)",
}


@dataclass
class Case:
    name: str
    files: dict
    outcomes: list
    known_fault: str
    folder: Path = FOLDER

    @property
    def recording(self):
        return self.folder / "recorded" / f"{self.name}.json.gz"


def read_cases(path):
    drain = (FIXTURES / "buckets" / "before" / "drain.py").read_text()
    for name, text in sections("@@", path.read_text())[1].items():
        outcomes, known_fault, text = split_header(text)
        text = re.sub(r"\b(QUEUE|LINE)\b", lambda word: SHORTHAND[word[0]], text)
        main, others = sections("--", text)
        ending = "" if re.search(r"drain\(|Session", main) else 'drain({"b": b})\n'
        files = {"main.py": HEADER + main + ending, "drain.py": drain, **others}
        yield Case(name, files, outcomes, known_fault)


def split_header(text):
    outcomes = re.findall(r"^=> (.*)\n", text, flags=re.M)
    known_fault = " ".join(re.findall(r"^!! (.*)\n", text, flags=re.M))
    return outcomes, known_fault, re.sub(r"^(=>|!!) .*\n", "", text, flags=re.M)


def sections(mark, text):
    """The text above the first `mark`, and each later piece by its title."""
    first, *parts = re.split(rf"^{mark} (.*)\n", text, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert 2 * len(sections) == len(parts), "a title is used twice"
    return first, sections


@cache
def corner_cases():
    return [case for path in sorted(FOLDER.glob("*.txt")) for case in read_cases(path)]


def outcomes_of(result):
    """In the words of a case's header."""
    return [
        "plain" if pipeline.outcome == "plain" else f"{pipeline.outcome}: {pipeline.cause}"
        for pipeline in result.pipelines
    ] or ["none"]


def migrate_pipelines(files):
    after, result = migrate(files)
    return after, outcomes_of(result)


def check(case, migration, tf1, tf2, show):
    if tf1:
        record(case.recording, case.files, tf1)
    after, outcomes = migration(case.files)
    if show:
        print(after["main.py"])
    fault = mismatch(read_recording(case.recording), tf2.run(after))
    assert not fault, fault
    assert outcomes == case.outcomes, f"the outcomes are {outcomes}"


def check_cases(all_cases, migration, usage):
    parser = argparse.ArgumentParser(usage=usage)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--record", action="store_true", help="run the originals anew first")
    parser.add_argument("--show", action="store_true", help="print each migration")
    arguments = parser.parse_args()
    cases = {case.name: case for case in all_cases}
    if unknown := set(arguments.names) - cases.keys():
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if arguments.record and not TF1_PYTHON:
        parser.error("set TFMIGRATE_TF1_PYTHON to an interpreter that has TensorFlow 1.15.5")
    faults = 0
    with Runner(TF1_PYTHON) if arguments.record else nullcontext() as tf1, Runner() as tf2:
        for name in arguments.names or cases:
            try:
                check(cases[name], migration, tf1, tf2, arguments.show)
                print(f"{name}: ok", flush=True)
            except AssertionError as error:
                faults += not cases[name].known_fault
                print(f"{name}: {error}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(check_cases(corner_cases(), migrate_pipelines, __doc__))
