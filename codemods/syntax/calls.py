"""Collects the changes to one call's arguments, or one function's parameters.

They are made together, on the code with every inner edit already made.
"""

import ast
from collections.abc import Iterable, Iterator

from tfmigrate.codemods.syntax.plain_calls import edit_plain_call, written_arguments

Argument = ast.expr | ast.keyword


class Arguments:
    """An argument is named by its node in the old call: its `keyword`, or its value."""

    def __init__(self, call: ast.Call) -> None:
        written = written_arguments(call)
        self._is_positional = [not isinstance(node, ast.keyword) for node in written]
        self._index: dict[ast.AST, int] = {node: index for index, node in enumerate(written)}
        self._index |= {keyword.value: self._index[keyword] for keyword in call.keywords}
        self._order = list(range(len(written)))
        self._labels: dict[int, str | None] = {}
        self._added: list[tuple[str, str | None, bool]] = []
        self._function: str | None = None
        self._pairs: list[int] = []

    def label(self, argument: Argument, keyword: str | None) -> None:
        """Passes the argument by this keyword, or with None by position."""
        self._labels[self._index[argument]] = keyword

    def remove(self, argument: Argument) -> None:
        self._order.remove(self._index[argument])

    def reorder(self, arguments: Iterable[Argument]) -> None:
        """Keeps only these of the old arguments, in this order."""
        self._order = [self._index[argument] for argument in arguments]

    def pair_with_next(self, argument: ast.expr) -> None:
        """Turns two positional arguments into one list."""
        self._pairs.append(self._index[argument])
        self.remove(argument)

    def add(self, code: str, keyword: str | None = None, *, first: bool = False) -> None:
        """Adds a keyword at the end, or a positional argument after or before the others."""
        self._added.append((code, keyword, first))

    def pass_receiver_to(self, function: str) -> None:
        """Turns `receiver.method(...)` into `function(receiver, ...)`."""
        self._function = function

    def edited(self, code: str) -> str:
        added = list(self._insertions())
        changes = self._order, self._labels, added, self._function
        if not self._pairs and (plain := edit_plain_call(code, *changes)):
            return plain
        from tfmigrate.codemods.syntax.commas import edit_call

        return edit_call(code, *changes, self._pairs)

    def _insertions(self) -> Iterator[tuple[int, str | None, str]]:
        """Each added argument with its index, among the kept ones and those added before it."""
        is_positional = [
            not self._labels[index] if index in self._labels else self._is_positional[index]
            for index in self._order
        ]
        for value, keyword, is_first in self._added:
            ends = (index for index, holds in enumerate(is_positional, 1) if holds)
            index = len(is_positional) if keyword else 0 if is_first else max(ends, default=0)
            is_positional.insert(index, not keyword)
            yield index, keyword, value


class Parameters:
    def __init__(self) -> None:
        self._removed: set[str] = set()
        self._added: list[tuple[str, bool]] = []

    def remove(self, parameter: ast.arg) -> None:
        self._removed.add(parameter.arg)

    def add(self, code: str, *, first: bool = False) -> None:
        """Adds `name` or `name=default`, after or before the ordinary parameters."""
        self._added.append((code, first))

    def edited(self, header: str) -> str:
        from tfmigrate.codemods.syntax.commas import edit_signature

        return edit_signature(header, self._removed, self._added)
