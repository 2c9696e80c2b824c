"""Gathers the evidence that lies outside the code: pins, originals and the owner's answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.programs.evidence import Background, Past
from tfmigrate.codemods.engine.mapper import Mapper
from tfmigrate.codemods.engine.reading import ReadFile, ReadJob, project_of, read_file
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.formats import pins
from tfmigrate.codemods.formats.environment.shipping import declares_package
from tfmigrate.codemods.syntax.source import Source


@dataclass(frozen=True)
class Knowledge:
    """What the caller knows about the code, beyond its text."""

    stated: frozenset[Dialect] = frozenset()  # What its owner says that it was written for.
    past: Mapping[str, Past] = field(default_factory=dict)
    pin_files: Mapping[str, str] = field(default_factory=dict)  # The texts of those around it.
    compiled_files: frozenset[str] = frozenset()  # Paths that pass `is_compiled`.


def is_compiled(path: str) -> bool:
    """Whether the file may be an extension module, or the source of one."""
    return path.endswith((".c", ".cc", ".cpp", ".cu", ".pyd", ".pyx", ".so"))


def background_of(
    texts: Mapping[str, str], files: list[ReadFile], known: Knowledge, mapper: Mapper
) -> Background:
    old_texts = {path: past.original for path, past in known.past.items() if past.original}
    originals = _read_originals(old_texts, files, mapper)
    scripts = (Source(*item) for item in known.pin_files.items() if not pins.holds_pins(item[0]))
    found = {
        path: pins.pins_of_text(old_texts.get(path, text))
        for path, text in {**texts, **known.pin_files}.items()
        if pins.holds_pins(path)
    }
    for file in [*files, *originals, *(read_file(ReadJob(script, None)) for script in scripts)]:
        if file.notebook:
            found[file.path] = file.notebook.pins()
        elif in_script := file.scans.get(pins.pins_of_script):
            found[file.path] = in_script
    return Background(
        known.stated,
        pins.by_folder(found, (file.path for file in files)),
        known.past,
        {file.path: file.outline for file in originals if file.outline},
        {file.path: file.scans for file in originals},
        any(declares_package(*file) for file in texts.items()),
        pins.old_pillow({**texts, **known.pin_files, **old_texts}, (file.path for file in files)),
        known.compiled_files,
        pins.pins_networkx_1({**texts, **known.pin_files}),
    )


def _read_originals(
    texts: Mapping[str, str], files: list[ReadFile], mapper: Mapper
) -> list[ReadFile]:
    if not texts:
        return []
    graph = project_of(files).graph
    jobs = [
        ReadJob(Source(path, texts[path]), None, graph.borrowed(path))
        for path in sorted(texts.keys() & graph.outlines.keys())
    ]
    return [file for file in (mapper.map(read_file, jobs) if jobs else ()) if file.outline]
