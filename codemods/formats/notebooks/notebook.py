"""Joins a notebook's code cells into one module, and deals the rewritten module back out.

Each line of the module remembers where it came from (`Source.origins`), and a statement goes to
the cell it started in, unless a rule moved it past others. So rules may move, indent or delete any
line.
"""

import ast
import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from textwrap import dedent

from tfmigrate.codemods.analysis.apis.catalog import is_tensorflow
from tfmigrate.codemods.analysis.programs.tensorflow_signs import is_tf1_name
from tfmigrate.codemods.findings import Finding, PipelineReport, Status
from tfmigrate.codemods.formats.notebooks import document, magics
from tfmigrate.codemods.formats.pins import Pin, pins_in
from tfmigrate.codemods.syntax.layout import first_line
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.parsing import check_compiles, parse
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tree import dotted

RULE_NAME = "notebooks"
# Keeps what a rule adds after a cell's last statement in that cell. Nothing depends on its place.
_END_OF_CELL = "# (end of cell)"
_OUR_COMMENT = re.compile(rf"[ \t]*{re.escape(_END_OF_CELL)}")
# Marks a converted notebook, whose metadata goes on naming a Python 2 kernel.
_CONVERTED = "# Converted from Python 2: run this notebook with a Python 3 kernel."
_TF1_MAGIC = re.compile(
    r"%tensorflow_version\s+1|\binstall\b.*\btensorflow(?:[-_]gpu\b|\s*(?:==|~=)\s*[01]\b|\s*<)"
)
_USUAL_NAMES = {"np": "numpy", "tf": "tensorflow", "slim": "tensorflow.contrib.slim"}
_USES_TF = re.compile(r"\b(?:tf|slim)\.\w+[.(]")


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


@dataclass
class _Cell:
    source: document.CellSource
    header: str  # A cell magic, or nothing.
    code: str  # The rest, with stand-ins for the magics.
    first: int  # The line of the module on which `code` starts.


