"""`np.load` read arrays of objects by default until NumPy 1.16.3. Such a file can run code."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import ModuleFacts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind

from .ragged import Raggedness

Words = frozenset[str]  # Those of a file's name that the source shows.

_NOT_IN_A_NAME = re.compile(r".*[/\\]|%[\d.]*\w|\{[^{}]*\}|\.np[yz]$")
_MAPPING_METHODS = {"items", "iteritems", "keys", "values", "get"}
_STREAMS = ("BytesIO", "StringIO", "urlopen", "stdin", "buffer", "makefile")
_WEB = ("flask.", "django.", "bottle.", "fastapi.", "requests.", "tornado.")


class ArrayLoad(NamedTuple):
    call: ast.Call
    reads_objects: bool  # By what the file does with the result.
    name: Words


def loads(facts: ModuleFacts) -> Iterator[ArrayLoad]:
    """Each load that leaves the default, but for those of bytes that come from elsewhere."""
    calls = [
        call
        for call in _calls(facts, "numpy.load")
        if len(call.args) == 1
        and not isinstance(call.args[0], ast.Starred)
        and all(keyword.arg not in (None, "allow_pickle", "mmap_mode") for keyword in call.keywords)
        and not any(_is_received(facts.at(source)) for source in facts.origins(call.args[0]))
    ]
    unwrapped = set(_unwrapped(facts)) if calls else set()
    for call in calls:
        has_encoding = any(keyword.arg == "encoding" for keyword in call.keywords)
        yield ArrayLoad(call, has_encoding or call in unwrapped, name_of(facts, call.args[0]))


def saved_objects(facts: ModuleFacts) -> Iterator[Words]:
    """The files that get a dictionary or a ragged list."""
    raggedness = Raggedness(facts)
    for call in _calls(facts, "numpy.save"):
        data = argument_at(call, 1, "arr")
        if data and (Kind.DICT in facts.types_of(data).kinds or raggedness.holds(facts.at(data))):
            yield name_of(facts, argument_at(call, 0, "file"))


def may_be_among(name: Words, saved: Iterable[Words], is_tf1: bool) -> bool:
    """A file without a visible name is taken for one of the tree's own only in a TF1 program."""
    return any(name & other or (is_tf1 and not (name and other)) for other in saved)


def name_of(facts: ModuleFacts, path: ast.AST | None) -> Words:
    pending, seen, words = [facts.at(path)] if path else [], set[Place](), set[str]()
    for value in pending:
        for origin in facts.values.new_origins(value, seen):
            match node := origin.node:
                case ast.Constant(str(text)):
                    words.update(re.findall(r"[^\W\d_]+", _NOT_IN_A_NAME.sub(" ", text)))
                case ast.JoinedStr(parts):
                    pending += map(facts.at, parts)
                case ast.BinOp(left, operator, right):
                    pending.append(facts.at(left if isinstance(operator, ast.Mod) else right))
                case ast.Call(ast.Attribute(template, "format")):
                    pending.append(facts.at(template))
                case ast.Call(args=[first, *_]):
                    is_join = origin.called_api == "os.path.join"
                    pending.append(facts.at(node.args[-1] if is_join else first))
    return frozenset(words)


def _is_received(source: Place) -> bool:
    names = (source.module.resolve(node) or "" for node in ast.walk(source.node))
    return any(name.endswith(_STREAMS) or name.startswith(_WEB) for name in names)


def _calls(facts: ModuleFacts, qualified: str) -> Iterator[ast.Call]:
    for node, name in facts.module.references:
        if name == qualified and (call := facts.module.tree.call_of(node)):
            yield call


def _unwrapped(facts: ModuleFacts) -> Iterator[ast.AST]:
    """The values from which the file takes an object, with `.item()` or `[()]`."""
    tree = facts.module.tree
    takers: dict[ast.AST | None, ast.expr] = {
        tree.call_of(node): node.value for node in tree.nodes(ast.Attribute) if node.attr == "item"
    }
    items = tree.nodes(ast.Subscript)
    takers |= {item: item.value for item in items if getattr(item.slice, "elts", None) == []}
    indexed = [item.value for item in items]
    indexed += [node.value for node in tree.nodes(ast.Attribute) if node.attr in _MAPPING_METHODS]
    indexed += [loop.iter for loop in tree.nodes(ast.For)]
    containers = {origin for value in indexed for origin in facts.origins(value)} if takers else ()
    for taker, array in takers.items():
        for origin in facts.origins(array):
            if not isinstance(origin, ast.Subscript):
                yield origin
            elif taker in containers:  # An archive often holds single numbers too.
                yield from facts.origins(origin.value)
