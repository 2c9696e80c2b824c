"""The slice of the sweep that the tests run, with what TF 1.15.5 gave."""

import gzip
import json
import random
from pathlib import Path

from .comparing import reason

PATH = Path(__file__).with_name("recorded.json.gz")
_OTHER_CALLS = 100


def write(functions, restored, differences):
    """Keeps a call for each restored aspect of a function, and a seeded sample of the rest."""
    results = {
        call: result
        for function in functions
        for call, result in function.calls.items()
        if not reason(function.name, *call, "values")  # Such a call may have agreed by chance.
    }
    chosen = {(found["name"], found["aspect"]): call for call, found in reversed(restored.items())}
    agreeing = sorted(results.keys() - differences.keys())
    calls = {*(results.keys() & chosen.values()), *random.Random(0).sample(agreeing, _OTHER_CALLS)}
    rows = [[*call, results[call]] for call in sorted(calls)]
    PATH.write_bytes(gzip.compress(json.dumps(rows).encode(), mtime=0))


def read():
    return json.loads(gzip.decompress(PATH.read_bytes()))