class Notebook:
    def __init__(self, source: Source) -> None:
        self._path, self._text = source.path, source.text
        self._cells: list[_Cell] = []
        self._magics: list[str] = []
        self._kernel = _kernel(source.text)

    def join(
        self,
        python3: Callable[[Source], Source],
        problems: list[Finding],
        borrowed: Container[str] = (),
    ) -> Source:
        """`python3` converts one cell, or raises SyntaxError; such a cell is left out.

        `borrowed` are the library names that other files give it.
        """
        kernel = self._kernel
        # The first line tells the kernel as a script would tell its interpreter.
        lines, origins, first = [f"#!{kernel}"], [1], 2
        for source in document.code_cells(self._text) if kernel.startswith("python") else ():
            text = source.code.replace("\r\n", "\n")
            header = match[0] if (match := magics.PYTHON_BODY.match(text)) else ""
            body = text[len(header) :]
            if not body.strip() or body.lstrip().startswith("%%"):
                continue
            known = len(self._magics)
            cell = _Cell(source, header, magics.hide(dedented(body), self._magics), first)
            code = f"{cell.code}\n{_END_OF_CELL}\n"
            numbers = tuple(range(first, first + code.count("\n") + 1))
            first = numbers[-1] + 1
            try:
                converted = python3(Source(self._path, code, numbers))
                check_compiles(converted.text, self._path)
            except SyntaxError as error:
                message = f"this cell is left as it is, since it does not compile: {error.msg}"
                fix = "Correct the cell and run tfmigrate again."
                problems.append(self._problem(cell, (error.lineno or 1) - 1, message, fix))
                continue
            self._cells.append(cell)
            lines.append(converted.text)
            origins += converted.origins or numbers
            problems += self._magic_problems(cell, known)
        joined = Source(self._path, "\n".join(lines), tuple(origins))
        if not any(map(magics.run_target, self._magics)):
            return joined
        module = Module(joined, _USUAL_NAMES)
        unbound = [
            (node, name)
            for node, name in module.references
            if not module.scopes.is_bound(_first_name(node))
        ]
        problems += self._unseen_names(
            module, [u for u in unbound if _first_name(u[0]) not in borrowed]
        )
        if not unbound:
            return joined
        for cell in self._cells:
            cell.code = magics.runs_as_imports(cell.code, self._magics)
        return replace(joined, text=magics.runs_as_imports(joined.text, self._magics))

    def _unseen_names(self, module: Module, uses: Iterable[tuple[ast.AST, str]]) -> list[Finding]:
        """`%run` brings them from a file that the tree does not show."""
        old = (node for node, name in uses if is_tensorflow(name) and is_tf1_name(name))
        if (use := next(old, None)) is None:
            return []
        cell = self._cells[self._index_at(line := module.line(use))]
        message = f"`{dotted(use)}` is not rewritten, since its module comes from `%run`"
        fix = "Import it in the notebook too, and run tfmigrate again."
        return [self._problem(cell, line - cell.first, message, fix)]

    def pins(self) -> list[Pin]:
        """The versions that its magics install or select."""
        magics = (re.sub(r"^%tensorflow_version\s+", "tensorflow=", m) for m in self._magics)
        return [pin for pin in pins_in((1, magic) for magic in magics) if not pin.is_python]

    def _magic_problems(self, cell: _Cell, known: int) -> list[Finding]:
        problems = []
        for index, magic in enumerate(self._magics[known:], known):
            row = cell.code[: cell.code.index(f"_ipython_{index}(")].count("\n")
            if _TF1_MAGIC.search(magic):
                message = "this magic selects TensorFlow 1, and magics are never rewritten"
                problems.append(self._problem(cell, row, message, "Delete the line."))
            elif magic.startswith("%") and _USES_TF.search(magic) and "compat.v1" not in magic:
                message = "this magic uses TensorFlow, and magics are never rewritten"
                fix = "Move the code to a line of its own and run tfmigrate again."
                problems.append(self._problem(cell, row, message, fix))
        return problems

    def _problem(self, cell: _Cell, row: int, message: str, fix: str) -> Finding:
        line, name = self._position(cell, row)
        return Finding(self._path, line, RULE_NAME, Status.LEFT, f"{name}: {message}", fix)

    def _index_at(self, line: int) -> int:
        return max(bisect_right(self._cells, line, key=lambda cell: cell.first) - 1, 0)

    def _position(self, cell: _Cell, row: int) -> tuple[int, str]:
        """The line of the JSON file, and the place as the owner sees it."""
        row = max(min(row, cell.code.count("\n")), 0) + cell.header.count("\n")
        return document.position(self._text, cell.source, row)

    def _locate(self, line: int) -> tuple[int, str]:
        if not self._cells:
            return 1, "cell 1"
        cell = self._cells[self._index_at(line)]
        return self._position(cell, line - cell.first)

    def _with_cells(self, text: str) -> str:
        place = rf"(?:\bline |{re.escape(self._path)}:)(\d+)\b(?! of )"
        return re.sub(place, lambda match: self._locate(int(match[1]))[1], text)

    def place(self, finding: Finding) -> Finding:
        """The finding about the joined module, in the notebook's own terms."""
        if finding.line == 1:  # About the notebook as a whole.
            return finding
        line, name = self._locate(finding.line)
        message = f"{name}: {self._with_cells(finding.message)}"
        return replace(finding, line=line, message=message, fix=self._with_cells(finding.fix))

    def place_pipeline(self, pipeline: PipelineReport) -> PipelineReport:
        line = self._locate(pipeline.line)[0]
        return replace(pipeline, line=line, reason=self._with_cells(pipeline.reason))

    def text_with(self, module: Source) -> str:
        """The notebook with this code in its cells, each of which is compiled."""
        pieces, position, dealt = [], 0, self._deal(module)
        if self._kernel == "python2" and module.text.startswith("#!python3"):
            dealt[0].insert(0, _CONVERTED)
        for cell, lines in zip(self._cells, dealt, strict=False):
            code = "\n".join(lines).strip("\n")
            if code != cell.code.strip("\n"):
                check_compiles(code, self._path)
                code = code or ("pass" if cell.header else "")  # A cell magic needs a body.
                before = cell.code[: len(cell.code) - len(cell.code.lstrip("\n"))]
                after = cell.code[len(cell.code.rstrip("\n")) :]
                code = cell.header + magics.show(code and before + code + after, self._magics)
                if "\r\n" in cell.source.code:
                    code = code.replace("\n", "\r\n")
                encoded = document.encode(self._text, cell.source, code)
                pieces += [self._text[position : cell.source.start], encoded]
                position = cell.source.end
        return "".join([*pieces, self._text[position:]])

    def _deal(self, module: Source) -> list[list[str]]:
        """The lines of each cell. They stay in order, and no statement is cut in two."""
        rows, statements = module.text.split("\n"), parse(module.text).body
        starts = [first_line(statement) for statement in statements]
        cells = [self._index_at(module.original_line(start)) for start in starts]
        staying = _longest_in_order(cells)
        dealt: list[list[str]] = [[] for _ in self._cells] or [[]]
        index, follows_ours = 0, False
        for number, row in enumerate(rows, 1):
            count = bisect_right(starts, number)
            is_inside = count and starts[count - 1] < number <= (
                statements[count - 1].end_lineno or 0
            )
            if not is_inside and row.strip() not in ("", _END_OF_CELL):
                # What a rule moved past other statements goes no further than the next that stays.
                following = bisect_left(staying, number, key=starts.__getitem__)
                limit = cells[staying[following]] if following < len(staying) else len(dealt)
                index = max(index, min(self._index_at(module.original_line(number)), limit))
            is_ours = row.strip() == _END_OF_CELL or (number == 1 and row.startswith("#!"))
            if not is_ours and not (follows_ours and not row.strip()):
                dealt[index].append(_OUR_COMMENT.sub("", row))
            follows_ours = is_ours
        return dealt


