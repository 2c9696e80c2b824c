"""Prints the public names of old NumPy, SciPy, scikit-learn and scikit-image, as JSON.

Runs on the old interpreter, so it stays within Python 3.7. The result maps each module to its
names, and each name to a number that is the same for one object.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import json
import pkgutil
import re
import sys
from collections.abc import Iterator
from types import ModuleType

LIBRARIES = ("numpy", "scipy", "sklearn", "skimage")
_NOT_NAMES = (ModuleType, type(annotations))
_NOT_FOR_USERS = re.compile(
    r"\.(_|tests?\b|setup|conftest|f2py|distutils|doc\b|externals?\b|viewer|version\b|compat\b)"
)


def modules(name: str) -> Iterator[ModuleType]:
    try:
        module = importlib.import_module(name)
    except Exception:
        return
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if not _NOT_FOR_USERS.search(found.name):
            yield from modules(found.name)


def public_names(module: ModuleType) -> dict[str, int]:
    values = vars(module)
    own = [
        name
        for name, value in values.items()
        if f"{getattr(value, '__module__', '')}.".startswith(f"{module.__name__}.")
    ]
    return {
        name: id(values[name])
        for name in values.get("__all__", own)
        if name in values and name[0] != "_" and not isinstance(values[name], _NOT_NAMES)
    }


def main() -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        found = {m.__name__: public_names(m) for name in LIBRARIES for m in modules(name)}
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
