"""Writes what only Python 2's standard library has, and what only Python 3's has.

    python scripts/build_python_table.py PYTHON_2_7 PYTHON_3_6

Python 3.6 shows which names went with Python 2, and not later. This interpreter gives the new ones.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parent.parent / "codemods/rules/python2/tables/library.json"
# Those that both have, and that read the same on every platform.
MODULES = """
    abc argparse base64 bz2 codecs collections contextlib copy csv datetime fnmatch functools gc
    glob gzip hashlib heapq inspect io itertools json logging math multiprocessing operator os
    os.path pickle pprint random re shlex shutil string struct subprocess sys tarfile tempfile
    textwrap threading time timeit traceback types urllib warnings zipfile
""".split()  # noqa: SIM905
# These depend on how Python was built, or on what it has run.
INCIDENTAL = ("sys.exc_", "sys.last_", "os.lchmod", "os.path.", "hashlib.")

# Runs on every version. Gives each module's names, with their parameters if those can be listed.
DUMP = """
import importlib, inspect, json, sys
def parameters(value):
    try:
        function = value.__init__ if inspect.isclass(value) else value
        spec = getattr(inspect, "getfullargspec", None) or inspect.getargspec
        spec = spec(function)
    except (AttributeError, TypeError):
        return None
    return None if spec[2] else spec[0] + getattr(spec, "kwonlyargs", [])
names = {}
for module in sys.argv[1:]:
    try:
        members = vars(importlib.import_module(module))
    except ImportError:
        continue
    names[module] = dict(
        (name, parameters(value)) for name, value in members.items()
        if name[0] != "_" and not inspect.ismodule(value)
    )
print(json.dumps(names))
"""


def dump(python: str) -> dict[str, Any]:
    done = subprocess.run([python, "-S", "-c", DUMP, *MODULES], capture_output=True, check=True)
    return dict(json.loads(done.stdout))


def only_in(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    names = (
        f"{module}.{name}"
        for module in first.keys() & second.keys()
        for name in first[module].keys() - second[module].keys()
    )
    return sorted(name for name in names if not name.startswith(INCIDENTAL))


def new_keywords(old: dict[str, Any], new: dict[str, Any]) -> dict[str, list[str]]:
    found = {}
    for module, members in old.items():
        for name, before in members.items():
            now = new[module].get(name)
            if before and now and (added := sorted(set(now) - {*before, "self"})):
                found[f"{module}.{name}"] = added
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python2")
    parser.add_argument("early_python3")
    arguments = parser.parse_args()
    old, early, new = map(dump, (arguments.python2, arguments.early_python3, sys.executable))
    table = {
        "python2": " ".join(sorted(set(only_in(old, early)) & set(only_in(old, new)))),
        "python3": " ".join(only_in(new, old)),
        "python3_keywords": {
            name: " ".join(added) for name, added in new_keywords(old, new).items()
        },
    }
    TABLE.write_text(json.dumps(table, indent=0, sort_keys=True) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
