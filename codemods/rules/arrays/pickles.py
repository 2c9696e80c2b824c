"""`np.load` read arrays of objects by default until NumPy 1.16.3."""

import ast
from collections.abc import Iterator

from .origins import Origins, argument


def saves_dictionary(origins: Origins) -> bool:
    for call in _calls(origins, "numpy.save"):
        if data := argument(call, 1):
            made = [data, *map(origins.value, origins.binders(data))]
            if any(isinstance(value, ast.Dict | ast.DictComp) for value in made):
                return True
    return False


def loads(origins: Origins) -> Iterator[tuple[ast.Call, bool]]:
    """Each load that leaves the default, and whether the file shows that it reads objects."""
    calls = [
        call
        for call in _calls(origins, "numpy.load")
        if len(call.args) == 1
        and not isinstance(call.args[0], ast.Starred)
        and all(keyword.arg not in (None, "allow_pickle", "mmap_mode") for keyword in call.keywords)
    ]
    unwrapped = set(_unwrapped(origins)) if calls else set()
    for call in calls:
        yield call, call in unwrapped or any(k.arg == "encoding" for k in call.keywords)


def _calls(origins: Origins, qualified: str) -> Iterator[ast.Call]:
    for node, name in origins.module.references:
        if name == qualified and (call := origins.module.tree.call_of(node)):
            yield call


def _unwrapped(origins: Origins) -> Iterator[ast.expr | None]:
    """The values on which the file uses `.item()` or `[()]`."""
    module = origins.module
    arrays = [node.value for node in module.tree.nodes(ast.Attribute) if node.attr == "item"]
    arrays += [n.value for n in module.tree.nodes(ast.Subscript) if module.code(n.slice) == "()"]
    for array in arrays:
        archive = array.value if isinstance(array, ast.Subscript) else array
        yield archive
        yield from map(origins.value, origins.binders(archive))
