"""The program as it was before any rewrite, made to run on the chosen TensorFlow."""

from dataclasses import dataclass
from pathlib import Path

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import Phase
from tfmigrate.errors import CommandError
from tfmigrate.layout import STORE, real
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.source_file import read
from tfmigrate.reading.workspace import locate
from tfmigrate.writing import journal
from tfmigrate.writing.undo import runs_around

_CHANGING_PIPELINES = {Phase.PROVIDERS, Phase.PIPELINES, Phase.SHIM, Phase.RUNNERS, Phase.EAGER}
# Real TensorFlow 1.15 runs on Python 3 here, and has lost the names from before 1.0 too.
_FOR_TF1 = {"python-2", "before-1.0"}


@dataclass(frozen=True)
class Original:
    sources: dict[str, str]  # From a module's real path to a file with the text to run instead.
    is_mapped: bool


def restore(path: Path, folder: Path, on_tf1: bool) -> Original:
    """Write the original's modules into the folder."""
    stored = _first_states(real(path))
    if not stored:
        raise CommandError(
            f"no {STORE} folder holds the original of {path}."
            " Run `tfmigrate rewrite` on it first, without --out"
        )
    tree = locate([path, *(file for file in stored if file.is_file())])
    files = {name: file for name, file in gather(tree, []).files.items() if name.endswith(".py")}
    folder.mkdir()
    sources = {}
    for index, (file, data) in enumerate(stored.items()):
        if file.is_relative_to(tree.root):
            copy = sources[str(file)] = folder / f"stored-{index}.py"
            copy.write_bytes(data)
            files[tree.name(file)] = read(copy)
    rules = {rule.name for rule in all_rules() if rule.phase not in _CHANGING_PIPELINES}
    texts = {name: file.text for name, file in files.items()}
    changed = rewrite_sources(texts, _FOR_TF1 if on_tf1 else rules).changed
    for index, (name, source) in enumerate(changed.items()):
        copy = sources[str(tree.root / name)] = folder / f"mapped-{index}.py"
        copy.write_bytes(files[name].encode(source))
    return Original({file: str(copy) for file, copy in sources.items()}, bool(changed))


def _first_states(target: Path) -> dict[Path, bytes]:
    found: dict[Path, bytes] = {}
    for run in runs_around({target}):
        steps = [s for s in journal.steps_of(run) if s.path.suffix == ".py" and not s.is_shim]
        contents = journal.originals_of(run, steps)
        for step in steps:
            if step.before:
                found.setdefault(step.path, contents[step.before])
    return found
