"""Brings what a run fetches into the call itself."""

import ast
from functools import partial
from itertools import takewhile
from typing import cast

from tfmigrate.codemods.analysis.arguments import positional_parameters
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.flow.mutation import is_changed_in_place
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_rebound
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders, body_of, elements
from ..study.code import inside, is_mention
from ..study.runs import is_idle, leaves_of
from ..study.sorts import Sort
from ..write.desk import Desk
from .hoisting import label_of


def inline_fetches(desk: Desk, builders: Builders) -> None:
    """`fetches = [a, b]` would be a statement of the graph, though it may stand in a loop."""
    for run in builders.runs:
        fetches = builders.parts_of(run)[0]
        made = fetches.flow.reaching(fetches.node) if isinstance(fetches.node, ast.Name) else []
        if len(made) != 1 or len(made[0].reads) != 1 or is_changed_in_place(*fetches):
            continue
        match made[0].statement:
            case ast.Assign(
                [ast.Name()], ast.List() | ast.Tuple() | ast.Dict() as value
            ) as statement:
                parts = list(inside(run.at(value)))
                names = (part for part in parts if isinstance(part.node, ast.Name))
                is_plain = all(map(is_mention, leaves_of(run.at(value))))
                if is_plain and not any(is_rebound(name, run) for name in names):
                    editor = desk.editor(run)
                    code = editor.preview().expression(value)
                    is_bare = isinstance(value, ast.Tuple) and not code.startswith("(")
                    editor.replace(fetches.node, f"({code})" if is_bare else code)
                    editor.statements.remove(statement)


def inline_aliases(desk: Desk, builders: Builders) -> None:
    """`loss = model.loss` goes, if only the runs that follow it fetch the short name."""
    leaves = {leaf for run in builders.runs for leaf in leaves_of(builders.parts_of(run)[0])}
    names = (leaf for leaf in leaves if isinstance(leaf.node, ast.Name))
    made = {each: leaf for leaf in names for each in leaf.flow.reaching(leaf.node)}
    for definition, leaf in made.items():
        match definition.statement:
            case ast.Assign([ast.Name()], ast.Attribute() as value) as alias if dotted(value):
                reads = [leaf.at(read.node) for read in definition.reads]
                is_only = all(read.definitions == [definition] for read in definition.reads)
                is_local = isinstance(leaf.body, Function) and builders.sorts.changes(leaf)
                is_next = all(_only_aliases_between(alias, read) for read in reads)
                if is_only and is_local and is_next and leaves.issuperset(reads):
                    for read in reads:
                        desk.editor(leaf).replace(read.node, dotted(value) or "")
                    desk.editor(leaf).statements.remove(alias)


def _only_aliases_between(alias: ast.Assign, read: Place) -> bool:
    block, root = read.module.tree.block(alias), (dotted(alias.value) or "").partition(".")[0]
    if read.statement not in block:
        return False
    return all(
        isinstance(statement, ast.Assign)
        and all(getattr(target, "id", root) != root for target in statement.targets)
        and dotted(statement.value)
        for statement in block[block.index(alias) + 1 : block.index(read.statement)]
    )


def read_variables_apart(desk: Desk, builders: Builders) -> None:
    """Variables that end a list or dict of fetches are read after the run."""
    for run in builders.runs:
        fetches = builders.parts_of(run)[0]
        items = list(leaves_of(fetches))
        held = list(takewhile(lambda item: _is_held_variable(builders, item), reversed(items)))
        is_flat = all(item.parent is fetches.node for item in items)
        if not (0 < len(held) < len(items) and is_flat and _is_kept_whole(run)):
            continue
        editor, count = desk.editor(run), len(items) - len(held)
        code = editor.preview().expression
        texts = [code(item.node) for item in items]
        texts[count:] = [f"{code(run.receiver.node)}.run({text})" for text in texts[count:]]
        if isinstance(fetches.node, ast.Dict) and all(fetches.node.keys):
            texts = [
                f"{code(key)}: {text}"
                for key, text in zip(fetches.node.keys, texts, strict=True)
                if key
            ]
            star, brackets = "**", "{}"
        elif isinstance(fetches.node, ast.List):
            star, brackets = "*", "[]"
        else:
            continue
        editor.replace(fetches.node, ", ".join(texts[:count]).join(brackets))
        editor.transform(run.node, partial(_spread, star, brackets, texts[count:]))


def _is_kept_whole(run: Place) -> bool:
    is_unpacked = isinstance(run.parent, ast.Assign) and len(elements(run.parent.targets[0])) > 1
    return not is_unpacked and run.parent is not run.statement


def _spread(star: str, brackets: str, rest: list[str], call: str) -> str:
    return ", ".join([star + call, *rest]).join(brackets)


