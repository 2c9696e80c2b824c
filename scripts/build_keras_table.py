"""Write the table of standalone Keras 2's names, from real installs.

python scripts/build_keras_table.py PYTHON_2_1_6 PYTHON_2_2_4 PYTHON_2_3_1

Each interpreter has that Keras on TensorFlow 1.15. This one needs tf-keras and Keras 3.
"""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from dump_keras import modules_of

from tfmigrate.codemods.analysis.apis.old_keras import MERGE, PACKAGES, SUCCESSOR

Modules = dict[str, dict[str, str]]

TABLE = Path(__file__).resolve().parents[1] / "codemods/analysis/apis/tables/keras.json"
# Any other module goes to the closest package that tf-keras has.
_HOMES = {
    "keras.applications.mobilenetv2": "tf_keras.applications.mobilenet_v2",
    "keras.engine": "tf_keras.models",
    "keras.legacy": "tf_keras.layers",
    "keras.legacy.interfaces": "tfmigrate_compat.keras_interfaces",
    "keras.objectives": "tf_keras.losses",
    "keras.wrappers": "tfmigrate_compat.keras_scikit_learn",
}
_USUAL_HOMES = [f"{SUCCESSOR}.{name}" for name in ("layers", "models", "utils")]
_FROM_FUTURE = {"absolute_import", "division", "print_function", "unicode_literals"}
_IN_SHIM = {
    "tfmigrate_compat.keras_interfaces": ("legacy_", "generate_legacy_interface"),
    "tfmigrate_compat.keras_scikit_learn": ("BaseWrapper", "Keras"),
}


def _dumped(python: str) -> Modules:
    script = Path(__file__).with_name("dump_keras.py")
    return dict(json.loads(subprocess.check_output([python, str(script), *PACKAGES])))


class _Builder:
    def __init__(self, olds: list[Modules]) -> None:
        self._old: Modules = {}
        for modules in olds:
            for module, names in modules.items():
                self._old.setdefault(module, {}).update(names)
        self._before_2_3 = {(m, name) for old in olds[:-1] for m in old for name in old[m]}
        self._keras_3, self._stock = modules_of(["keras"]), modules_of([SUCCESSOR])
        import_module("tfmigrate.compat.tf1").restore_tf1_behavior()
        self._restored = modules_of([SUCCESSOR])

    def _home(self, module: str) -> str:
        parts = module.replace("keras_", "keras.", 1).split(".")
        starts = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
        return next(
            _HOMES.get(s, f"tf_{s}") for s in starts if s in _HOMES or f"tf_{s}" in self._stock
        )

    def _offers(self, home: str, name: str) -> bool:
        return name in self._restored.get(home, ()) or name.startswith(_IN_SHIM.get(home, ()))

    def _place(self, module: str, name: str) -> str | None:
        """Where to import it from. A name that tf-keras has by itself reads best."""
        origin, home = self._old[module][name], self._home(module)
        if origin.startswith(">") and not self._offers(home, name):
            return self._home(origin[1:]) if origin[1:] in self._old else None
        others = [self._home(origin), *_USUAL_HOMES] if origin in self._old else []
        found = [m for m in (home, *others) if name in self._stock.get(m, ())]
        found += [m for m in (home, *others) if self._offers(m, name)]
        return f"{found[0]}.{name}" if found else None

    def entry(self, module: str) -> dict[str, object]:
        home, as_in_3 = self._home(module), self._keras_3.get(module)
        inner = {
            name for name in self._old[module] if f"{module}.{name}" in self._old.keys() - {MERGE}
        }
        names = sorted(self._old[module].keys() - inner - _FROM_FUTURE)
        places = {name: self._place(module, name) for name in names}
        stock = self._stock.get(f"tf_{module}")
        later = {*(as_in_3 or ()), *(stock or ())} - self._old[module].keys()
        lists = {
            "names": names,
            "absent": [name for name in names if not self._offers(home, name)],
            "since_2_3": [name for name in names if (module, name) not in self._before_2_3],
            "not_in_3": [name for name in names if as_in_3 and name not in as_in_3],
            "later": sorted(name for name in later if f"{module}.{name}" not in self._old),
        }
        entry = {
            "home": home,
            "is_lost": stock is None and module.startswith("keras."),
            "is_in_3": as_in_3 is not None,
            "moved": {
                n: place for n, place in places.items() if place not in (None, f"{home}.{n}")
            },
            **{key: " ".join(found) for key, found in lists.items()},
        }
        return {key: value for key, value in entry.items() if value}

    def text(self) -> str:
        lines = (f"{json.dumps(m)}: {json.dumps(self.entry(m))}" for m in sorted(self._old))
        return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    TABLE.write_text(_Builder(list(map(_dumped, sys.argv[1:]))).text(), "ascii")
