"""The Python files that `%%writefile` and `%%python` cells hold, as files of the tree."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from posixpath import dirname, join, normpath

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.formats.notebooks import document
from tfmigrate.codemods.formats.notebooks.notebook import is_notebook
from tfmigrate.codemods.syntax.source import Source

_HEADER = re.compile(
    r"\s*%%(?:(?:write)?file(?P<append> +(?:-a|--append))? +[\"']?(?P<name>[^\n\"']*\.py)\b"
    r"|(?:script +)?python).*\n"
)


@dataclass
class WrittenFile:
    notebook: str
    name: str  # The path that it is written to.
    cells: list[document.CellSource] = field(default_factory=list)  # The later ones append to it.

    @property
    def bodies(self) -> list[str]:
        """Each ends in a newline, as IPython sees to."""
        bodies = (_split(cell)[1].replace("\r\n", "\n") for cell in self.cells)
        return [body.removesuffix("\n") + "\n" for body in bodies]

    @property
    def text(self) -> str:
        return "".join(self.bodies)

    def place(self, line: int, notebook: str) -> tuple[int, str]:
        """The line of the notebook's JSON, and the place as the owner sees it."""
        cells = list(zip(self.cells, self.bodies, strict=True))
        while len(cells) > 1 and line > cells[0][1].count("\n"):
            line -= cells.pop(0)[1].count("\n")
        cell = cells[0][0]
        return document.position(notebook, cell, line - 1 + _split(cell)[0].count("\n"))

    def place_finding(self, finding: Finding, notebook: str) -> Finding:
        """A cell that fails is work left: the rest of its notebook is still done."""
        line, name = self.place(finding.line, notebook)
        status = Status.LEFT if finding.status is Status.ERROR else finding.status
        message = f"{name}: {finding.message}"
        return replace(finding, path=self.notebook, line=line, status=status, message=message)

    def written_into(self, notebook: str, new: Source) -> str:
        """The notebook's text with the file's new code in these cells."""
        rows, end, codes = new.text.removesuffix("\n").split("\n"), 0, {}
        numbered = [(new.original_line(line), row) for line, row in enumerate(rows, 1)]
        for cell, body in zip(self.cells, self.bodies, strict=True):
            end += body.count("\n")
            later = (i for i, (origin, _) in enumerate(numbered) if origin > end)
            count = len(numbered) if cell is self.cells[-1] else next(later, len(numbered))
            header, old = _split(cell)
            code = "\n".join(row for _, row in numbered[:count]) + "\n" * old.endswith("\n")
            codes[cell.number] = header + (code.replace("\n", "\r\n") if "\r\n" in old else code)
            del numbered[:count]
        for cell in reversed(document.code_cells(notebook)):
            if codes.get(cell.number, cell.code) != cell.code:
                encoded = document.encode(notebook, cell, codes[cell.number])
                notebook = notebook[: cell.start] + encoded + notebook[cell.end :]
        return notebook


def _split(cell: document.CellSource) -> tuple[str, str]:
    header = _HEADER.match(cell.code)
    assert header
    return header[0], cell.code[header.end() :]


def files_in(path: str, text: str) -> list[WrittenFile]:
    files: list[WrittenFile] = []
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # Reading reports it.
        for cell in document.code_cells(text) if re.search("%%(write|file|py|scr)", text) else ():
            if header := _HEADER.match(cell.code):
                name = normpath(join(dirname(path), header["name"] or ""))
                if not header["name"] or name.startswith(("..", "/")) or "$" in name:
                    name = f"{path.removesuffix('.ipynb')} cell {cell.number}.py"
                earlier = [file for file in files if file.name == name and header["append"]]
                if not earlier:
                    files.append(WrittenFile(path, name))
                (earlier or files)[-1].cells.append(cell)
    return files


def written_files(texts: Mapping[str, str]) -> Iterator[tuple[str, WrittenFile]]:
    """Each with its path in the tree. Files of one name share that only if they are the same."""
    taken: dict[str, str] = {}
    for notebook in filter(is_notebook, sorted(texts)):
        for file in files_in(notebook, texts[notebook]):
            path, text = file.name, file.text
            if taken.get(path, texts.get(path, text)).rstrip("\n") != text.rstrip("\n"):
                path = f"{notebook.removesuffix('.ipynb')} cell {file.cells[0].number}.py"
                path = join(dirname(file.name), path.rpartition("/")[2])
            taken[path] = text
            yield path, file
