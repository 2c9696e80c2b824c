"""Writes codemods/rules/libraries/tables: where the names of four old libraries are now.

    python scripts/build_library_tables.py OLD_PYTHON

OLD_PYTHON has NumPy 1.18, SciPy 1.2, scikit-learn 0.19 and scikit-image 0.14. The interpreter that
runs this script has the newest releases that TensorFlow runs with.
"""

import importlib
import json
import subprocess
import sys
import warnings
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from types import ModuleType

TABLES = Path(__file__).resolve().parents[1] / "codemods/rules/libraries/tables"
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


def main(old_python: str) -> None:
    warnings.simplefilter("ignore")
    dump = Path(__file__).with_name("dump_libraries.py")
    table = build(json.loads(subprocess.check_output([old_python, dump])))
    for library in sorted({home.partition(".")[0] for home in table}):
        rows = []
        for home in sorted(home for home in table if home.partition(".")[0] == library):
            by_successor = defaultdict(list)
            for name, successor in sorted(table[home].items()):
                by_successor[successor].append(name)
            groups = {successor: " ".join(names) for successor, names in by_successor.items()}
            rows.append(f"{json.dumps(home)}: {json.dumps(groups)}")
        (TABLES / f"{library}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
