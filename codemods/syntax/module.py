"""A parsed file: its tree, its text by node, and what its names resolve to."""

import ast
import gc
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import accumulate, takewhile
from operator import attrgetter
from typing import Any, NamedTuple

from tfmigrate.codemods.syntax.parsing import parse
from tfmigrate.codemods.syntax.scopes import Scopes, bound_name
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tree import Tree, dotted, position

Span = tuple[int, int]

_SLIM = re.compile(
    r"(?:tensorflow(?:_core)?\.contrib\.slim|tf_slim)(?:\.python\.slim)?(?:\.data)?(?=\.|$)"
)
# The inner modules that pipelines are written with, each with the public module that offers it.
_INNER = {
    r"tf\.python\.(?:train|training\.\w+)(?=\.(?:\w*input_producer|[a-z_]*batch(?:_join)?"
    r"|limit_epochs|match_filenames_once|Coordinator|QueueRunner|\w+_queue_runners?)$)"
    r"(?!\._)": "tf.train",
    r"tf\.python(?:\.ops\.(?:io|data_flow|standard)_ops)?(?=\.\w+(?:Reader|Queue)$)(?!\.GPU)": "tf",
    r"tf\.python\.ops\.parsing_ops(?=\.(?:parse_\w+|decode_(?:csv|raw)|\w+Feature)$)": "tf",
    r"tf\.python\.framework\.(?:ops|random_seed)(?=\.(?:convert_to_tensor|set_random_seed)$)": "tf",
    r"tf\.contrib\.training\.python\.training\.bucket_ops(?=\.bucket)": "tf.contrib.training",
}
_TF = re.compile(r"tensorflow(?:_core)?(?:\.compat\.v1)*(?=\.|$)")


@lru_cache(maxsize=1 << 16)
def api_name(qualified: str) -> str:
    """One spelling per TF1 name: `tf.train.batch` or `slim.dataset.Dataset`."""
    for pattern, root in ((_SLIM, "slim"), (_TF, "tf")):
        if match := pattern.match(qualified):
            name = root + qualified[match.end() :]
            for inner, public in _INNER.items() if ".python" in name else ():
                name = re.sub(f"^{inner}", public, name)
            return name
    return qualified


