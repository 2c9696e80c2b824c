"""Edits lists of items between commas, on libcst. Importing this module is slow.

Line breaks and comments stay where the owner put them, as far as their items do.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import libcst as cst

_Space = cst.BaseParenthesizableWhitespace
_Break = cst.ParenthesizedWhitespace
_NOTHING, _ONE_SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
# Where an item keeps the space after it, if no comma follows.
_TRAILING: dict[type, str] = {cst.Arg: "whitespace_after_arg", cst.Param: "whitespace_after_param"}
_KEEP_PARENTHESES = cst.Tuple | cst.GeneratorExp | cst.NamedExpr | cst.Yield


@dataclass(frozen=True)
class _Slot:
    item: Any
    has_comma: bool = False
    space: _Space = _NOTHING


class _Items:
    def __init__(self, items: Sequence[Any], opening: _Space) -> None:
        """`opening` is the space between the bracket and the first item."""
        self._opening = opening
        self._slots = [
            _Slot(item, True, item.comma.whitespace_after)
            if isinstance(item.comma, cst.Comma)
            else _Slot(item, False, getattr(item, _TRAILING.get(type(item), ""), _NOTHING))
            for item in items
        ]

    def keep(self, order: Sequence[int]) -> None:
        """Keeps the items of these indexes, in this order."""
        items, kept = [slot.item for slot in self._slots], set(order)
        for index in reversed(range(len(items))):
            if index not in kept:
                self._remove(index)
        # A comment would now stand beside another item. The editor puts it above the statement.
        self._slots = [
            slot if slot.item is items[index] else _Slot(items[index], slot.has_comma, _bare(slot))
            for slot, index in zip(self._slots, order, strict=True)
        ]

    def _remove(self, index: int) -> None:
        gone = self._slots.pop(index)
        if not index:
            return
        previous = self._slots[index - 1]
        if index < len(self._slots):
            if not isinstance(previous.space, _Break) and isinstance(gone.space, _Break):
                self._slots[index - 1] = replace(previous, space=gone.space)
        elif _bare(previous).deep_equals(previous.space):  # No comment is in the way.
            self._slots[index - 1] = replace(gone, item=previous.item)
        else:
            self._slots[index - 1] = replace(previous, space=_ending_like(previous.space, gone))

    def insert(self, index: int, item: Any) -> None:
        slots, separator = self._slots, self._separator()
        if index < len(slots):
            slots.insert(index, _Slot(item, True, separator.space))
        elif not slots:
            slots.append(_Slot(item))
        elif isinstance(separator.space, _Break) and isinstance(slots[-1].space, _Break):
            last = slots.pop()
            slots.append(_Slot(last.item, True, _ending_like(last.space, separator)))
            slots.append(_Slot(item, last.has_comma, _bare(last)))
        else:
            last = slots.pop()
            slots += [_Slot(last.item, True, separator.space), replace(last, item=item)]

    def _separator(self) -> _Slot:
        """A line break if each item has a line of its own, else a space."""
        between = self._slots[:-1]
        if not between and self._slots and self._slots[0].has_comma:
            between = [_Slot(None, True, self._opening)]
        is_tall = between and all(isinstance(slot.space, _Break) for slot in between)
        return _Slot(None, True, _bare(between[0]) if is_tall else _ONE_SPACE)

    def nodes(self) -> list[Any]:
        nodes = []
        for slot in self._slots:
            changes: dict[str, Any] = {"comma": cst.MaybeSentinel.DEFAULT}
            if field := _TRAILING.get(type(slot.item)):
                changes[field] = _NOTHING if slot.has_comma else slot.space
            if slot.has_comma:
                changes["comma"] = cst.Comma(whitespace_after=slot.space)
            nodes.append(slot.item.with_changes(**changes))
        return nodes


def _bare(slot: _Slot) -> _Space:
    """The space after an item, without its comments."""
    if not isinstance(slot.space, _Break):
        return slot.space
    return slot.space.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())


def _ending_like(space: _Space, other: _Slot) -> _Space:
    """The same comments, up to the indentation that follows another item."""
    if isinstance(space, _Break) and isinstance(other.space, _Break):
        return space.with_changes(last_line=other.space.last_line)
    return space


def _printed(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _labelled(argument: cst.Arg, keyword: str | None) -> cst.Arg:
    if keyword is None:
        return argument.with_changes(keyword=None, equal=cst.MaybeSentinel.DEFAULT)
    equal = argument.equal if argument.keyword else cst.AssignEqual(_NOTHING, _NOTHING)
    return argument.with_changes(keyword=cst.Name(keyword), equal=equal)


def edit_call(
    code: str,
    order: Sequence[int],
    labels: Mapping[int, str | None],
    added: Sequence[tuple[int, str | None, str]],
    function: str | None,
    pairs: Sequence[int],
) -> str:
    """Makes the changes that `calls.Arguments` has collected."""
    call = cst.ensure_type(cst.parse_expression(f"({code})"), cst.Call)
    arguments = [_labelled(a, labels[i]) if i in labels else a for i, a in enumerate(call.args)]
    if added or function or labels:
        arguments = [a.with_changes(value=_with_own_parentheses(a.value)) for a in arguments]
    for index in pairs:
        first, second = arguments[index : index + 2]
        pair = cst.List([cst.Element(first.value, first.comma), cst.Element(second.value)])
        arguments[index : index + 2] = cst.Arg(first.value), second.with_changes(value=pair)
    items = _Items(arguments, call.whitespace_before_args)
    items.keep(order)
    for index, keyword, value in added:
        items.insert(index, _labelled(cst.Arg(cst.parse_expression(value)), keyword))
    if function:
        receiver = cst.ensure_type(call.func, cst.Attribute).value
        if not isinstance(receiver, _KEEP_PARENTHESES):
            receiver = receiver.with_changes(lpar=(), rpar=())
        items.insert(0, cst.Arg(receiver))
        call = call.with_changes(func=cst.parse_expression(function))
    if not order:
        call = call.with_changes(whitespace_before_args=_NOTHING)
    return _printed(call.with_changes(args=items.nodes(), lpar=(), rpar=()))


def _with_own_parentheses(value: cst.BaseExpression) -> cst.BaseExpression:
    """A call's only argument can be a bare generator, and only a positional one a bare `:=`."""
    if isinstance(value, cst.GeneratorExp | cst.NamedExpr) and not value.lpar:
        return value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    return value


