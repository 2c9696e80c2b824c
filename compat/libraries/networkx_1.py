"""Lets networkx 1.11 be imported, and gives it the NumPy names that it takes from SciPy."""

import fractions
import math
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType

# Python 3.13 has no lib2to3. The reader of GML imports these, and used them until Python 3.2.
_OF_LIB2TO3 = {
    "lib2to3.pgen2.parse": "ParseError",
    "lib2to3.pgen2.tokenize": "TokenError",
    "lib2to3.refactor": "RefactoringTool",
}
_OF_NUMPY = "absolute array diag errstate identity isinf ones repeat sign sqrt where"


def _import_networkx() -> None:
    vars(fractions).setdefault("gcd", math.gcd)
    lacking = [name for name in _OF_LIB2TO3 if name not in sys.modules]
    for name in lacking:
        sys.modules[name] = ModuleType(name)
        setattr(sys.modules[name], _OF_LIB2TO3[name], SyntaxError)
    try:
        import_module("networkx")
    finally:
        for name in lacking:
            del sys.modules[name]


def _supply_scipy() -> None:
    with suppress(ImportError):  # networkx does without it.
        numpy, scipy = map(import_module, ["numpy", "scipy"])
        for name in _OF_NUMPY.split():
            vars(scipy).setdefault(name, getattr(numpy, name))


_import_networkx()
_supply_scipy()
