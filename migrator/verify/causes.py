"""The fix for an exception that migrated programs are known to meet."""

import re
import shlex

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status
from tfmigrate.layout import SHIM
from tfmigrate.verify.needs import DISTRIBUTIONS
from tfmigrate.verify.raised import Raised

_NO_MODULE = re.compile(r"(?:ModuleNotFound|Import)Error: No module named '?([\w.]+)")
_NO_NAME = (
    re.compile(r"AttributeError: module '(?P<module>[\w.]+)' has no attribute '(?P<name>\w+)'"),
    re.compile(r"ImportError: cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"),
    re.compile(r"AttributeError: `(?P<module>np)\.(?P<name>\w+)` was removed"),
)
_PUBLIC = {r"^np$": "numpy", r"\._api\.v2\b": ""}
_BYTES = (
    "Python 3 keeps bytes and text apart. Call `.decode()` on what comes from TensorFlow, a record"
    ' or a file opened with "rb", or `.encode()` on text that goes there.'
)
# Each is searched for in the exception's type and message.
_FIXES = {
    r"bytes-like object|must be (?:str|bytes)|expected (?:str|a str).*bytes|str.*not \W?bytes"
    r"|concat\w* (?:str to bytes|bytes to str)|'str' and 'bytes'|'bytes' and 'str'"
    r"|'str' object has no attribute 'decode'|'bytes' object has no attribute '(?:encode|format)'"
    r"|bytes is not JSON|^KeyError: b['\"]|strings, not bytes|but expected one of: bytes"
    r"|expected bytes, str|mix (?:strings|str) and bytes"
    r"|^ValueError: b['\"].* is not in list": _BYTES,
    r"^UnicodeDecodeError": (
        'Python 2 read this as bytes. Open a binary file with "rb", pass `encoding="latin1"` to'
        " `pickle.load` or `np.load`, or give a text file's `encoding`."
    ),
    r"generator raised StopIteration": (
        "Since Python 3.7, a StopIteration inside a generator is an error. Catch it around"
        " `next(...)`, and `return`."
    ),
    r"'Dataset' object has no attribute 'value'": "h5py 3 removed `.value`. Write `[()]`.",
    r"'(?:int|NoneType)' object has no attribute 'value'": (
        "A shape's dimensions are now plain numbers. Drop `.value`."
    ),
    r"has no attribute '(?:iter|view)(?:items|keys|values)'": (
        "Write `.items()`, `.keys()` or `.values()`."
    ),
    r"has no attribute 'has_key'": "Write `key in mapping`.",
    r"has no attribute 'next'": "Write `next(iterator)`.",
    r"has no attribute 'tostring'": "Write `.tobytes()`.",
    r"'(?:DataFrame|Series)' object has no attribute 'as_matrix'": "Write `.to_numpy()`.",
    r"'(?:DataFrame|Series)' object has no attribute 'ix'": "Write `.loc` or `.iloc`.",
    r"'(?:DataFrame|Series)' object has no attribute 'append'": "Write `pd.concat([a, b])`.",
    r"'(?:dict_\w+|map|zip|filter|range)' object (?:is not subs|does not support|has no attr)"
    r"|object of type '(?:map|zip|filter)' has no len": (
        "Python 2 gave a list here. Put `list(...)` around it."
    ),
    r"'(?:numpy\.)?float\d*' object cannot be interpreted as an (?:integer|index)"
    r"|indices must be integers.*(?:float|__index__)|Dimension value must be integer": (
        "A whole number is needed. If it comes from `/`, write `//`; else put `int(...)` around it."
    ),
    r"inhomogeneous shape": "NumPy no longer takes ragged lists by itself. Pass `dtype=object`.",
    r"only 0-dimensional arrays can be converted": (
        "NumPy no longer takes an array of one element for a number. Add `.item()`."
    ),
    r"allow_pickle=False": "If you trust the file, pass `allow_pickle=True` to `np.load`.",
    r"load\(\) missing 1 required positional argument: 'Loader'": "Write `yaml.safe_load`.",
    r"is not available with Keras 3": (
        "Install tf-keras, and set TF_USE_LEGACY_KERAS=1 before TensorFlow is imported."
    ),
    r"not (?:compatible|supported) (?:with|when) eager execution": (
        "This code needs graph mode. Run `tfmigrate rewrite` on the script that starts it."
    ),
}


def fix_for(raised: Raised, python: str, is_migrated: bool) -> str | None:
    text = f"{raised.type}: {raised.message}"
    code = raised.frames[-1].code if raised.frames else ""
    if missing := _NO_MODULE.match(text):
        return _for_module(missing[1], python, is_migrated)
    if not is_migrated:
        return None
    if found := next(filter(None, (pattern.match(text) for pattern in _NO_NAME)), None):
        return _for_name(found["module"], found["name"], code)
    if found := re.match(r"NameError: name '(\w+)' is not defined", text):
        return _successor("", found[1])
    known = next((fix for pattern, fix in _FIXES.items() if re.search(pattern, text)), None)
    return known or (fix_for(raised.cause, python, is_migrated) if raised.cause else None)


def _for_module(module: str, python: str, is_migrated: bool) -> str | None:
    root = module.partition(".")[0]
    if root == SHIM:
        return "Run `tfmigrate rewrite` again, which adds the shim."
    if is_migrated and (moved := _successor(f"import {module}", module)):
        return moved
    if root != module:
        return f"This release of {root} has no `{module}`. See its release notes."
    if root in DISTRIBUTIONS:
        return f"Install it: {shlex.quote(python)} -m pip install {DISTRIBUTIONS[root]}"
    return (
        f"Install the package that provides `{root}` with `{shlex.quote(python)} -m pip install`."
        " If the module is your own, put its folder on PYTHONPATH."
    )


def _for_name(module: str, name: str, code: str) -> str:
    for private, public in _PUBLIC.items():
        module = re.sub(private, public, module)
    written = re.search(rf"\.({name}(?:\.\w+)*)\b", code)
    qualified = f"{module}.{written[1] if written else name}"
    return _successor(f"import {module.partition('.')[0]}", qualified) or (
        f"This release of {module} has no `{name}`. See its release notes for the successor."
    )


def _successor(statement: str, name: str) -> str | None:
    """What the rules make of the name, so that their tables are the only ones."""
    shebang = "" if "tensorflow" in statement else "#!python2"
    done = rewrite_sources({"use.py": f"{shebang}\n{statement}\nvalue = {name}\n"})
    for finding in done.findings:
        if finding.status is Status.LEFT:
            return f"{finding.message} {finding.fix}".strip()
    *imports, use = done.code["use.py"].strip().splitlines()
    new = use.removeprefix("value = ")
    needed = [line for line in imports if "import " in line and line != statement]
    needed = [line for line in needed if line.split()[-1] == new.partition(".")[0]]
    if new == name and not needed:
        return None
    how = f"`{new}`, after `{needed[-1]}`" if needed else f"`{new}`"
    return f"`{name}` was removed. Write {how}, or run `tfmigrate rewrite` on this file."
