"""The strings by which some files may look up ops of a graph, going by their outlines."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from tfmigrate.codemods.analysis.programs.outline import Outline

# Each takes a graph that another script can have built.
_LOADERS = {
    *("import_graph_def", "import_meta_graph", "import_scoped_meta_graph", "GraphDef"),
    *("freeze_graph", "freeze_graph_with_def_protos", "from_frozen_graph", "from_saved_model"),
    *("readNetFromTensorflow", "load_v2", "strip_unused_from_files"),
}
# By its whole name, since programs call a saver or a reader of data `loader` too.
_LOADS_SAVED_MODEL = re.compile(r"^tf\..*saved_model\.load")
_FINDERS = {
    *("get_tensor_by_name", "get_operation_by_name", "as_graph_element", "get_operations"),
    *("convert_variables_to_constants", "extract_sub_graph", "remove_training_nodes"),
    *("optimize_for_inference", "strip_unused", "TransformGraph"),
}
_OF_SAVERS = "save/Const", "save/restore_all"
_OUTPUT = re.compile(r":(\d+|%d|\{\w*\})$")
_BUILDS_NAME = re.compile(r"(^|%[sd]|\}):\d$|\}_\{\w*\}:|%s_%d:")
_CAST = re.compile(r"\b(To(B?Float|Double|Int|Complex)\d*|Cast)(\b|_)")
_NUMBER = re.compile(r"(?<=[^_])_(\d*|%[ds]|\{\w*\})$")
# Such a string is taken for an op's name wherever it stands; a plain word only beside a lookup.
_DISTINCT = re.compile(r"[A-Z][a-z]|_\d|_batch$|batch_join$|/")


class Lookup(NamedTuple):
    """A string that may name an op."""

    name: str
    path: str
    scopes: tuple[str, ...]  # From the outermost, and then the op; without an import's prefix.
    is_tensor: bool  # It ends like `:0`.


class GraphReader(NamedTuple):
    """A file that loads the graph beside a checkpoint."""

    path: str
    files: tuple[str, ...]  # The names that it asks for; none if it puts them together.
    folder: str  # The nearest around it in which a file saves checkpoints; with its slash.


def graph_readers(outlines: Mapping[str, Outline]) -> Iterator[GraphReader]:
    savers = [
        path
        for path, outline in outlines.items()
        if _mentions(outline, {"Saver"}) and "save" in outline.attributes
    ]
    for path, outline in outlines.items():
        if _mentions(outline, {"import_meta_graph", "import_scoped_meta_graph"}):
            files = [text.rpartition("/")[2] for text in outline.strings if text.endswith(".meta")]
            is_whole = all(re.fullmatch(r"\w[\w.-]*\.meta", file) for file in files)
            folders = (f"{folder}/".removeprefix("./") for folder in PurePosixPath(path).parents)
            folder = next((f for f in folders if any(s.startswith(f) for s in savers)), "")
            yield GraphReader(path, tuple(sorted(files)) if is_whole else (), folder)


def without_number(name: str) -> str:
    """`add` for `add_2`, and for the `add_%d` or `add_` that such a name is built from."""
    return _NUMBER.sub("", name)


def loads_graph(outline: Outline) -> bool:
    return _mentions(outline, _LOADERS) or any(map(_LOADS_SAVED_MODEL.search, outline.uses))


def finds_ops(outline: Outline) -> bool:
    return (
        loads_graph(outline)
        or _mentions(outline, _FINDERS)
        or ("node" in outline.attributes and _mentions(outline, {"as_graph_def", "graph_def"}))
        or any(_BUILDS_NAME.search(text) for text in outline.strings if ":" in text)
    )


def names_a_cast(outline: Outline) -> bool:
    """Whether a string may be the name of an op like `ToFloat_1`, or of one like `Cast_1`."""
    return any(_CAST.search(text) for text in outline.strings if "To" in text or "Cast" in text)


def _mentions(outline: Outline, names: set[str]) -> bool:
    used = (name.rpartition(".")[2] for name in outline.uses)
    return not (names.isdisjoint(outline.attributes) and names.isdisjoint(used))


def lookups_in(outlines: Mapping[str, Outline]) -> list[Lookup]:
    finders = {path for path, outline in outlines.items() if finds_ops(outline)}
    loaders = (outlines[path] for path in finders if loads_graph(outlines[path]))
    texts = (text for outline in loaders for text in outline.strings)
    prefixes = {"import", *(without_number(text.rstrip("/")) for text in texts)}
    found = []
    for path, outline in outlines.items():
        for text in outline.strings:
            if _OUTPUT.search(text) or path in finders or (finders and _DISTINCT.search(text)):
                for name in (name.strip("^ ") for name in text.split(",")):
                    op, is_tensor = _OUTPUT.subn("", name)
                    known = prefixes if is_tensor or path in finders else {"import"}
                    readings = () if op in _OF_SAVERS else _readings(op.split("/"), known)
                    found += [Lookup(name, path, scopes, bool(is_tensor)) for scopes in readings]
    return sorted(found)


def _readings(parts: list[str], prefixes: set[str]) -> Iterator[tuple[str, ...]]:
    """The name as it stands, and without each start that an import can have given it."""
    yield tuple(parts)
    for length in range(1, len(parts)):
        start = "/".join(parts[:length])
        if without_number(start) in prefixes or re.search(r"^$|[%{]", start):
            yield tuple(parts[length:])
