"""Inserts, replaces and removes whole statements.

Rules need not care how these are laid out: a line that several statements share is split when one
of them changes. New code is given without indentation.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest

from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.module import Module, Span
from tfmigrate.codemods.syntax.splicing import Edit
from tfmigrate.codemods.syntax.tokens import comments_in, reindent

_CODE = r"=|\w\(|\w\w\.\w"
_FULL_LINE = 55  # Characters of a comment whose author may have run out of room.


@dataclass
class _Change:
    """What happens to one statement and to the lines around it."""

    rule: str
    above: list[str] = field(default_factory=list)
    gap: int = 0  # Blank lines on both sides of `above`.
    leading: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    replacement: str | None = None
    is_removed: bool = False
    is_moved: bool = False  # All comments above it go along, also those beyond a blank line.
    is_unwrapped: bool = False
    is_emptied: bool = False  # Unwrapped, and no code is left of its block.
    loses_comments: bool = False  # Those that touch it from above.
    loses_gap: bool = False  # The blank lines above those.
    ends_paragraph: bool = False
    stale_comments: list[str] = field(default_factory=list)

    @property
    def adds_code(self) -> bool:
        rows = "\n".join([*self.above, *self.leading, *self.before, *self.after]).split("\n")
        return any(row.lstrip()[:1] not in ("", "#") for row in rows)


class Statements:
    def __init__(self, module: Module, rule: Callable[[], str]) -> None:
        self._module, self._rule = module, rule
        self._changes: dict[ast.stmt, _Change] = {}
        self._removed_handlers: set[ast.ExceptHandler] = set()
        self.stale_comments: list[str] = []  # Dropped on purpose.

    def _of(self, statement: ast.stmt) -> _Change:
        return self._changes.setdefault(statement, _Change(self._rule()))

    def before(self, statement: ast.stmt, *lines: str, first: bool = False) -> None:
        """Adds code directly above the statement, below its comments; `first` as for `after`."""
        before = self._of(statement).before
        before[:] = [*lines, *before] if first else [*before, *lines]

    def above(self, statement: ast.stmt, *lines: str, gap: int = 0) -> None:
        """Adds code above the statement's comments: to the paragraph before, or with a `gap`."""
        change = self._of(statement)
        change.above += [*([""] * gap if change.above else ()), *lines]
        change.gap = max(change.gap, gap)

    def leading(self, statement: ast.stmt, *lines: str) -> None:
        """Adds code above the statement's comments, in the statement's own paragraph."""
        self._of(statement).leading += lines

    def after(self, statement: ast.stmt, *lines: str, first: bool = False) -> None:
        """Adds code below the statement; with `first`, ahead of what was added there earlier."""
        after = self._of(statement).after
        after[:] = [*lines, *after] if first else [*after, *lines]

    def end_paragraph(self, statement: ast.stmt) -> None:
        """Sees to a blank line below the statement and what is added after it."""
        self._of(statement).ends_paragraph = True

    def close_gap(self, statement: ast.stmt) -> None:
        """Drops the blank lines above the statement."""
        lead = (
            layout.lead_start(self._module, statement),
            layout.comment_start(self._module, statement),
        )
        self._of(statement).loses_gap = not self._module.text[slice(*lead)].strip()

    def replace(self, statement: ast.stmt, *lines: str) -> None:
        self._of(statement).replacement = "\n".join(lines)

    def remove(self, statement: ast.stmt, stale: re.Pattern[str] | None = None) -> None:
        """Removes the statement. Its comments stay, but for those that match `stale`.

        A block that would be empty gets `pass`, and an empty `finally` goes.
        """
        self._of(statement).is_removed = True
        if stale:
            self._drop_comments(statement, layout.line_span(self._module, statement), stale.search)

    def drop_comments(self, statement: ast.stmt, stale: Callable[[str], object]) -> None:
        """Drops the stale sentences above a statement that stays."""
        self._drop_comments(statement, (0, 0), stale)

    def drop_markers(self, marker: re.Pattern[str]) -> None:
        """Lets these comments of a code generator go with the code around them."""
        self.stale_comments += filter(marker.search, comments_in(self._module.text))

    def _drop_comments(
        self, statement: ast.stmt, own: Span, stale: Callable[[str], object]
    ) -> None:
        """Drops the sentences above the statement, and the comments on its lines, that match.

        A comment that holds code is never plainly about one thing, and stays.
        """

        def is_stale(*lines: str) -> bool:
            return any(map(stale, lines)) and not re.search(_CODE, " ".join(lines))

        module, change = self._module, self._of(statement)
        above = layout.comments_above(module, statement)
        change.stale_comments = [
            c for lines in _sentences(above) if is_stale(*lines) for c in lines
        ]
        change.loses_comments |= bool(above) and change.stale_comments == above
        self.stale_comments += change.stale_comments
        self.stale_comments += filter(is_stale, comments_in(module.text[slice(*own)]))

    def take_away(self, statement: ast.stmt) -> None:
        """Removes a statement with the comments above it, since it goes somewhere else."""
        change = self._of(statement)
        change.is_removed = change.is_moved = change.loses_comments = True

    def unwrap(
        self,
        statement: ast.With | ast.For | ast.While | ast.If,
        stale: re.Pattern[str] | None = None,
    ) -> None:
        """Puts its block, moved out one level, in place of a statement that has no `else`."""
        self._of(statement).is_unwrapped = True
        if stale:
            module = self._module
            header = layout.line_span(module, statement)[0], _line_start(module, statement.body[0])
            self._drop_comments(statement, header, stale.search)

    def remove_handler(self, handler: ast.ExceptHandler) -> None:
        """Removes an `except` clause, and the `try` if that was its only purpose."""
        self._of(self._module.tree.statement(handler))
        self._removed_handlers.add(handler)

    @property
    def are_edited(self) -> bool:
        return bool(self._changes)

    def is_rewritten(self, statement: ast.stmt) -> bool:
        """Whether the statement's old lines all go."""
        change = self._changes.get(statement)
        return change is not None and (change.is_removed or change.replacement is not None)

    def edits(self) -> list[Edit]:
        """All that was asked for, outer statements last."""
        return list(_Planner(self._module, self._changes, self._removed_handlers).edits())


