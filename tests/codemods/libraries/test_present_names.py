"""What the installed libraries offer without a warning must be neither changed nor reported."""

import importlib
import pkgutil
import re
import warnings
from types import ModuleType

import pytest

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.rules.libraries import numpy_names, other_names, scipy_names

NOT_FOR_USERS = re.compile(r"\.(_|tests?\b|conftest|f2py|distutils|externals|experimental)")
SUCCESSORS = (numpy_names.SUCCESSORS, scipy_names.SUCCESSORS, other_names.SUCCESSORS)
EXCEPTIONS = {
    *("numpy.bool", "numpy.core.bool", "numpy.matlib.bool"),  # NumPy 1.26 lacks it.
    "numpy.row_stack",  # NumPy 2.5 lacks it.
    "scipy.interpolate.interp2d",  # It only raises.
}


def quietly(function, *arguments):
    """The result, or None if there is an error or a warning."""
    with warnings.catch_warnings(action="error"):
        try:
            return function(*arguments)
        except Exception:
            return None


def public_names(name):
    module = quietly(importlib.import_module, name)
    for member in dir(module) if module else ():
        value = quietly(getattr, module, member)
        if member[0] != "_" and not isinstance(value, ModuleType | None):
            yield name, member
    for found in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if not NOT_FOR_USERS.search(found.name):
            yield from public_names(found.name)


def import_forms(home, name):
    package, _, last = home.rpartition(".")
    yield f"from {home} import {name}\n{name}\n"
    yield f"from {home} import {name} as x\nx.member\n"
    yield f"from {home} import *\n{name}\n"
    yield f"import {home}\n{home}.{name}.member\n"
    yield f"import {home} as x\nx.{name}\n"
    if package:
        yield f"from {package} import {last}\n{last}.{name}\n"


def touched(names):
    files = {
        f"{home}.{name} {index}.py": code
        for home, name in names
        if f"{home}.{name}" not in EXCEPTIONS
        for index, code in enumerate(import_forms(home, name))
    }
    result = rewrite_sources(files, ["libraries", "numpy", "scipy"])
    return sorted({*result.changed, *(finding.path for finding in result.findings)})


@pytest.mark.parametrize("library", ["numpy", "scipy", "skimage", "sklearn"])
def test_names_that_exist_are_left_alone(library):
    pytest.importorskip(library)
    names = list(public_names(library))
    listed = [name for name in names if any(s.concerns(".".join(name)) for s in SUCCESSORS)]
    assert len(names) > 300
    assert touched(listed + names[::100]) == []
