"""Prints the public names and signatures of the installed libraries, as JSON.

Runs on the old interpreters, so it stays within Python 3.7. "names" maps each module to its names,
and each name to a number that is the same for one object. "signatures" goes by that number.
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import io
import json
import os
import pkgutil
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

# Each with the modules that programs import from it; all, if none is named.
LIBRARIES = {
    **dict.fromkeys(["numpy", "scipy", "sklearn", "skimage", "librosa"], ""),
    "PIL": "Image ImageDraw ImageFilter ImageFont ImageOps",
    "gensim": "corpora matutils models models.doc2vec models.keyedvectors models.word2vec "
    "models.wrappers summarization utils",
    "matplotlib": "animation cbook cm colors finance image lines mlab patches pyplot ticker",
    "networkx": "algorithms algorithms.bipartite readwrite readwrite.json_graph utils",
    "nltk": "corpus stem tokenize translate.bleu_score util",
    "pandas": "io.json plotting",
    **dict.fromkeys(["cv2", "h5py", "imageio", "yaml"], " "),
}
_NOT_NAMES = (ModuleType, type(annotations))
_NOT_FOR_USERS = re.compile(
    r"\.(_|tests?\b|setup|conftest|f2py|distutils|doc\b|externals?\b|viewer|version\b|compat\b)"
)


def modules(name: str, inner: str) -> Iterator[tuple[str, ModuleType]]:
    try:
        module = importlib.import_module(name)
    except Exception:
        return
    if not (isinstance(module, ModuleType) and module.__name__ in (name, "cv2.cv2")):
        return
    yield name, module
    found = [each.name for each in pkgutil.iter_modules(getattr(module, "__path__", ()))]
    for part in inner.split() if inner else found:
        if not _NOT_FOR_USERS.search(f".{part}"):
            yield from modules(f"{name}.{part}", inner and " ")


def public_names(home: str, module: ModuleType) -> dict[str, Any]:
    values, library = vars(module), home.partition(".")[0]
    # These packages have no `__all__`, and hand on the names of their modules.
    if hasattr(module, "__path__") and (LIBRARIES[library] or library == "librosa"):
        home = library
    own = [
        name
        for name, value in values.items()
        if f"{getattr(value, '__module__', '')}.".startswith(f"{home}.")
        or (library == "cv2" and not name.startswith("_"))
    ]
    return {
        name: values[name]
        for name in values.get("__all__", own)
        if name in values and name[:1].isalpha() and not isinstance(values[name], _NOT_NAMES)
    }


def signature(value: Any) -> list[tuple[str, str, str]] | None:
    """Each parameter's name, kind and default. None for compiled code, where looking can crash."""
    try:
        function = inspect.unwrap(value.__init__ if inspect.isclass(value) else value)
        if not inspect.isfunction(function):
            return None
        parameters = inspect.signature(value).parameters.values()
    except Exception:
        return None
    return [(each.name, each.kind.name, _written(each.default)) for each in parameters]


def _written(default: Any) -> str:
    """As code: a literal, or one of NumPy's types. Empty for anything else."""
    if isinstance(default, type) and default.__module__ == "numpy":
        return f"numpy:{default.__name__}"
    return repr(default) if type(default) in (type(None), bool, int, float, str) else ""


def main() -> None:
    os.environ["MPLBACKEND"] = "Agg"
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        found = {n: public_names(n, m) for item in LIBRARIES.items() for n, m in modules(*item)}
        values = {id(value): value for names in found.values() for value in names.values()}
        signatures = {key: signature(value) for key, value in values.items()}
    names = {home: {name: id(value) for name, value in found[home].items()} for home in found}
    json.dump({"names": names, "signatures": signatures}, sys.stdout)


if __name__ == "__main__":
    main()
