"""Runs one test module under unittest, and logs each test's outcome. It also runs on Python 3.7.

python run_tests.py MODULE LOG [TEST...]
"""

import json
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any


def _cases(suite: Any) -> "Iterator[unittest.TestCase]":
    for test in suite:
        yield from _cases(test) if isinstance(test, unittest.TestSuite) else [test]


def _outcome(case: unittest.TestCase) -> str:
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    faults = result.errors + result.failures
    if faults:
        return faults[0][1]
    return "skipped" if result.skipped else "passed"


def main(module: str, log_path: str, *wanted: str) -> None:
    sys.path.insert(0, os.getcwd())
    del sys.argv[1:]  # Programs read their flags from it.
    with open(log_path, "a", buffering=1) as log:
        try:
            __import__(module)
        except Exception:
            log.writelines(json.dumps([name, traceback.format_exc()]) + "\n" for name in wanted)
            raise
        for case in _cases(unittest.defaultTestLoader.loadTestsFromModule(sys.modules[module])):
            if case.id() in wanted or not wanted:
                log.write(json.dumps([case.id(), "The process crashed or hung."]) + "\n")
                log.write(json.dumps([case.id(), _outcome(case)]) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # A test may leave threads behind.
