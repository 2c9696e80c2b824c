"""Tells TF1 programs from TF2 programs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from posixpath import dirname

from tfmigrate.codemods.analysis.apis.catalog import V1
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.programs.evidence import Evidence, Ruling, Weight
from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.tensorflow_signs import (
    EAGER_CODE,
    PATCHED,
    SWITCHES,
    UNSWITCHED,
    is_tf1_name,
    tensorflow_signs,
)
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.analysis.programs.weighing import TENSORFLOW, Scales, settle
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect

RENAMING_RULE = "tf-names"
NEIGHBOURS = "the other files of the folder"
_NOT_UPGRADED = (".contrib", ".estimator", ".flags", ".keras")  # By tf_upgrade_v2.


class Upgrade(Enum):
    """How much of a file looks as tf_upgrade_v2 leaves it."""

    NONE = auto()
    PARTLY = auto()  # It still has names that the tool renames.
    WHOLE = auto()


class Dialects:
    """What each file was written for, and how its names are to be read now."""

    def __init__(self, project: Project) -> None:
        self._project, self._graph = project, project.graph
        self._scales = Scales(project, TENSORFLOW)
        self._now = project.scanned(tensorflow_signs)
        outlines = project.first_outlines
        starting = {path for path in outlines if START_UP in outlines[path].imports}
        switching = {path for path in outlines if outlines[path].uses & SWITCHES}
        self.started = self._graph.programs_with(starting)  # These make the start-up call.
        # Someone has got these programs ready for TF2, or begun to.
        self.prepared = self._graph.programs_with(
            path for path in starting | switching if not self._shows_tf1(path)
        )
        self.converted = self._converted(RENAMING_RULE)
        patched = self._graph.programs_with(
            path for path in switching if any(e.what == PATCHED for e in self._now[path])
        )
        ready = (path for path in starting | (switching - patched) if not self._shows_tf1(path))
        self._newcomers = self._scales.newcomers([*ready, *self.converted])
        if TENSORFLOW.subject not in project.rulings:
            project.rulings[TENSORFLOW.subject] = self._decide()
        self.rulings = project.rulings[TENSORFLOW.subject]

    def reading(self, rule: str, path: str) -> Ruling:
        """How the rule reads a name that both versions have. In migrated code, it is TF2's."""
        ruling = self.rulings[path]
        if path in self._converted(rule):
            return Ruling(Dialect.TF2)
        if path not in self._newcomers or self._shows_tf1(path):
            return ruling
        is_tf2 = ruling.dialect is Dialect.TF2
        if self._looks_migrated(path) and (is_tf2 or path in self.started):
            return Ruling(Dialect.TF2)
        if is_tf2 and ruling.weight > Weight.HINT:
            return ruling
        return self._scales.answered(path, Ruling(Dialect.UNKNOWN))

    def with_old_libraries(self, rule: str) -> set[str]:
        """The files that were written for the libraries of TF1's day, and are new to the rule.

        A file without evidence of its own goes by the nearest folder that has some. Beside migrated
        code, it must have been there before, since its owner now writes for current libraries.
        """
        near: dict[str, set[Dialect]] = defaultdict(set)
        unmigrated: set[str] = set()
        for path, ruling in self.rulings.items():
            if ruling.weight > Weight.HINT:
                for folder in _folders(path):
                    near[folder].add(ruling.dialect)
                unmigrated.update(() if path in self.started else _folders(path))
        later = self._scales.unfamiliar(frozenset(self.rulings))

        def is_old(path: str) -> bool:
            ruling = self.rulings[path]
            if ruling.weight > Weight.HINT:
                return self.reading(rule, path).dialect is Dialect.TF1
            folder = next((folder for folder in _folders(path) if folder in near), "")
            is_beside = near.get(folder) == {Dialect.TF1} and ruling.dialect is not Dialect.TF2
            return is_beside and (folder in unmigrated or path not in later)

        return set(filter(is_old, self.rulings.keys() - self._converted(rule)))

    def pins(self, path: str) -> list[Evidence]:
        return self._scales.pins(path)

    def answer(self, path: str) -> Dialect:
        """What the owner has said of the file, even if the evidence overrules it."""
        return self._scales.answered(path, Ruling(Dialect.UNKNOWN)).dialect

    @kept
    def _converted(self, rule: str) -> set[str]:
        now, originals = self._project.first_outlines, self._project.original_outlines
        return self._scales.converted(
            rule, self._shows_tf1, lambda path: now[path].usage.names != originals[path].usage.names
        )

    def _shows_tf1(self, path: str) -> bool:
        """Whether the file, as it stands, has something that the rewrite removes."""
        old = (piece for piece in self._now[path] if piece.dialect is Dialect.TF1)
        return any(piece.weight > Weight.HINT and piece.what != PATCHED for piece in old)

    def _looks_migrated(self, path: str) -> bool:
        outline = self._project.original_outlines[path]
        return any(name.startswith((V1, "tf_slim")) for name in outline.usage.names) or any(
            target.startswith("tfmigrate_compat") for target in outline.imports
        )

    def _decide(self) -> dict[str, Ruling]:
        project, graph, outlines = self._project, self._graph, self._project.original_outlines
        originals = project.scanned_originals(tensorflow_signs)
        for path in filter(self._is_ported, self.converted):
            originals.pop(path, None)
        shown = self._scales.history(self._now, originals, self.converted)
        for path in self._scales.unfamiliar(self.started):
            if self._looks_migrated(path) and not self._shows_tf1(path):
                shown[path] = [Evidence(Dialect.TF1, Weight.SIGN, "migrated code", path)]
        scripts = (p for p, outline in outlines.items() if outline.runs_code)
        in_script = graph.loaded_by(*(p for p in scripts if self._is_run(p)))
        eager = graph.programs_with(p for p in outlines if _may_be_eager_tf1(outlines[p]))
        switched = graph.programs_with(p for p in outlines if outlines[p].uses & SWITCHES)
        for path, pieces in shown.items():
            void = {EAGER_CODE} if path in eager else set()
            void |= {UNSWITCHED} if path in switched else set()
            counted = [piece for piece in pieces if piece.what not in void]
            shown[path] = self._reached(counted, is_library=path not in in_script)
        direct = graph.programs_with(
            path for path, o in outlines.items() if any(use.startswith("tf.") for use in o.uses)
        )

        def concerns(pin: Evidence, script: str) -> bool:
            """Up to 2.3, Keras builds its own graph, whichever TensorFlow lies under it."""
            is_hidden = script not in direct and any(each.keras for each in self.pins(script))
            return not (is_hidden and pin.dialect is Dialect.TF2)

        rulings = self._scales.rulings(shown, concerns)
        return rulings | self._by_neighbours(rulings, in_script)

    def _is_run(self, path: str) -> bool:
        outline = self._project.original_outlines[path]
        if "tf.test.main" in outline.uses:  # A test is written for the code that it lies with.
            return False
        is_top = not self._graph.importers[path] and not path.endswith("__init__.py")
        return is_top or outline.usage.has_main_guard

    def _is_ported(self, path: str) -> bool:
        """Whether its owner has gone on from the migrated code to TF2's own."""
        is_tf2 = settle(self._now[path]).dialect is Dialect.TF2
        is_edited = self._project.background.past[path].is_edited
        return is_edited and is_tf2 and path not in self.prepared

    def _reached(self, pieces: Sequence[Evidence], is_library: bool) -> list[Evidence]:
        """An old name outlives its use, but a new one shows its date wherever it stands."""
        found: dict[Dialect, Evidence] = {}
        for piece in pieces:
            known = found.get(piece.dialect)
            if known and known.weight >= piece.weight:
                continue
            if is_library or piece.dialect is Dialect.TF2 or self._scales.may_run(piece):
                found[piece.dialect] = self._scales.discounted(piece)
            elif not known and self._project.original_outlines[piece.path].usage.has_main_guard:
                # Such a script is a module too, which may be loaded by a name made at run time.
                found[piece.dialect] = piece._replace(weight=Weight.HINT)
        return list(found.values())

    def _by_neighbours(
        self, rulings: Mapping[str, Ruling], in_script: frozenset[str]
    ) -> dict[str, Ruling]:
        """A module that no script is seen to load belongs to those beside it, if they agree.

        So does any file beside TF2 code, since nothing is then changed in it.
        """
        beside: dict[str, dict[Dialect, Evidence]] = defaultdict(dict)
        for path, ruling in rulings.items():
            for piece in ruling.evidence:
                hint = Evidence(piece.dialect, Weight.HINT, NEIGHBOURS)
                beside[dirname(path)][piece.dialect] = hint
        return {
            path: settle(list(hints.values()))
            for path, ruling in rulings.items()
            if not ruling.evidence and len(hints := beside[dirname(path)]) == 1
            if path not in in_script or Dialect.TF2 in hints
        }


def _folders(path: str) -> list[str]:
    """From the file's own upwards."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]


def _may_be_eager_tf1(outline: Outline) -> bool:
    names = (use.rpartition(".")[2] for use in outline.uses)
    return "enable_eager_execution" in outline.attributes.union(names)


def find_upgrades(outlines: Mapping[str, Outline], graph: ImportGraph) -> dict[str, Upgrade]:
    """For each file whose program writes `tf.compat.v1.` out, as tf_upgrade_v2 does."""
    spelled_out = (
        path
        for path, outline in outlines.items()
        if V1 not in outline.imports and any(name.startswith(V1) for name in outline.usage.names)
    )
    upgrades = {}
    for path in graph.programs_with(spelled_out):
        old = filter(is_tf1_name, outlines[path].usage.names)
        is_whole = all(any(f"{part}." in f"{name}." for part in _NOT_UPGRADED) for name in old)
        upgrades[path] = Upgrade.WHOLE if is_whole else Upgrade.PARTLY
    return upgrades