def _first_name(node: ast.AST) -> str:
    return (dotted(node) or "").partition(".")[0]


def _longest_in_order(values: list[int]) -> list[int]:
    """The indexes of as many values as can be had in order."""
    ends: list[int] = []  # By its length, where the run ends that has the lowest last value.
    earlier: dict[int, int] = {}
    for index, value in enumerate(values):
        length = bisect_right(ends, value, key=values.__getitem__)
        earlier |= {index: ends[length - 1]} if length else {}
        ends[length : length + 1] = [index]
    run = ends[-1:]
    while run and run[-1] in earlier:
        run.append(earlier[run[-1]])
    return run[::-1]


def _kernel(text: str) -> str:
    """`python2`, `python3`, `python` if the notebook does not say, or another language."""
    content = json.loads(text)
    if not isinstance(content, dict) or not content.keys() & {"cells", "worksheets"}:
        raise SyntaxError("not a Jupyter notebook")
    metadata = content.get("metadata") or {}
    info, spec = metadata.get("language_info") or {}, metadata.get("kernelspec") or {}
    language = str(info.get("name") or spec.get("language") or "python").lower()
    if "python" not in language:
        return re.sub(r"\W", "", language)
    named = re.fullmatch(r"python([23])", str(spec.get("name")))
    major = str(info.get("version") or "")[:1] or (named[1] if named else "")
    if _CONVERTED in text:
        return "python3"
    return f"python{major if major in ('2', '3') else ''}"


def dedented(code: str) -> str:
    """IPython accepts a cell that is indented as a whole."""
    return dedent(code) if code.lstrip("\n")[0] in " \t" and dedent(code).strip() else code
