"""`np.load` read arrays of objects by default until NumPy 1.16.3."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import ModuleFacts
from tfmigrate.codemods.analysis.types.domain import Kind


def saves_dictionary(facts: ModuleFacts) -> bool:
    for call in _calls(facts, "numpy.save"):
        if (data := argument_at(call, 1, "arr")) and Kind.DICT in facts.types_of(data).kinds:
            return True
    return False


def loads(facts: ModuleFacts) -> Iterator[tuple[ast.Call, bool]]:
    """Each load that leaves the default, and whether the file shows that it reads objects."""
    calls = [
        call
        for call in _calls(facts, "numpy.load")
        if len(call.args) == 1
        and not isinstance(call.args[0], ast.Starred)
        and all(keyword.arg not in (None, "allow_pickle", "mmap_mode") for keyword in call.keywords)
    ]
    unwrapped = set(_unwrapped(facts)) if calls else set()
    for call in calls:
        is_shown = call in unwrapped or any(k.arg == "encoding" for k in call.keywords)
        sources = map(facts.at, facts.origins(call.args[0]))
        # Bytes in memory came from elsewhere, and not from a file that the tree has saved.
        if is_shown or not any(source.called_api.endswith("BytesIO") for source in sources):
            yield call, is_shown


def _calls(facts: ModuleFacts, qualified: str) -> Iterator[ast.Call]:
    for node, name in facts.module.references:
        if name == qualified and (call := facts.module.tree.call_of(node)):
            yield call


def _unwrapped(facts: ModuleFacts) -> Iterator[ast.AST]:
    """The values on which the file uses `.item()` or `[()]`."""
    module = facts.module
    arrays = [node.value for node in module.tree.nodes(ast.Attribute) if node.attr == "item"]
    items = module.tree.nodes(ast.Subscript)
    arrays += [item.value for item in items if getattr(item.slice, "elts", None) == []]
    for array in arrays:
        archive = array.value if isinstance(array, ast.Subscript) else array
        yield archive
        yield from facts.origins(archive)