def _is_held_variable(builders: Builders, item: Place) -> bool:
    """A step is written elsewhere, and cannot see an attribute or a parameter."""
    bindings = item.module.scopes.bindings(getattr(item.node, "id", ""), item.node)
    is_held = isinstance(item.node, ast.Attribute) or any(type(b) is ast.arg for b in bindings)
    return is_held and builders.sorts.of(item) == {Sort.VARIABLE}


def pass_runs(desk: Desk, builders: Builders) -> None:
    """A function that runs whatever it is given is given the run instead, as a lambda."""
    for run in builders.runs:
        function, (fetches, feeds) = body_of(run), builders.parts_of(run)
        calls = builders.calls_to(function)
        if not isinstance(function.node, Function) or len(calls) < 2:
            continue
        if builders.program.values.callers(function).others or not builders.is_session(
            run.receiver
        ):
            continue
        bound = [_given(builders, call, function) for call in calls]
        passed = _Passed(desk, builders, run, fetches, feeds)
        if passed.is_possible(calls, bound):
            passed.write(calls, bound)


def _given(builders: Builders, call: Place, function: Place) -> dict[str, ast.expr]:
    """The arguments, with the object that a method is called on."""
    own, bound = self_name(*function), builders.program.values.bound(call, function) or {}
    is_plain = own and call.called_method and dotted(call.receiver.node)
    return {own: cast(ast.expr, call.receiver.node), **bound} if own and is_plain else bound


class _Passed:
    def __init__(
        self, desk: Desk, builders: Builders, run: Place, fetches: Place, feeds: Place | None
    ) -> None:
        self._desk, self._builders, self._run, self._fetches = desk, builders, run, fetches
        self._function, self._feeds = body_of(run), feeds
        self._keys = [run.at(key) for key in getattr(feeds and feeds.node, "keys", ()) if key]
        self._values = [run.at(node) for node in getattr(feeds and feeds.node, "values", ())]
        parts = (part for root in (run.receiver, fetches, *self._keys) for part in inside(root))
        self._names = {part: part.node.id for part in parts if isinstance(part.node, ast.Name)}
        assert isinstance(self._function.node, Function)
        self._parameters = {arg.arg: arg for arg in positional_parameters(self._function.node)}

    def _varying(self, bound: list[dict[str, ast.expr]]) -> list[str]:
        """The parameters that only the run reads, and for which the calls give other things."""
        names = (self._names[part] for part in inside(self._fetches) if part in self._names)
        return [
            name
            for name in dict.fromkeys(names)
            if name != self_name(*self._function)
            and all(name in given for given in bound)
            and all(use in self._names for use in self._uses(name))
            and len({ast.dump(given[name]) for given in bound}) > 1
        ]

    def _uses(self, name: str) -> list[Place]:
        return [place for place in inside(self._function) if getattr(place.node, "id", "") == name]

    def is_possible(self, calls: list[Place], bound: list[dict[str, ast.expr]]) -> bool:
        """Each name in the run must mean the same at the calls, or be given there."""
        varying, scopes = self._varying(bound), self._run.module.scopes
        is_written_out = not self._feeds or len(self._keys) == len(self._values) > 0
        if not (varying and is_written_out):
            return False
        for part, name in self._names.items():
            if name in self._parameters:
                is_given = all(name in given for given in bound)
                if not is_given or len(scopes.bindings(name, part.node)) > 1:
                    return False
            elif any(
                call.module is not part.module
                or scopes.owner(name, call.node) is not scopes.owner(name, part.node)
                for call in calls
            ):
                return False
        # The lambda evaluates each argument again.
        given = (
            call.at(each[name])
            for call, each in zip(calls, bound, strict=True)
            for name in self._parameters.keys() & self._names.values()
        )
        return all(
            is_mention(leaf) or is_idle(leaf) for value in given for leaf in leaves_of(value)
        )

    def write(self, calls: list[Place], bound: list[dict[str, ast.expr]]) -> None:
        run, (first, *others) = self._run, self._varying(bound)
        editor = self._desk.editor(run)
        spelled = (node for given in bound for value in given.values() for node in ast.walk(value))
        taken = {*self._names.values(), *(getattr(node, "id", "") for node in spelled)}
        inputs: list[str] = []
        for label in (label_of(key, "value") for key in self._keys):
            is_free = label not in {*taken, *inputs}
            inputs.append(label if is_free else self._desk.unique_name(f"{label}_value"))
        for call, given in zip(calls, bound, strict=True):
            copy, caller = Editor(run.module), self._desk.editor(call)
            for part, name in self._names.items():
                if name in self._parameters:
                    copy.replace(part.node, Editor(call.module).preview().expression(given[name]))
            for value, name in zip(self._values, inputs, strict=True):
                copy.replace(value.node, name)
            header = f"lambda {', '.join(inputs)}".rstrip()
            caller.replace(given[first], f"{header}: {copy.preview().expression(run.node)}")
            for name in others:
                caller.replace(given[name], "None")
        template = f"{first}({', '.join(['{}'] * len(inputs))})"
        editor.rewrite(run.node, template, *(value.node for value in self._values))
