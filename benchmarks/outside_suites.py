"""Count the tests that pass on TF 1.15, and still pass after one rewrite.

python benchmarks/outside_suites.py SUITE... --tf1-python PYTHON

A suite is a folder with unittest modules. TF 1.15's results are kept beside it, in SUITE.tf1.json.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

RUNNER = Path(__file__).parent / "suites" / "run_tests.py"
SECONDS_FOR_A_MODULE = 900


def outcomes(python: str, tree: Path, module: str, wanted: list[str]) -> dict[str, str]:
    """By test: `passed`, `skipped` or the error. After a crash, a new process takes the rest."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        log.touch()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [python, RUNNER, module, log, *wanted],
                cwd=tree,
                env={**os.environ, "TMPDIR": scratch, "TEST_TMPDIR": scratch},
                capture_output=True,
                timeout=SECONDS_FOR_A_MODULE,
            )
        found = dict(map(json.loads, log.read_text().splitlines()))
    rest = [test for test in wanted if test not in found]
    return found | (outcomes(python, tree, module, rest) if found and rest else {})


def passing_before(suite: Path, python: str) -> dict[str, list[str]]:
    kept = suite.with_name(f"{suite.name}.tf1.json")
    if not kept.exists():
        passing = {}
        with tempfile.TemporaryDirectory() as scratch:
            tree = shutil.copytree(suite, Path(scratch, suite.name))
            for file in sorted({*tree.rglob("*_test.py"), *tree.rglob("test_*.py")}):
                module = ".".join(file.relative_to(tree).with_suffix("").parts)
                found = outcomes(python, tree, module, [])
                passing[module] = [test for test, outcome in found.items() if outcome == "passed"]
        kept.write_text(json.dumps(passing, indent=1))
    return dict(json.loads(kept.read_text()))


def compare(suite: Path, scratch: Path, options: argparse.Namespace) -> tuple[int, int]:
    before = passing_before(suite, options.tf1_python)
    shutil.rmtree(scratch / suite.name, ignore_errors=True)
    tree = shutil.copytree(suite, scratch / suite.name)
    rewrite = [sys.executable, "-m", "tfmigrate", "rewrite", "--from", "tf1", tree]
    subprocess.run(rewrite, capture_output=True, check=False)
    passed = count = 0
    for module, tests in before.items():
        if wanted := [test for test in tests if re.search(options.match, test)]:
            after = outcomes(options.python, tree, module, wanted)
            failed = {t: after.get(t, "It is gone.") for t in wanted if after.get(t) != "passed"}
            for test, error in failed.items():
                print(f"  {test}: {error if options.errors else error.strip().splitlines()[-1]}")
            passed, count = passed + len(wanted) - len(failed), count + len(wanted)
    print(f"{suite.name}: {passed} of {count}", flush=True)
    return passed, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--tf1-python", default=os.environ.get("TFMIGRATE_TF1_PYTHON"))
    parser.add_argument("--python", default=sys.executable, help="has current TensorFlow")
    parser.add_argument("--match", default="", help="a pattern for the names of tests to run")
    parser.add_argument("--errors", action="store_true", help="print whole tracebacks")
    parser.add_argument("--keep", type=Path, help="leave the migrated suites in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        counts = [compare(s, options.keep or Path(scratch), options) for s in options.suites]
    print("In all: {} of {}".format(*map(sum, zip(*counts, strict=True))))


if __name__ == "__main__":
    main()