def _root_name(node: ast.AST | None) -> ast.Name | None:
    """`a` for `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node if isinstance(node, ast.Name) else None


class Reference(NamedTuple):
    """A whole dotted expression whose first name comes from an import."""

    node: ast.Name | ast.Attribute
    qualified: str


_REFERENCE_POSITION = attrgetter("node.lineno", "node.col_offset")


class Module:
    def __init__(self, source: Source, borrowed: Mapping[str, str] | None = None) -> None:
        """`borrowed` maps names that come through the tree's other files to what they mean.

        A key is a bare name from a star import (`tf`) or a qualified name (`ops.slim`).
        """
        self.source = source
        self.path = source.path
        self.text = source.text
        self.borrowed = borrowed or {}
        self.tree = Tree(parse(source.text))
        self.scopes = Scopes(self.tree)
        self.analyses: dict[object, Any] = {}  # Results that last as long as this text does.
        self._meanings: dict[ast.AST, str | None] = {}
        self._apis: dict[ast.AST, str] = {}

    def forget_analyses(self) -> None:
        """They point back here, so the syntax tree would wait for the slow collector of cycles."""
        self.analyses.clear()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def _offset(self, line: int, byte_column: int) -> int:
        text = self.lines[line - 1]
        column = byte_column if text.isascii() else len(text.encode()[:byte_column].decode())
        return self.line_starts[line - 1] + column

    def span(self, node: Any) -> Span:
        """Character offsets of the node, without parentheses around it."""
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(node.end_lineno, node.end_col_offset),
        )

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def line(self, node: ast.AST) -> int:
        """The node's line in the file as it was before the run."""
        return self.source.original_line(position(node)[0] or 1)

    def resolve(self, node: ast.AST) -> str | None:
        """The imported name that a dotted expression means: `tensorflow.compat.v1.Session`.

        Relative imports keep their dots. None for locals, shadowed names and other expressions.
        """
        root = node
        while type(root) is ast.Attribute:
            root = root.value
        if type(root) is not ast.Name or root.id not in self.import_names:
            return None
        attributes = []
        while type(node) is ast.Attribute:
            attributes.append(node.attr)
            node = node.value
        if (name := self.meaning(root.id, root)) is None:
            return None
        for attribute in reversed(attributes):
            name = f"{name}.{attribute}"
            name = self.borrowed.get(name, name)
        return name

    def api(self, node: ast.AST) -> str:
        """`resolve` in the spelling of `api_name`; empty if the node is no imported name."""
        if (name := self._apis.get(node)) is None:
            name = self._apis[node] = api_name(self.resolve(node) or "")
        return name

    def library_name(self, node: ast.AST) -> str:
        """Like `api`; an `np` that the file does not bind is NumPy, by way of a star import."""
        if (name := self.api(node)) or self.scopes.is_bound("np"):
            return name
        root, dot, rest = (dotted(node) or "").partition(".")
        return f"numpy{dot}{rest}" if root == "np" else ""

    def meaning(self, name: str, at: ast.AST) -> str | None:
        """The imported name that the variable holds at this node; None if paths disagree.

        Every file asks this of most names, so it goes by position, and builds no flow.
        """
        if name not in self.import_names:
            return None
        if name in self._fixed_meanings:
            return self._fixed_meanings[name]
        bindings = self.scopes.bindings(name, at)
        if len(bindings) < 2:
            return self.imported_by(bindings[0]) if bindings else self.borrowed.get(name)
        latest = self._latest(bindings, at)
        meaning = self.imported_by(bindings[latest])
        if meaning and not all(type(binding) is ast.alias for binding in bindings):
            for rival in self._rivals(bindings, latest, at):
                # An import stands in for another, or for a module that was not passed in.
                is_stand_in = type(bindings[latest]) is ast.alias and type(rival) in (
                    ast.alias,
                    ast.arg,
                )
                other = api_name(self.imported_by(rival) or "")
                if not (is_stand_in or self._is_none(rival) or other == api_name(meaning)):
                    return None
        return meaning

    @cached_property
    def _fixed_meanings(self) -> dict[str, str | None]:
        """Of most imported names: the top level imports them, and nothing else binds them."""
        aliases, root = self.tree.nodes(ast.alias), self.tree.root
        return {
            name: self.imported_by(alias)
            for alias in aliases
            if self.scopes.is_bound_once(name := bound_name(alias))
            and self.scopes.of(alias) is root
        }

    def _latest(self, bindings: list[ast.AST], at: ast.AST) -> int:
        """The index of the last binding above the node, or of the last of all."""
        count = len(bindings)
        if count > 1 and self.scopes.of(bindings[0]) is self.scopes.of(at):
            count = bisect_right(bindings, position(at), key=self._takes_effect) or count
        # `except ImportError: tf = None` does not hide the import.
        while count > 1 and self._is_none(bindings[count - 1]):
            count -= 1
        return count - 1

    def _rivals(self, bindings: list[ast.AST], latest: int, at: ast.AST) -> Iterator[ast.AST]:
        """The other bindings that a branch or a loop can bring to the node."""
        tree = self.tree
        around = [node for node in (at, *tree.ancestors(at)) if isinstance(node, ast.stmt)]
        blocks = {id(tree.root.body), *(id(tree.block(statement)) for statement in around)}
        for index in range(latest, -1, -1):
            first = bindings[index]
            if index < latest:
                yield first
            statement = tree.statement(first)
            while isinstance(outer := tree.parents[statement], ast.With):
                statement = outer
            if id(tree.block(statement)) in blocks:
                break
        loops = [loop for loop in around if isinstance(loop, ast.For | ast.While)]
        if loops := [loop for loop in loops if position(loop) > position(first)]:
            end = loops[-1].end_lineno or 0
            yield from takewhile(lambda later: position(later)[0] <= end, bindings[latest + 1 :])

    def _takes_effect(self, binder: ast.AST) -> tuple[int, int]:
        parent = self.tree.parents[binder]
        if isinstance(parent, ast.Assign):
            return parent.end_lineno or 0, parent.end_col_offset or 0
        return position(binder)

    def _is_none(self, binder: ast.AST) -> bool:
        value = self.assigned_value(binder)
        return isinstance(value, ast.Constant) and value.value is None

    def assigned_value(self, binder: ast.AST) -> ast.expr | None:
        """The right-hand side, if the binding is a whole target of an assignment."""
        parent = self.tree.parents.get(binder)
        return (
            parent.value if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None
        )

    def imported_by(self, binder: ast.AST) -> str | None:
        """The name that an import, or an alias such as `slim = tf.contrib.slim`, binds."""
        chain, link = [], binder
        while link not in self._meanings:  # The far end comes first, so that nothing recurses.
            self._meanings[link] = None
            chain.append(link)
            root = _root_name(self.assigned_value(link))
            if root and (bindings := self.scopes.bindings(root.id, root)):
                link = bindings[self._latest(bindings, root)]
        for link in reversed(chain):
            if isinstance(link, ast.alias):
                name = self.import_target(link)
                if not link.asname and isinstance(self.tree.parents[link], ast.Import):
                    name = bound_name(link)
                self._meanings[link] = self.borrowed.get(name, name) if "." in name else name
            elif value := self.assigned_value(link):
                self._meanings[link] = self.resolve(value)
        return self._meanings[binder]

    def import_target(self, alias: ast.alias) -> str:
        """The whole dotted name that one item of an import statement loads."""
        statement = self.tree.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            return alias.name
        package = f"{statement.module}." if statement.module else ""
        return "." * statement.level + package + alias.name

    @cached_property
    def import_names(self) -> set[str]:
        """Variables that hold an imported name somewhere in the module."""
        names = {bound_name(alias) for alias in self.tree.nodes(ast.alias)}
        names.update(name for name in self.borrowed if "." not in name)
        copies: dict[str, list[ast.expr]] = defaultdict(list)
        kinds: tuple[type[Any], ...] = (ast.Assign, ast.AnnAssign, ast.NamedExpr)
        for assignment in (node for kind in kinds for node in self.tree.nodes(kind)):
            if root := _root_name(assignment.value):
                copies[root.id] += getattr(assignment, "targets", None) or [assignment.target]
        pending = list(names)
        for name in pending:
            pending += [target.id for target in copies.pop(name, ()) if type(target) is ast.Name]
        return set(pending)

    @cached_property
    def variables(self) -> frozenset[str]:
        """Every variable that the code mentions."""
        return frozenset({name.id for name in self.tree.nodes(ast.Name)})

    @cached_property
    def attributes(self) -> frozenset[str]:
        """Every attribute's name, whatever its object."""
        return frozenset({node.attr for node in self.tree.nodes(ast.Attribute)})

    @cached_property
    def references(self) -> list[Reference]:
        """Every use of an imported name, in source order."""
        found = []
        parents, candidates = self.tree.parents, self.import_names
        for name in self.tree.nodes(ast.Name):
            if name.id in candidates and type(name.ctx) is ast.Load:
                node: ast.Name | ast.Attribute = name
                while isinstance(parent := parents[node], ast.Attribute):
                    node = parent
                if qualified := self.resolve(node):
                    found.append(Reference(node, qualified))
        return sorted(found, key=_REFERENCE_POSITION)


