"""What in a file shows that it was written for TF1, or for TF2."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.catalog import V1
from tfmigrate.codemods.analysis.apis.graph_api import needs_graph
from tfmigrate.codemods.analysis.guards import (
    TF1,
    TF2,
    TF_VERSION_NAMES,
    is_for_one_tensorflow,
    refuses,
)
from tfmigrate.codemods.analysis.programs.evidence import Evidence, Weight, shown_by
from tfmigrate.codemods.analysis.programs.keras_signs import keras_evidence
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.usage import unbound_names
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import Module, api_name

ITERATOR_METHODS = frozenset({"make_one_shot_iterator", "make_initializable_iterator"})
SWITCHES = frozenset({"tf.disable_v2_behavior", "tf.disable_eager_execution"})
PATCHED = "the switch to `compat.v1`"  # By hand: a rewrite keeps `import tensorflow as tf`.
# These two only count where the rest of the program does not explain them.
EAGER_CODE, UNSWITCHED = "eager code", "a graph without `disable_v2_behavior`"

_EAGER_MEMBERS = {"numpy", "as_numpy_iterator"}
_EAGER_NAMES = {"tf.GradientTape", "tf.function"}
# TF2 programs use these to configure devices, clear Keras or read a frozen graph.
_INCIDENTAL = re.compile(r"tf\.(\w*Session|\w*_default_graph|keras\..*|data\..*|profiler\..*)$")
# The tables describe tf-keras, which lacks these.
_KERAS_3 = re.compile(
    r"(tensorflow\.)?keras\.(ops|random|tree|config|distribution|quantizers|dtype_policies|src"
    r"|Layer|Variable|KerasTensor|Operation|Function|StatelessScope|saving)(\.|$)"
)
# As text, "1.15" is less than "1.4". So a demand for TF2 must refuse this version too.
_HIGHEST_TF1 = TF1._replace(tensorflow="1.99.0")

_Sign = tuple[Dialect, Weight]


def tensorflow_signs(module: Module) -> list[Evidence]:
    """A scan: for each function, the heaviest evidence of each kind."""
    found: dict[tuple[Dialect, str | None, str], Evidence] = {}
    for node, what, (dialect, weight) in _candidates(module):
        piece = shown_by(module, node, dialect, what, weight)
        if piece is None:
            continue
        if piece.function is not None and dialect is Dialect.TF1 and not _builds_graph(what):
            piece = piece._replace(weight=min(piece.weight, Weight.SIGN))
        key = dialect, piece.function, what if what in (EAGER_CODE, UNSWITCHED, PATCHED) else ""
        is_heavier = key not in found or found[key].weight < piece.weight
        if is_heavier and not is_for_one_tensorflow(module, node):
            found[key] = piece
    return list(found.values())


def _builds_graph(what: str) -> bool:
    return needs_graph(what.strip("`"))


def _candidates(module: Module) -> Iterator[tuple[ast.AST, str, _Sign]]:
    tree = module.tree
    imported = [(alias, module.import_target(alias)) for alias in tree.nodes(ast.alias)]
    named: list[tuple[ast.AST, str]] = [*imported, *module.references]
    named = [use for use in named if use[1].startswith(("tensorflow", "tf_slim", "keras"))]
    has_keras = any("keras" in name for _, name in named)
    is_patched = any(name == V1 for _, name in imported)
    builds_graph = is_patched and any(_awaits_graph_mode(name, has_keras) for _, name in named)
    for node, name in named:
        if name.startswith("tensorflow") and name.endswith(".*"):
            starred = (name[:-1] + bare for bare in sorted(unbound_names(module)))
            yield from ((node, _shown(n), sign) for n in starred if (sign := _date_of(n)))
        if api_name(name) in _EAGER_NAMES:
            yield node, EAGER_CODE, (Dialect.TF2, Weight.SIGN)
        elif api_name(name) in SWITCHES and is_patched and builds_graph:
            yield node, PATCHED, (Dialect.TF1, Weight.SIGN)
        elif name == "tensorflow.compat.v2" and getattr(node, "asname", "") == "tf":
            yield node, "`compat.v2` as `tf`", (Dialect.TF2, Weight.SIGN)
        elif sign := _date_of(name):
            yield node, _shown(name), sign
        elif _awaits_graph_mode(name, has_keras):
            yield node, UNSWITCHED, (Dialect.TF1, Weight.HINT)
        call = tree.call_of(node)
        for keyword in call.keywords if call else ():
            if keyword.arg and (sign := _date_of_keyword(name, keyword.arg)):
                yield node, f"`{keyword.arg}=` of {_shown(name)}", sign
    yield from _members(module, uses_tensorflow=bool(named))
    # TF1 ended with Python 3.7, where hardly anyone postponed annotations.
    recent: list[ast.AST] = [*tree.nodes(ast.NamedExpr), *tree.nodes(ast.Match)]
    recent += (alias for alias, name in imported if name == "__future__.annotations")
    yield from ((node, "recent Python", (Dialect.TF2, Weight.SIGN)) for node in recent[:1])
    if has_keras:
        yield from _keras_files(module)
        yield from keras_evidence(module)
    if any(api_name(name).startswith(TF_VERSION_NAMES) for _, name in named):
        yield from _demands(module)


def _shown(qualified: str) -> str:
    return f"`{api_name(qualified)}`"


def _members(module: Module, uses_tensorflow: bool) -> Iterator[tuple[ast.AST, str, _Sign]]:
    tree = module.tree
    for node in tree.nodes(ast.Attribute):
        if node.attr in _EAGER_MEMBERS and uses_tensorflow and tree.call_of(node):
            yield node, EAGER_CODE, (Dialect.TF2, Weight.SIGN)
        elif node.attr == "test_session" and uses_tensorflow:
            yield node, "`.test_session()`", (Dialect.TF1, Weight.HINT)
        elif node.attr in ITERATOR_METHODS and not module.api(node).startswith("tf."):
            own = {function.name for function in tree.nodes(ast.FunctionDef)}
            if node.attr not in own and type(node.ctx) is ast.Load:
                yield node, f"`.{node.attr}()`", (Dialect.TF1, Weight.SIGN)


def _keras_files(module: Module) -> Iterator[tuple[ast.AST, str, _Sign]]:
    """Old programs gave this suffix to HDF5 files, so it is no more than a hint."""
    for node in module.tree.nodes(ast.Constant):
        if isinstance(node.value, str) and node.value.endswith(".keras") and " " not in node.value:
            yield node, "a `.keras` file", (Dialect.TF2, Weight.HINT)


def _demands(module: Module) -> Iterator[tuple[ast.AST, str, _Sign]]:
    for statement in module.tree.root.body:
        stops_tf1, stops_tf2 = (refuses(module, statement, version) for version in (TF1, TF2))
        if stops_tf2 and not stops_tf1:
            yield statement, "the test of the version", (Dialect.TF1, Weight.SIGN)
        elif stops_tf1 and not stops_tf2 and refuses(module, statement, _HIGHEST_TF1):
            yield statement, "the test of the version", (Dialect.TF2, Weight.SIGN)


@cache
def _date_of(qualified: str) -> _Sign | None:
    if _KERAS_3.match(qualified):
        return Dialect.TF2, Weight.PROOF
    if not catalog.is_tensorflow(qualified):
        return None
    if is_tf1_name(qualified):
        # TF2 still had Keras's own old names, and Estimator, for years.
        lived_on = qualified.startswith(("tensorflow.keras", "tensorflow.estimator"))
        return Dialect.TF1, Weight.HINT if lived_on else Weight.PROOF
    if _is_tf2_name(qualified):
        return Dialect.TF2, Weight.PROOF
    if qualified.startswith("tensorflow.contrib"):  # It has no successor, and stays in the code.
        return Dialect.TF1, Weight.HINT
    if api_name(qualified) in SWITCHES or qualified.startswith("tensorflow.compat.v2"):
        return Dialect.TF2, Weight.HINT
    return None


@cache
def is_tf1_name(qualified: str) -> bool:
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
    moved |= fate == "differs" and catalog.is_estimator(qualified) and not entry.is_module
    return not qualified.startswith(V1) and (moved or fate in ("v1", "gone"))


def _is_tf2_name(qualified: str) -> bool:
    plain = not qualified.startswith((V1, "tf_slim", "tensorflow.python", "tensorflow.contrib"))
    return plain and catalog.fate(catalog.public_name(qualified)) == "new"


@cache
def _date_of_keyword(callee: str, keyword: str) -> _Sign | None:
    is_plain = callee.startswith("tensorflow.") and not callee.startswith(V1)
    public = catalog.public_name(callee) if is_plain else ""
    found = catalog.signatures(public) if catalog.fate(public) in ("same", "differs") else None
    if found and keyword in found.tf1 and not _takes(found.tf2, keyword):
        return Dialect.TF1, Weight.HINT if public.startswith("keras") else Weight.PROOF
    if found and keyword in found.tf2 and not _takes(found.tf1, keyword):
        is_public = callee == f"tensorflow.{public}"
        return (Dialect.TF2, Weight.SIGN) if is_public else None
    return None


def _takes(parameters: list[str], keyword: str) -> bool:
    return not parameters or keyword in parameters or any(n.startswith("**") for n in parameters)


@cache
def _awaits_graph_mode(qualified: str, has_keras: bool) -> bool:
    """Whether it builds a graph, and is spelled with `compat.v1` as TF 1.15 advised."""
    name = api_name(qualified)
    if name in ("tf.keras.backend.gradients", "tf.python.client.session.Session"):
        return True
    if not (qualified.startswith((V1, "tf_slim")) and needs_graph(name)):
        return False
    return not _INCIDENTAL.match(name) or (name == "tf.Session" and not has_keras)


def makes_iterators(outline: Outline) -> frozenset[str]:
    """Those of a TF1 dataset's iterator methods that the file names, and does not define."""
    return (ITERATOR_METHODS & outline.attributes) - outline.members - outline.definitions
