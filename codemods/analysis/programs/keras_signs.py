"""What in a file shows that it was written for standalone Keras 2, and for which version."""

import ast
from collections.abc import Iterator
from enum import Enum

from tfmigrate.codemods.analysis.apis.old_keras import is_standalone, old_name
from tfmigrate.codemods.analysis.programs.evidence import Weight
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import Module

Dated = tuple[ast.AST, str, tuple[Dialect, Weight]]

_OLD_METHODS = {"fit_generator", "evaluate_generator", "predict_generator"}
_OLD_METHODS |= {"predict_classes", "predict_proba", "_keras_shape"}
_OLD_KEYWORDS = {"lr", "decay", "period", "input_length"}
_KERAS_1 = {"nb_epoch", "samples_per_epoch", "border_mode", "subsample", "dim_ordering"}
_KERAS_1 |= {"W_regularizer", "nb_filter", "filter_length", "pool_length", "dropout_W"}
_FOR_KERAS_3 = ("keras_hub", "keras_cv", "keras_nlp", "keras_rs", "keras_tuner")
_HINT, _SIGN = (Dialect.TF1, Weight.HINT), (Dialect.TF1, Weight.SIGN)


class KerasRelease(Enum):
    """What code shows of its version, the firmest first. Each has that version as its value."""

    NAMES_OF_2_3 = "2.3.1", "a name or keyword of 2.3"
    MERGE = "2.1.6", "its `Merge`"
    LOGS_ACC = "2.2.4", "the key `acc`"
    LOGS_ACCURACY = "2.3.1", "the key `accuracy`"


def _named(module: Module) -> list[tuple[ast.AST, str]]:
    """The imports and uses of standalone Keras."""
    imported = [(alias, module.import_target(alias)) for alias in module.tree.nodes(ast.alias)]
    return [use for use in (*imported, *module.references) if is_standalone(use[1])]


def keras_evidence(module: Module) -> Iterator[Dated]:
    """Code for Keras 2.3 may be TF2's as well, so what both had is no hint there."""
    if not (named := _named(module)):
        return
    is_late = not keras_releases(module).isdisjoint(
        [KerasRelease.NAMES_OF_2_3, KerasRelease.LOGS_ACCURACY]
    )
    for dated in _dated(module, named):
        if not (is_late and dated[2] == _HINT):
            yield dated


def _dated(module: Module, named: list[tuple[ast.AST, str]]) -> Iterator[Dated]:
    tree = module.tree
    for node, qualified in named:
        name = old_name(qualified)
        if name.is_among("later"):
            yield node, f"`{name.dotted}`", (Dialect.TF2, Weight.PROOF)
        elif name.is_in_lost_module:
            yield node, f"`{name.module}`", _SIGN
        elif not name.is_in_keras_3:
            yield node, f"`{name.dotted}`", _HINT
        call = tree.call_of(node)
        for keyword in call.keywords if call else ():
            if keyword.arg in ("init", "input", "output"):
                yield keyword, f"`{keyword.arg}=`", _SIGN
            elif keyword.arg in _OLD_KEYWORDS:
                yield keyword, f"`{keyword.arg}=`", _HINT
    yield from ((k, f"`{k.arg}=`", _SIGN) for k in tree.nodes(ast.keyword) if k.arg in _KERAS_1)
    members = (node for node in tree.nodes(ast.Attribute) if node.attr in _OLD_METHODS)
    yield from ((node, f"`.{node.attr}`", _HINT) for node in members)
    yield from (
        (node, f"the key `{key}`", _HINT) for node, key in _keys(module) if key.endswith("acc")
    )
    for alias in tree.nodes(ast.alias):
        target = module.import_target(alias)
        if target.partition(".")[0] in _FOR_KERAS_3:
            yield alias, f"`{target}`", (Dialect.TF2, Weight.SIGN)
        elif target.startswith("__future__.") and alias.name != "annotations":
            yield alias, f"Keras beside `{target}`", _HINT
    if module.source.repaired:
        yield named[0][0], "Keras in Python 2", _SIGN


def _keys(module: Module) -> Iterator[tuple[ast.AST, str]]:
    """Where the file names the accuracy in Keras's logs."""
    for node in module.tree.nodes(ast.Constant):
        is_index = node.value in ("acc", "accuracy") and _is_in_history(module, node)
        if is_index or node.value in ("val_acc", "val_accuracy"):
            yield node, str(node.value)


def _is_in_history(module: Module, key: ast.Constant) -> bool:
    match module.tree.parents[key]:
        case ast.Subscript(ast.Attribute(attr="history") | ast.Name("logs" | "history")):
            return True
        case ast.Call(ast.Attribute(ast.Name("logs"), "get")):
            return True
    return False


def keras_releases(module: Module) -> frozenset[KerasRelease]:
    """A scan."""
    found = {
        KerasRelease.LOGS_ACC if key.endswith("acc") else KerasRelease.LOGS_ACCURACY
        for _, key in _keys(module)
    }
    for node, qualified in _named(module):
        name, call = old_name(qualified), module.tree.call_of(node)
        has_rate = call and any(keyword.arg == "learning_rate" for keyword in call.keywords)
        if name.is_among("since_2_3") or (has_rate and name.module == "keras.optimizers"):
            found.add(KerasRelease.NAMES_OF_2_3)
        elif name.name == "Merge" or (call and qualified.endswith(".merge")):
            found.add(KerasRelease.MERGE)
    return frozenset(found)