class _Parsed:
    """Keeps each file's latest module, which spares the next step a parse."""

    _MOST_CHARACTERS = 5_000_000  # About 200 MB of syntax trees.
    _HUGE_FILE = 1_000_000

    def __init__(self) -> None:
        self._by_path: dict[str, Module] = {}
        self._characters = 0

    def __call__(self, source: Source, *borrowed: tuple[str, str]) -> Module:
        known = self._by_path.get(source.path)
        if known and known.source == source and known.borrowed == dict(borrowed):
            return known
        self.forget(source.path)
        if known and len(known.text) > self._HUGE_FILE:
            del known
            gc.collect()  # Its editor refers to itself, and two such trees would not fit.
        # Each step goes through the files in the same order, so it is the oldest that must stay.
        while self._by_path and self._characters > self._MOST_CHARACTERS:
            self.forget(next(reversed(self._by_path)))
        module = self._by_path[source.path] = Module(source, dict(borrowed))
        self._characters += len(source.text)
        return module

    def for_layout(self, source: Source) -> Module:
        """Its module under any borrowed names, for questions that do not resolve a name."""
        known = self._by_path.get(source.path)
        return known if known and known.source == source else self(source)

    def forget(self, path: str) -> None:
        if module := self._by_path.pop(path, None):
            self._characters -= len(module.text)

    def forget_all(self) -> None:
        self._by_path.clear()
        self._characters = 0


parsed = _Parsed()