def edit_signature(header: str, removed: Collection[str], added: Sequence[tuple[str, bool]]) -> str:
    """Makes the changes that `calls.Parameters` has collected, in `def name(...):`."""
    function = cst.ensure_type(cst.parse_statement(f"{header} pass"), cst.FunctionDef)
    signature = function.params
    for field in ("posonly_params", "params", "kwonly_params"):
        parameters = getattr(signature, field)
        items = _Items(parameters, function.whitespace_before_params)
        items.keep([i for i, p in enumerate(parameters) if p.name.value not in removed])
        for code, is_first in added if field == "params" else ():
            new = cst.ensure_type(cst.parse_statement(f"def _({code}): pass"), cst.FunctionDef)
            items.insert(0 if is_first else len(items.nodes()), new.params.params[0])
        signature = signature.with_changes(**{field: items.nodes()})
    return _printed(function.with_changes(params=signature)).removesuffix(" pass\n")


def edit_import(code: str, kept: Sequence[int], package: str | None) -> str:
    """Keeps some items of an import statement, and perhaps takes them from another package."""
    (statement,) = cst.ensure_type(cst.parse_statement(code), cst.SimpleStatementLine).body
    assert isinstance(statement, cst.Import | cst.ImportFrom)
    if not isinstance(statement.names, cst.ImportStar):
        items = _Items(statement.names, _NOTHING)
        items.keep(kept)
        statement = statement.with_changes(names=items.nodes())
    if package:
        name = package.lstrip(".")
        statement = statement.with_changes(
            module=cst.parse_expression(name) if name else None,
            relative=[cst.Dot()] * (len(package) - len(name)),
        )
    return _printed(statement)


def split_line(code: str) -> tuple[list[str], str]:
    """The statements between the semicolons of a line, and the comment that ends it."""
    line = cst.ensure_type(cst.parse_statement(code), cst.SimpleStatementLine)
    alone = (s.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for s in line.body)
    return list(map(_printed, alone)), _printed(line.trailing_whitespace)
