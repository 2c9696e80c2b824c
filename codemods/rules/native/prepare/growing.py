"""Writes out the fetches and feeds that a program puts together piece by piece."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, elements
from ..study.code import inside, is_mention
from ..write.desk import Desk, block

_MOST_CHOICES = 2  # Each doubles the number of runs.
_FIELDS = {"c": 0, "h": 1}  # Of an LSTM's state.


def branch_runs(desk: Desk, builders: Builders) -> None:
    """Fetches that grow under conditions give one run for each way through those."""
    for run in builders.runs:
        fetches = builders.parts_of(run)[0]
        statements = run.module.tree.block(run.statement)
        if isinstance(fetches.node, ast.Name) and isinstance(run.statement, ast.Assign | ast.Expr):
            growth = _Growth(desk.editor(run), run, fetches.node)
            if growth.read(statements[: statements.index(run.statement)]):
                growth.write()


class _Growth:
    def __init__(self, editor: Editor, run: Place, name: ast.Name) -> None:
        self._editor, self._run, self._name = editor, run, name
        self._steps: list[tuple[ast.expr | None, list[str]]] = []  # A test, and what it adds.
        self._statements: list[ast.stmt] = []
        self._brackets = "[]"

    def read(self, earlier: list[ast.stmt]) -> bool:
        """Goes back from the run, over statements that only add, to the start of the list."""
        for statement in reversed(earlier):
            self._statements.append(statement)
            match statement:
                case ast.Assign([ast.Name(name)], ast.List() | ast.Dict() as value) if (
                    name == self._name.id
                ):
                    self._brackets = "{}" if isinstance(value, ast.Dict) else "[]"
                    return self._add(None, [self._items(value)]) and self._is_whole()
                case ast.If(test, body, []):
                    is_known = self._add(test, list(map(self._added, body)))
                case _:
                    is_known = self._add(None, [self._added(statement)])
            if not is_known:
                break
        return False

    def _add(self, test: ast.expr | None, additions: list[list[str]]) -> bool:
        self._steps.insert(0, (test, [item for items in additions for item in items]))
        return all(additions)

    def _added(self, statement: ast.stmt) -> list[str]:
        match statement:
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant() as key)], value):
                items = self._items(ast.Dict([key], [value]))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [value])):
                items = self._items(ast.List([value]))
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "extend" | "update"), [value])
            ) | ast.AugAssign(ast.Name(name), ast.Add(), value):
                items = self._items(value)
            case _:
                return []
        return items if name == self._name.id else []

    def _items(self, value: ast.expr) -> list[str]:
        code = self._editor.preview().expression
        match value:
            case ast.List(items) if all(map(dotted, items)):
                return list(map(code, items))
            case ast.Dict(keys, items) if all(map(dotted, items)) and all(
                isinstance(k, ast.Constant) for k in keys
            ):
                return [
                    f"{code(key)}: {code(item)}"
                    for key, item in zip(keys, items, strict=True)
                    if key
                ]
        return []

    def _is_whole(self) -> bool:
        """Whether it grows at all, and nothing else reads it."""
        own = {node for statement in self._statements for node in ast.walk(statement)}
        tests = [test for test, _ in self._steps if test]
        own -= {node for test in tests for node in ast.walk(test)}
        mentions = (
            node for node in ast.walk(self._run.body) if getattr(node, "id", "") == self._name.id
        )
        is_private = all(node in own or node is self._name for node in mentions)
        return is_private and len(self._steps) > 1 and len(tests) <= _MOST_CHOICES

    def write(self) -> None:
        lines = self._lines(self._steps, [])
        for statement in self._statements:
            self._editor.statements.remove(statement)
        self._editor.statements.replace(self._run.statement, *lines)

    def _lines(self, steps: list[tuple[ast.expr | None, list[str]]], items: list[str]) -> list[str]:
        if not steps:
            copy = Editor(self._run.module)
            copy.replace(self._name, ", ".join(items).join(self._brackets))
            return [copy.preview().statement(self._run.statement)]
        (test, added), *rest = steps
        lines = self._lines(rest, items + added)
        if test is None:
            return lines
        header = f"if {self._editor.preview().expression(test)}:"
        return block(header, lines, self._run) + block("else:", self._lines(rest, items), self._run)


def feed_nests_whole(desk: Desk, builders: Builders) -> None:
    """A loop that feeds each part of a state its counterpart becomes `feeds[state] = values`."""
    keys = set(builders.keys)
    for place in builders.program.places:
        if isinstance(loop := place.node, ast.For) and not keys.isdisjoint(inside(place)):
            pairs = [_pair(statement, loop) for statement in loop.body]
            wholes = {(feeds, values) for feeds, _, values in pairs}
            nest = place.at([*getattr(loop.iter, "args", []), loop.iter][0])
            expected = list(map(dotted, elements(_part_of(loop))))
            is_covered = [key for _, key, _ in pairs] == expected and all(expected)
            made = (d for d in place.flow.definitions[loop] if d.node)
            is_private = all(
                loop in place.module.tree.ancestors(r.node) for d in made for r in d.reads
            )
            if (
                len(wholes) == 1
                and is_covered
                and is_private
                and is_mention(nest)
                and not loop.orelse
            ):
                feeds, values = wholes.pop()
                line = f"{feeds}[{dotted(nest.node)}] = {values}"
                desk.editor(place).statements.replace(loop, line)


def _part_of(loop: ast.For) -> ast.AST:
    """The target that takes the parts of the nest."""
    is_counted = dotted(getattr(loop.iter, "func", loop.iter)) == "enumerate"
    return elements(loop.target)[-1 if is_counted else 0]


def _pair(statement: ast.stmt, loop: ast.For) -> tuple[str, str, str]:
    """The feeds, the key and all the values, if the value stands where the key does in its nest."""
    match statement, loop.target, loop.iter:
        case (
            ast.Assign([ast.Subscript(ast.Name(feeds), ast.Name(key))], value),
            ast.Tuple([first, second]),
            ast.Call(ast.Name("enumerate" | "zip" as kind), [_, *others], []),
        ) if len(others) == (kind == "zip"):
            part = _part_of(loop)
            if isinstance(part, ast.Tuple):
                index = getattr(
                    getattr(value, "slice", None), "value", _FIELDS.get(getattr(value, "attr", ""))
                )
                if [dotted(name) for name in part.elts[index or 0 :]][:1] != [key] or index is None:
                    return "", "", ""
                value = vars(value)["value"]
            if others and dotted(value) == dotted(second) and (values := dotted(others[0])):
                return feeds, key, values
            if (
                not others
                and isinstance(value, ast.Subscript)
                and dotted(value.slice) == dotted(first)
            ):
                return (feeds, key, values) if (values := dotted(value.value)) else ("", "", "")
    return "", "", ""
