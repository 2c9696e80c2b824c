"""The program as it was before any rewrite, made to run on the chosen TensorFlow."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tfmigrate.codemods.analysis.programs.sessions import NATIVE_START, has_session
from tfmigrate.codemods.engine.rewrite import Rewrite, accepts, rewrite_sources
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.formats.notebooks.notebook import is_notebook
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import Phase
from tfmigrate.errors import CommandError
from tfmigrate.history import History
from tfmigrate.layout import STORE, real
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.source_file import read
from tfmigrate.reading.workspace import locate
from tfmigrate.verify.needs import Needs, needs_of
from tfmigrate.writing import journal
from tfmigrate.writing.undo import runs_around

_CHANGING_PIPELINES = {Phase.PROVIDERS, Phase.PIPELINES, Phase.SHIM, Phase.RUNNERS, Phase.EAGER}
_LEFT_OUT = {*_CHANGING_PIPELINES, Phase.NATIVE}
_OLDER_TENSORFLOW = {"before-1.0", "flags"}  # What TensorFlow 1.15 has lost too.
_OLDER_PYTHON = {"python-2", "generator-ends", "empty-matches", "pillow-resize"}  # Than 3.7.
_FOR_TF1 = {*_OLDER_PYTHON, "notebooks", *_OLDER_TENSORFLOW}  # On Python 3.


@dataclass(frozen=True)
class Original:
    sources: dict[str, str]  # From a module's real path to a file with the text to run instead.
    is_mapped: bool


class StoredTree:
    """The tree's files as they were, with copies in a folder."""

    def __init__(self, path: Path, script: Path | None, folder: Path) -> None:
        """`script` is the file that the command starts, if that is known."""
        stored = _first_states(real(path))
        if not stored:
            raise CommandError(
                f"no {STORE} folder holds the original of {path}."
                " Run `tfmigrate rewrite` on it first, without --out"
            )
        tree = locate([path, *(file for file in stored if file.is_file())])
        self._root, self._folder = tree.root, folder
        self._script = tree.name(script) if script and script.is_relative_to(tree.root) else ""
        inputs = gather(tree, [])
        self._decided, files = History(tree, inputs).as_decided(), inputs.files
        self._present = dict(files)
        folder.mkdir()
        self._copies: dict[str, Path] = {}
        for index, (file, data) in enumerate(stored.items()):
            if file.is_relative_to(tree.root):
                copy = self._copies[tree.name(file)] = folder / f"stored-{index}{file.suffix}"
                copy.write_bytes(data)
                files[tree.name(file)] = read(copy)
        self._files = {n: f for n, f in files.items() if not is_notebook(n) or n == self._script}
        self._texts = {name: file.text for name, file in self._files.items()}

    def as_it_was(self) -> Original:
        return self._with(None)

    def for_tf1_on_python3(self) -> Original:
        return self._with(self._converted)

    def for_current_tensorflow(self) -> Original:
        rules = {rule.name for rule in all_rules() if rule.phase not in _LEFT_OUT}
        return self._with(self._rewritten(rules))

    @cached_property
    def is_native(self) -> bool:
        """Whether the program, as it stands now, takes its steps without a Session."""
        texts = {name: file.text for name, file in self._present.items() if name in self._files}
        if not any("native" in text for text in texts.values()):
            return False
        graph = rewrite_sources(texts, {"notebooks"}).graph
        own = graph.outlines.get(self._script)
        loaded = [
            graph.outlines[p] for p in (graph.loaded_by(self._script) if own else graph.outlines)
        ]
        if own and any(map(has_session, loaded)):
            loaded = [own]  # It may share modules with a program of the other kind.
        return any(NATIVE_START in outline.uses for outline in loaded)

    @property
    def is_python2(self) -> bool:
        decided = (d for d in self._converted.decisions if d.dialect is Dialect.PY2)
        return any(self._script in (decision.path, "") for decision in decided)

    @property
    def is_older_than_tf1_15(self) -> bool:
        return any(
            finding.rule in _OLDER_TENSORFLOW and finding.path in self._program
            for finding in self._converted.findings
            if finding.status is not Status.LEFT
        )

    def needs(self) -> Needs:
        graph = self._converted.graph
        imported = {
            target.partition(".")[0]
            for file in self._program
            for target in graph.outlines[file].imports
            if not graph.locate(file, target)
        }
        return needs_of(self._script or "script.py", self._texts, imported)

    def _rewritten(self, rules: set[str]) -> Rewrite:
        return rewrite_sources(self._texts, rules, known=self._decided)

    @cached_property
    def _converted(self) -> Rewrite:
        return self._rewritten(_FOR_TF1)

    @cached_property
    def _program(self) -> frozenset[str]:
        graph = self._converted.graph
        is_known = self._script in graph.outlines
        return graph.loaded_by(self._script) if is_known else frozenset(graph.outlines)

    def _with(self, rewrite: Rewrite | None) -> Original:
        copies, changed = dict(self._copies), rewrite.changed if rewrite else {}
        for index, (name, source) in enumerate(changed.items()):
            copies[name] = self._folder / f"mapped-{index}{Path(name).suffix}"
            copies[name].write_bytes(self._files[name].encode(source))
        sources = {str(self._root / name): str(copy) for name, copy in copies.items()}
        return Original(sources, bool(changed))


def _first_states(target: Path) -> dict[Path, bytes]:
    found: dict[Path, bytes] = {}
    for run in runs_around({target}):
        steps = [s for s in journal.steps_of(run) if accepts(s.path.name) and not s.is_shim]
        contents = journal.originals_of(run, steps)
        for step in steps:
            if step.before:
                found.setdefault(step.path, contents[step.before])
    return found
