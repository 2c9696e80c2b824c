"""Writes codemods/rules/libraries/tables: where old libraries' names and arguments are now.

    python scripts/build_library_tables.py OLD_PYTHON [OLDER_PYTHON...]

OLD_PYTHON has the releases in scripts/old-libraries.txt. Older ones only add names: the tables have
those of scikit-learn 0.19 and scikit-image 0.14. The interpreter that runs this script has the
newest releases that the install line allows.
"""

import importlib
import json
import os
import re
import subprocess
import sys
import warnings
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from dump_libraries import signature
from library_signatures import row

TABLES = Path(__file__).resolve().parents[1] / "codemods/rules/libraries/tables"
# The start-up call adapts the arguments of these, or programs do not call them.
_UNCHECKED_CALLS = re.compile(
    r"(h5py|imageio|matplotlib|nltk|PIL|yaml)\b|pandas\.(concat|util)|numpy\.(core|lib|ma)"
    r"|.*\.(testing|estimator_checks|mstats\w*)\b"
)
Names = dict[str, dict[str, int]]


@cache
def _module(name: str) -> ModuleType | None:
    try:
        module = importlib.import_module(name)
    except Exception:
        return None
    return module if module.__name__ == name else None


@cache
def _state(home: str, name: str) -> str:
    module = _module(home)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = getattr(module, name)
        except Exception:
            return "gone"
    if isinstance(value, ModuleType):
        return "module"
    return "deprecated" if caught else "present"


def _has_moved(home: str, lost: dict[str, str]) -> bool:
    """Whether a module is gone, or only hands out other modules' names with a warning."""
    module = _module(home)
    if module is None:
        return True
    states = {_state(home, name) for name in dir(module) if name[0] != "_"}
    return "present" not in states and any(lost.values()) and ".core" not in home


def build(old: Names) -> dict[str, dict[str, str]]:
    """By old module: each lost name's new module or "", and under "*" the module's own.

    A name that a moved module would seem to take along, and that is still there, has its own.
    """
    homes = defaultdict(list)
    for home in sorted(old, key=lambda home: (home.count("."), home)):
        for name, identity in old[home].items():
            homes[name, identity].append(home)
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for home, names in old.items():
        lost = table[home]
        for name, identity in names.items():
            state = _state(home, name)  # `numpy.core` is deprecated, but pickles keep it alive.
            others = (o for o in homes[name, identity] if _state(o, name) == "present")
            successor = next(others, "")
            if state == "gone" or (state == "deprecated" and successor and ".core" not in home):
                lost[name] = successor
        if _has_moved(home, lost):
            usual = Counter(filter(None, lost.values())).most_common(1)
            lost["*"] = usual[0][0] if usual else ""
            for name in dir(_module(home)) if _module(home) else ():
                if not name.startswith("__") and _state(home, name) != "gone":
                    lost.setdefault(name, home)
            package, _, name = home.rpartition(".")
            if _state(package, name) in ("present", "deprecated"):  # As `scipy.stats.vonmises`.
                table[package].setdefault(name, package)
    return {home: lost for home, lost in table.items() if lost}


def calls(old: Names, signatures: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By library, and by all the old names of a function: what an old call of it needs."""
    places = defaultdict(list)
    for home in sorted(old, key=lambda home: (home.count("."), home)):
        for name, identity in old[home].items():
            if not _UNCHECKED_CALLS.match(f"{home}.{name}"):
                places[home.partition(".")[0], name, identity].append(home)
    table: dict[str, dict[str, Any]] = defaultdict(dict)
    for (library, name, identity), homes in places.items():
        home = next((home for home in homes if _state(home, name) == "present"), None)
        was, now = signatures[str(identity)], home and signature(getattr(_module(home), name))
        if was and now and (found := row(f"{library} {name}", was, now)):
            table[library][" ".join([name, *homes])] = found
    return table


def _write(path: Path, table: dict[str, Any]) -> None:
    rows = (f"{json.dumps(key)}: {json.dumps(table[key])}" for key in sorted(table))
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def _grouped(successors: dict[str, str]) -> dict[str, str]:
    by_successor = defaultdict(list)
    for name, successor in sorted(successors.items()):
        by_successor[successor].append(name)
    return {successor: " ".join(names) for successor, names in by_successor.items()}


def main(*old_pythons: str) -> None:
    warnings.simplefilter("ignore")
    os.environ["MPLBACKEND"] = "Agg"
    script = Path(__file__).with_name("dump_libraries.py")
    dumps = [json.loads(subprocess.check_output([python, script])) for python in old_pythons]
    names: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for dump in dumps:
        for home, lost in build(dump["names"]).items():
            known = names[home.partition(".")[0]][home]
            known |= {name: successor for name, successor in lost.items() if not known.get(name)}
    for library, homes in names.items():
        _write(TABLES / f"{library}.json", {home: _grouped(homes[home]) for home in homes})
    for library, table in calls(dumps[0]["names"], dumps[0]["signatures"]).items():
        _write(TABLES / "calls" / f"{library}.json", table)


if __name__ == "__main__":
    main(*sys.argv[1:])
