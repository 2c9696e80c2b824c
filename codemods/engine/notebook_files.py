"""Has the files that notebooks write take part in a run, and puts the results back in the cells."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from tfmigrate.codemods.analysis.programs.evidence import Past
from tfmigrate.codemods.engine.background import Knowledge
from tfmigrate.codemods.findings import Finding, PipelineReport
from tfmigrate.codemods.formats.notebooks.written_files import files_in, written_files
from tfmigrate.codemods.syntax.source import Source


class NotebookFiles:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._all = list(written_files(texts))
        # Those that are not on disk too.
        self._only_in_cells = {path: file for path, file in self._all if path not in texts}
        self.texts = {path: file.text for path, file in self._only_in_cells.items()}

    def among(self, notebooks: Collection[str]) -> set[str]:
        return {path for path, file in self._only_in_cells.items() if file.notebook in notebooks}

    def known(self, known: Knowledge) -> Knowledge:
        """Each file has the past of its notebook."""
        past = dict(known.past)
        for path, file in self._only_in_cells.items():
            if around := known.past.get(file.notebook):
                olds = files_in(file.notebook, around.original or "")
                old = next(
                    (o.text for o in olds if o.cells[0].number == file.cells[0].number), None
                )
                is_changed = old not in (None, file.text)
                own = around._replace(original=old, applied=None)
                past[path] = own if is_changed else Past(answers=around.answers)
        return replace(known, past=past)

    def put_back(self, changed: dict[str, Source], read_only: Collection[str]) -> None:
        for path, file in self._all:
            if path in changed and file.notebook not in read_only:
                now = changed.get(file.notebook)
                text = now.text if now else self._texts[file.notebook]
                changed[file.notebook] = Source(
                    file.notebook, file.written_into(text, changed[path])
                )
        for path in self._only_in_cells:
            changed.pop(path, None)

    def findings(self, findings: Iterable[Finding]) -> list[Finding]:
        files = self._only_in_cells
        return [
            file.place_finding(f, self._texts[file.notebook]) if (file := files.get(f.path)) else f
            for f in findings
        ]

    def pipeline(self, report: PipelineReport) -> PipelineReport:
        if not (file := self._only_in_cells.get(report.path)):
            return report
        line, _ = file.place(report.line, self._texts[file.notebook])
        return replace(report, path=file.notebook, line=line)
