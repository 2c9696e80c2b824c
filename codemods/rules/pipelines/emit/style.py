"""Names and layout for new code, after the owner's."""

import ast
import itertools
import re
from collections.abc import Callable

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.splicing import Edit

from ..analysis.code import INPUTS, PADDING, RECORDS, SLIM, TF, V1

WIDTH = 100
_PUNCTUATION = re.compile(
    r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|lambda [^:]*:|for [\w, ]+ in |[(\[{,)\]}]"""
)


class Style:
    def __init__(self, editor: Editor, at: Place) -> None:
        self.editor, self.at = editor, at
        analyses = at.module.analyses
        if "style" not in analyses:
            analyses["style"] = layout.indent_unit(at.module), layout.quote_of(at.module)
        self.unit, self.quote = analyses["style"]
        self._taken = _names_in(at)

    def fresh(self, *wishes: str) -> str:
        """The first of these names that is free here, or the last one with a number."""
        numbered = (f"{wishes[-1]}_{number}" for number in itertools.count(2))
        name = next(name for name in itertools.chain(wishes, numbered) if name not in self._taken)
        self._taken.add(name)
        return name

    def unused_in(self, code: str, wish: str) -> str:
        """A lambda parameter that hides nothing which its body uses."""
        while re.search(rf"\b{wish}\b", code):
            wish += "_"
        return wish

    def string(self, text: str) -> str:
        return f"{self.quote}{text}{self.quote}"

    def spell(self, code: str) -> str:
        """Fills in the module's names for the libraries, importing those that it lacks."""
        imports, node = self.editor.imports, self.at.node
        spellings: dict[str, Callable[[], str]] = {
            TF: lambda: imports.tf(node),
            V1: lambda: imports.v1(node),
            SLIM: lambda: (
                imports.existing("tensorflow.contrib.slim", node)
                or imports.name_for("tf_slim", node)
            ),
            INPUTS: lambda: imports.name_for("tfmigrate_compat.inputs", node),
            PADDING: lambda: imports.name_for("tfmigrate_compat.padding", node),
            RECORDS: lambda: imports.name_for("tfmigrate_compat.records", node),
        }
        for token, spelling in spellings.items():
            if token in code:
                code = code.replace(token, spelling())
        return code

    def add(self, edit: Edit) -> None:
        """Makes an edit whose code may name TensorFlow."""
        change = edit.change
        if isinstance(change, str):
            edit = Edit(edit.start, edit.end, self.spell(change))
        elif TF in change(""):
            name = self.spell(TF)
            edit = Edit(edit.start, edit.end, lambda code: change(code).replace(TF, name))
        self.editor.edits.append(edit)

    def block(self, lines: list[str], indent: str) -> str:
        rows = (row for line in lines for row in self.wrapped(self.spell(line), indent))
        return "".join(f"{indent}{row}\n" if row else "\n" for row in rows)

    def wrapped(self, line: str, indent: str, ahead: int = 0) -> list[str]:
        """A long line, broken inside the bracket that ends it. `ahead` is what precedes it."""
        opening, commas = _last_bracket(line) if len(indent + line) + ahead > WIDTH else (0, [])
        head = line[: opening + 1]
        is_bare = len(head.strip()) == 1
        if (is_bare and not commas) or not opening or re.match(r"[\w)\]]\[", line[opening - 1 :]):
            return [line]
        own = line[: len(line) - len(line.lstrip())] + (" " if is_bare else self.unit)
        rows: list[str] = []
        for start, end in itertools.pairwise([opening + 1, *commas, len(line)]):
            if rows and len(indent + rows[-1]) + end - start <= WIDTH:
                rows[-1] += line[start:end]
            else:
                rows.append(own + line[start:end].lstrip())
        if is_bare:
            return [head + rows[0].lstrip(), *rows[1:]]
        return [head, *(part for row in rows for part in self.wrapped(row, indent))]


def _last_bracket(line: str) -> tuple[int, list[int]]:
    """Where the outermost bracket that ends the line opens, and where its contents can break."""
    opened: list[tuple[int, list[int]]] = []
    found: tuple[int, list[int]] = 0, []
    for token in _PUNCTUATION.finditer(line):
        if token[0] in "([{":
            opened.append((token.start(), []))
        elif token[0].startswith((",", "for ")) and opened:
            opened[-1][1].append(token.end() if token[0] == "," else token.start() - 1)
        elif token[0] in ")]}" and opened:
            bracket = opened.pop()
            if token.end() > bracket[0] + 20 and not line[token.end() :].strip(")]},"):
                found = bracket
    return found


def _names_in(at: Place) -> set[str]:
    """Names that the function uses or binds. A module's functions may see its new names too."""
    names = set(at.module.borrowed)
    for node in ast.walk(at.body):
        if isinstance(node, ast.Name):
            owner = at.module.scopes.owner(node.id, node)
            if owner is None or not _is_inside(at.at(owner), at.body):
                names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias | ast.arg):
            name = (
                getattr(node, "asname", None)
                or getattr(node, "name", None)
                or getattr(node, "arg", "")
            )
            if at.module.scopes.owner(name, node) is at.body:
                names.add(name)
    return names


def _is_inside(scope: Place, body: ast.AST) -> bool:
    return body in scope.module.tree.ancestors(scope.node)
