"""Tells TF1 code from TF2 code, for the calls that both accept and read differently."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import cache

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.catalog import V1
from tfmigrate.codemods.analysis.apis.graph_api import needs_graph
from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.syntax.module import api_name

_SWITCHES = frozenset({"tf.disable_v2_behavior", "tf.disable_eager_execution"})
ITERATOR_METHODS = frozenset({"make_one_shot_iterator", "make_initializable_iterator"})
_EAGER_MEMBERS = {"numpy", "as_numpy_iterator"}
_EAGER_NAMES = {"tf.GradientTape", "tf.function"}
_NOT_UPGRADED = re.compile(r"\.(contrib|estimator|flags|keras)\b")  # By tf_upgrade_v2.
# TF2 programs use these to configure devices, clear Keras or read a frozen graph.
_INCIDENTAL = re.compile(r"tf\.(\w*Session|\w*_default_graph|keras\..*|data\..*|profiler\..*)$")


class Dialect(Enum):
    """Which version's meaning a file intends, where both versions have a name."""

    TF1 = auto()
    TF2 = auto()
    UNKNOWN = auto()


class Upgrade(Enum):
    """How much of a file looks as tf_upgrade_v2 leaves it."""

    NONE = auto()
    PARTLY = auto()  # It still has names that the tool renames.
    WHOLE = auto()


def find_dialects(outlines: Mapping[str, Outline], graph: ImportGraph) -> dict[str, Dialect]:
    """A file's own code decides; failing that its program, then the tree."""
    old = {path for path, outline in outlines.items() if _fails_on_tf2(outline)}
    new = {path for path, outline in outlines.items() if _looks_like_tf2(outline)} - old
    switched = {path for path, outline in outlines.items() if outline.uses & _SWITCHES}
    running = graph.programs_with(new | switched)
    old |= {path for path in outlines.keys() - running if _awaits_graph_mode(outlines[path])}
    with_old = graph.programs_with(old)
    dialects = {}
    for path in outlines:
        if path in with_old and path not in new:
            dialects[path] = Dialect.TF1
        elif path in running:
            dialects[path] = Dialect.TF2
        else:
            dialects[path] = Dialect.TF1 if old and not new else Dialect.UNKNOWN
    return dialects


def find_upgrades(outlines: Mapping[str, Outline], graph: ImportGraph) -> dict[str, Upgrade]:
    """For each file whose program writes `tf.compat.v1.` out, as tf_upgrade_v2 does."""
    spelled_out = (
        path
        for path, outline in outlines.items()
        if V1 not in outline.imports and any(name.startswith(V1) for name in outline.usage.names)
    )
    upgrades = {}
    for path in graph.programs_with(spelled_out):
        old = filter(_is_tf1_name, outlines[path].usage.names)
        upgrades[path] = Upgrade.WHOLE if all(map(_NOT_UPGRADED.search, old)) else Upgrade.PARTLY
    return upgrades


def makes_iterators(outline: Outline) -> frozenset[str]:
    """Those of a TF1 dataset's iterator methods that the file names, and does not define."""
    return (ITERATOR_METHODS & outline.attributes) - outline.members - outline.definitions


def _fails_on_tf2(outline: Outline) -> bool:
    usage = outline.usage
    return (
        any(map(_is_tf1_name, usage.names))
        or any(_is_tf1_keyword(*pair) for pair in usage.keywords)
        or any(f"tf.data.{method}" not in outline.uses for method in makes_iterators(outline))
    )


@cache
def _is_tf1_name(qualified: str) -> bool:
    """Only names that the rewrite removes count, or its result would still look like TF1."""
    if qualified.startswith(("tf_slim", "tensorflow.python", "tensorflow.core")):
        return False
    entry = catalog.lookup(qualified)
    if catalog.without_v1(qualified).startswith("tensorflow.contrib"):
        return not entry.is_gone
    if qualified.startswith("tensorflow.data.Iterator.from_"):
        return True
    fate = catalog.fate(entry.public or "")
    moved = fate.startswith("=") and not qualified.startswith("tensorflow.keras.optimizers")
    return not qualified.startswith(V1) and (moved or fate in ("v1", "gone"))


@cache
def _is_tf1_keyword(callee: str, keyword: str) -> bool:
    public = None if callee.startswith((V1, "tf_slim")) else catalog.lookup(callee).public
    if public and keyword == "lr":
        return public.startswith("keras.optimizers.") and catalog.fate(public).startswith("=")
    found = catalog.signatures(public) if public and catalog.fate(public) == "differs" else None
    if not found or any(name.startswith("**") for name in found.tf2):
        return False
    return keyword in found.tf1 and keyword not in found.tf2


def _looks_like_tf2(outline: Outline) -> bool:
    if not outline.usage.names or outline.usage.enables_eager:
        return False
    return bool(outline.attributes & _EAGER_MEMBERS or outline.uses & _EAGER_NAMES) or any(
        map(_is_tf2_name, outline.usage.names)
    )


@cache
def _is_tf2_name(qualified: str) -> bool:
    if qualified.startswith("tensorflow.compat.v2"):
        return True
    plain = not qualified.startswith((V1, "tf_slim", "tensorflow.python", "tensorflow.contrib"))
    return plain and catalog.fate(catalog.lookup(qualified).public or "") == "new"


def _awaits_graph_mode(outline: Outline) -> bool:
    """Spelled with `compat.v1` throughout, as TF 1.15 advised, but never switched."""
    explicit = (name for name in outline.usage.names if name.startswith((V1, "tf_slim")))
    graph_names = set(filter(needs_graph, map(api_name, explicit)))
    if not any(".keras" in name for name in outline.usage.names):
        graph_names = {name for name in graph_names if "_default_graph" not in name}
        return any(name == "tf.Session" or not _INCIDENTAL.match(name) for name in graph_names)
    return not all(map(_INCIDENTAL.match, graph_names))
