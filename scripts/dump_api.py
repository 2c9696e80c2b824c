"""Describe the installed TensorFlow as JSON: every name, its object and its parameters.

    python scripts/dump_api.py OUT.json [TF1.json]

Given the description of TF 1.15, it also describes tf-slim, tensorflow-estimator and what remains
of TF 1.15's private modules. It runs on Python 3.7, which TF 1.15 needs.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
import pkgutil
import re
import sys
from types import ModuleType
from typing import Any

_PRIVATE = re.compile(
    r"tensorflow\.(core|python\.(client|data|debug|eager|feature_column|framework|keras|layers"
    r"|estimator|lib|ops|platform|pywrap_tensorflow$|saved_model|summary|tools|tpu|training"
    r"|user_ops|util))"
    r"(\.|$)|tensorflow\.python$"
)
_LOADED_ON_DEMAND = re.compile(
    r"tensorflow\.contrib\.(estimator|ffmpeg|predictor|tpu|.*\.(sign_decay|gumbel|weibull)$)\b"
)
_NOT_API = {"absolute_import", "division", "print_function", "python", "core", "tools", "compiler"}
_NOT_WALKED = ("compat.v1", "compat.v2", "contrib")


def _canonical(name: str) -> str:
    return name.replace("tensorflow_core", "tensorflow")


def _undecorated(value: Any) -> Any:
    """TensorFlow wraps one function several ways, depending on the order of its own imports."""
    while inspect.isroutine(value) and hasattr(value, "_tf_decorator"):
        value = value._tf_decorator.decorated_target
    return inspect.unwrap(value) if inspect.isroutine(value) else value


def _parameters(value: Any) -> list[list[str | None]] | None:
    """Each parameter as its name, with `*` or `**` if variadic, and the text of its default."""
    function = value.__init__ if inspect.isclass(value) else value
    try:
        found = list(inspect.signature(_undecorated(function)).parameters.values())
    except (TypeError, ValueError):
        return None
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        [
            stars.get(p.kind, "") + p.name,
            None if p.default is p.empty else re.sub(r" at 0x\w+", "", repr(p.default)),
        ]
        for p in found[inspect.isclass(value) :]
    ]


class Description:
    def __init__(self) -> None:
        self.modules: dict[str, dict[str, int]] = {}
        self.objects: dict[int, dict[str, Any]] = {}
        self._alive: list[Any] = []  # An id is only unique while its object lives.

    def add(self, path: str, module: ModuleType, hidden: bool = False) -> dict[str, Any]:
        members = {}
        for name in dir(module):
            if name.startswith("__") or (name.startswith("_") and not hidden):
                continue
            try:
                members[name] = getattr(module, name)
            except (AttributeError, ImportError):
                continue
        self.modules[path] = {name: self._describe(value) for name, value in members.items()}
        return members

    def _describe(self, value: Any) -> int:
        value = _undecorated(value)
        if id(value) not in self.objects:
            self._alive.append(value)
            if isinstance(value, ModuleType):
                facts: dict[str, Any] = {"module": _canonical(value.__name__)}
            elif inspect.isroutine(value) or inspect.isclass(value):
                origin = f"{_canonical(str(value.__module__))}:{value.__name__}"
                facts = {"origin": origin, "parameters": _parameters(value)}
            else:
                facts = {"plain": isinstance(value, (str, bytes, int, float, type(None)))}
            self.objects[id(value)] = facts
        return id(value)

    def walk(self, path: str, module: ModuleType) -> None:
        """A public namespace and those below it."""
        for name, value in self.add(path, module).items():
            child = f"{path}.{name}"
            skipped = name in _NOT_API or child.endswith(_NOT_WALKED) or path.endswith(f".{name}")
            if isinstance(value, ModuleType) and not skipped and _is_namespace(value):
                self.walk(child, value)
            elif isinstance(value, ModuleType) and name in _NOT_API:
                del self.modules[path][name]

    def add_importable(self, paths: list[str]) -> None:
        for path in paths:
            try:
                self.add(path, importlib.import_module(path), hidden=True)
            except Exception:  # Anything can go wrong in a module that nobody maintains.
                continue


def _is_namespace(module: ModuleType) -> bool:
    dir(module)  # Loads a lazy module.
    return module.__name__.startswith(("tensorflow", "tf_keras", "keras")) and (
        "api" in getattr(module, "__file__", "") or module.__name__.endswith("platform.flags")
    )


def _source_modules(package: str, folder: str) -> list[str]:
    found = [package]
    for module in pkgutil.iter_modules([folder]):
        if module.ispkg:
            found += _source_modules(f"{package}.{module.name}", os.path.join(folder, module.name))
        elif not module.name.endswith("_test"):
            found.append(f"{package}.{module.name}")
    return found


def _is_importable(path: str) -> bool:
    try:
        return importlib.util.find_spec(path) is not None
    except (ImportError, AttributeError, ValueError):
        return False


def main(out: str, old: str | None = None) -> None:
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    tf = importlib.import_module("tensorflow")
    if old is not None:
        importlib.import_module("tfmigrate.compat.estimator_repairs")
    description = Description()
    description.walk("tensorflow", tf)
    framework = importlib.import_module("tensorflow.python.framework")
    sources = _source_modules("tensorflow", os.path.join(framework.__path__[0], "..", ".."))
    if old is None:
        public = list(description.modules)
        description.add_importable([path for path in sources if _PRIVATE.match(path)])
        for optional in ("contrib.slim.nets", "contrib.eager.python.tfe"):
            importlib.import_module(f"tensorflow.{optional}")
        loaded = {_canonical(name) for name in sys.modules}
        loaded.update(filter(_LOADED_ON_DEMAND.match, sources))
        description.add_importable([p for p in sources if ".contrib" in p and p in loaded])
        description.add("tensorflow.contrib.eager", tf.contrib.eager)
    else:
        description.walk("tensorflow.compat.v1", tf.compat.v1)
        public = list(description.modules)
        with open(old) as file:
            description.add_importable([p for p in json.load(file)["modules"] if _PRIVATE.match(p)])
        for package in ("tf_slim", "tensorflow_estimator.python"):
            folder = importlib.import_module(package).__path__[0]
            description.add_importable(_source_modules(package, folder))
    facts = {
        "version": tf.__version__,
        "public": public,
        "sources": sources,
        "importable": [path for path in public if _is_importable(path)],
        "modules": description.modules,
        "objects": description.objects,
    }
    with open(out, "w") as file:
        json.dump(facts, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