class _Planner:
    """Works out what the changes mean for their blocks, and turns them into edits."""

    def __init__(
        self, module: Module, changes: dict[ast.stmt, _Change], handlers: set[ast.ExceptHandler]
    ) -> None:
        self._module, self._removed_handlers = module, handlers
        self._changes = {node: replace(change) for node, change in changes.items()}
        self._dropped_clauses: list[Edit] = []
        self._opens_block: set[ast.stmt] = set()  # Nothing is left above it.

    def edits(self) -> Iterator[Edit]:
        module, changes = self._module, self._changes
        self._settle_blocks()
        for statement, change in changes.items():
            if change.ends_paragraph:
                change.after = [*change.after, *[""] * self._missing_gap(statement)]
        yield from self._dropped_clauses
        seen: set[ast.stmt] = set()
        for statement in sorted(changes, key=self._depth, reverse=True):
            if changes[statement].replacement is not None:
                # This makes it an error to edit inside the statement as well.
                yield Edit(*module.span(statement), "pass", changes[statement].rule)
            if layout.owns_its_lines(module, statement):
                yield self._own_lines(statement)
            elif statement not in seen:
                seen.update(mates := layout.line_mates(module, statement))
                yield self._shared_line(mates, changes[statement].rule)

    def _missing_gap(self, statement: ast.stmt) -> int:
        """The blank lines that would set the next statement apart, unless some do already."""
        module, following = self._module, statement
        while next_one := layout.following(module, following):
            following, (lead, _, start) = next_one, self._lead(next_one)
            if module.text[lead:start].lstrip(" \t").startswith("\n") or self._gap_of(following):
                break
            if not self._is_gone(following):
                is_definition = isinstance(following, ast.FunctionDef | ast.ClassDef)
                return 2 if is_definition and not following.col_offset else 1
        return 0

    def _depth(self, node: ast.AST) -> int:
        return sum(1 for _ in self._module.tree.ancestors(node))

    def _touch(self, statement: ast.stmt, cause: ast.stmt) -> _Change:
        return self._changes.setdefault(statement, _Change(self._changes[cause].rule))

    def _is_gone(self, statement: ast.stmt) -> bool:
        change = self._changes.get(statement)
        return bool(change and (change.is_removed or change.is_emptied) and not change.adds_code)

    def _settle_blocks(self) -> None:
        """Goes from the innermost blocks out, as emptying one can remove its statement."""
        tree = self._module.tree
        pending: dict[int, dict[ast.stmt, None]] = defaultdict(dict)
        for statement in self._changes:
            pending[self._depth(statement)][statement] = None
        for depth in range(max(pending, default=0), 0, -1):
            for statement in pending[depth]:
                self._settle_statement(statement)
            for block in {id(b): b for b in map(tree.block, pending[depth])}.values():
                self._settle_gaps(block)
                parent = tree.parents[block[0]]
                if all(map(self._is_gone, block)) and parent is not tree.root:
                    if isinstance(parent, ast.Try) and block is parent.finalbody:
                        self._touch(parent, block[0])
                        pending[depth - 1][parent] = None
                    elif not self._is_unwrapped(parent):
                        self._changes[block[-1]].before = [*self._changes[block[-1]].before, "pass"]

    def _is_unwrapped(self, parent: ast.AST) -> bool:
        change = self._changes.get(parent) if isinstance(parent, ast.stmt) else None
        if isinstance(parent, ast.Try):
            is_needed = parent.finalbody and not all(map(self._is_gone, parent.finalbody))
            return self._removed_handlers.issuperset(parent.handlers) and not is_needed
        return change is not None and change.is_unwrapped

    def _settle_statement(self, statement: ast.stmt) -> None:
        change = self._changes[statement]
        if isinstance(statement, ast.Try) and not change.is_removed:
            change.is_unwrapped |= not self._drop_clauses(statement, change.rule)
        if change.is_unwrapped:
            body = vars(statement)["body"]
            change.is_emptied = all(map(self._is_gone, body))
            self._touch(body[0], statement)  # Splits a body that shares the header's line.

    def _drop_clauses(self, statement: ast.Try, rule: str) -> bool:
        """Returns whether any clause is left."""
        clauses = [(h.body, h in self._removed_handlers) for h in statement.handlers]
        clauses += [(statement.orelse, False)] if statement.orelse else []
        if statement.finalbody:
            clauses.append((statement.finalbody, all(map(self._is_gone, statement.finalbody))))
        last = statement.body[-1]
        for block, is_dropped in clauses:
            ends = [layout.line_span(self._module, s)[1] for s in (last, block[-1])]
            if is_dropped:
                indent = layout.indent_of(self._module, statement.body[0])
                change = partial(_only_comments, indent)
                self._dropped_clauses.append(Edit(ends[0], ends[1], change, rule))
            last = block[-1]
        return not all(is_dropped for _, is_dropped in clauses)

    def _settle_gaps(self, block: list[ast.stmt]) -> None:
        """A paragraph that goes takes its blank lines along, and no block starts with one."""
        module, changes = self._module, self._changes
        if not any(map(self._is_gone, block)):
            self._opens_block.add(block[0])
            return
        paragraphs: list[list[ast.stmt]] = []
        for statement in block:
            lead, _, start = self._lead(statement)
            if lead < start or not paragraphs:
                paragraphs.append([])
            paragraphs[-1].append(statement)
        is_opening, is_apart = True, False  # Apart: below the gap of code whose statement left.
        for first, *others in paragraphs:
            lead, comments, start = self._lead(first)
            is_bare = comments == start or (first in changes and changes[first].loses_comments)
            is_gone = is_bare and all(map(self._is_gone, [first, *others]))
            is_blank = lead < comments and not module.text[lead:comments].strip()
            staying = next((s for s in [first, *others] if not self._is_gone(s)), first)
            brings_gap = is_bare and staying is not first and self._gap_of(staying) > 0
            if is_blank and (is_gone or brings_gap or (is_opening and first is not block[0])):
                self._touch(first, first if is_gone or brings_gap else block[0]).loses_gap = True
            for statement in [first, *others]:
                self._opens_block |= {statement} if is_opening or is_apart else set()
                if not self._is_gone(statement):
                    is_apart = self._gap_of(statement) > 0 and changes[statement].is_moved
                is_opening &= self._is_gone(statement) and is_bare

    def _gap_of(self, statement: ast.stmt) -> int:
        return self._changes[statement].gap if statement in self._changes else 0

    def _lead(self, statement: ast.stmt) -> tuple[int, int, int]:
        """Where the blank lines above a statement start, then its comments, then its own line."""
        module = self._module
        start = layout.line_span(module, statement)[0]
        lead, comments = (
            layout.lead_start(module, statement),
            layout.comment_start(module, statement),
        )
        if statement in self._changes and self._changes[statement].is_moved:
            first = module.text.find("#", lead, comments)
            comments = comments if first < 0 else module.line_starts[module.line_at(first) - 1]
        return lead, comments, start

    def _own_lines(self, statement: ast.stmt) -> Edit:
        module, change = self._module, self._changes[statement]
        (lead, comments, start), end = self._lead(statement), layout.line_span(module, statement)[1]
        pieces: list[Span] = [(lead, comments), (comments, start), (start, end)]
        if change.is_unwrapped and not change.is_removed:
            body = vars(statement)["body"]
            inside = _line_start(module, body[0])
            pieces[2:] = [(inside, end), (start, inside)]
        ending = layout.ending(module, statement)

        def lines(gap: str, comments: str, code: str, *_: str) -> str:
            return self._ended(end, self._laid_out(statement, gap, comments, code, ending))

        return Edit(lead, end, lines, change.rule, pieces)

    def _shared_line(self, mates: list[ast.stmt], rule: str) -> Edit:
        module = self._module
        lead, start = _line_start(module, mates[0]), module.span(mates[0])[0]
        end, indent = layout.line_span(module, mates[-1])[1], layout.indent_of(module, mates[0])
        is_body = layout.follows_header(module, mates[0])
        _, comments, line = (lead,) * 3 if is_body else self._lead(mates[0])

        def lines(gap: str, comments: str, code: str) -> list[tuple[str, int]]:
            from tfmigrate.codemods.syntax.commas import split_line

            statements, last_ending = split_line(code)
            laid_out = [("\n", module.line_at(lead))] if is_body else []
            for mate, text in zip(mates, statements, strict=True):
                ending = last_ending if mate is mates[-1] else "\n"
                text = self._laid_out(mate, gap, comments, indent + text + ending, ending)
                laid_out.append(
                    (self._ended(end, text) if mate is mates[-1] else text, mate.lineno)
                )
                gap = comments = ""
            return laid_out

        pieces = [(lead, comments), (comments, line), (start, end)]
        return Edit(lead, end, lines, rule, pieces)

    def _ended(self, end: int, text: str) -> str:
        """A file that had no final line break gets none."""
        return text if self._module.text[end - 1] == "\n" else text.removesuffix("\n")

    def _laid_out(
        self, statement: ast.stmt, gap: str, comments: str, code: str, ending: str
    ) -> str:
        """The new lines, given the blank lines above the statement, its comments and its own."""
        change = self._changes.get(statement, _Change(""))
        indent = layout.indent_of(self._module, statement)

        def indented(lines: list[str]) -> str:
            return reindent("".join(f"{line}\n" for line in lines), "", indent)

        if change.is_removed:
            code = ""
        elif change.replacement is not None:
            code = indented([change.replacement]).removesuffix("\n") + ending
        elif change.is_unwrapped:
            inner = layout.indent_of(self._module, vars(statement)["body"][0])
            code = reindent(code.lstrip("\n"), inner, indent)
        code += "\n" if code and not code.endswith("\n") else ""
        gap = "" if change.loses_gap else gap
        above = indented(change.above)
        if change.gap:
            blank = "\n" * change.gap
            above = ("" if statement in self._opens_block else blank) + above
            gap = blank + re.sub(r"\A\s*\n", "", gap)
        rows = [] if change.loses_comments else comments.splitlines(keepends=True)
        rows = [row for row in rows if row.lstrip().rstrip("\n") not in change.stale_comments]
        comments = indented(change.leading) + "".join(rows)
        return above + gap + comments + indented(change.before) + code + indented(change.after)


def _line_start(module: Module, statement: ast.stmt) -> int:
    """Where the first statement of a line begins, with all that leads up to it."""
    if not layout.follows_header(module, statement):
        return layout.lead_start(module, statement)
    return module.text.rindex(":", 0, module.span(statement)[0]) + 1


def _sentences(comments: list[str]) -> list[list[str]]:
    """Groups lines of comment. One without a stop goes on if it is full, or in lower case."""
    sentences: list[list[str]] = [[]]
    for comment, following in zip_longest(comments, comments[1:], fillvalue=""):
        sentences[-1].append(comment)
        first, next_one = (line.lstrip("# ")[:1] for line in (sentences[-1][0], following))
        goes_on = len(comment) >= _FULL_LINE or (first.isupper() and next_one.islower())
        if not goes_on or comment.rstrip().endswith(tuple(".!?)。")):
            sentences.append([])
    return sentences


def _only_comments(indent: str, code: str) -> str:
    return "".join(f"{indent}{comment}\n" for comment in comments_in(code))
