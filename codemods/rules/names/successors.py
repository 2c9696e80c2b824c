"""Chooses what one use of a public TF 1.15 name becomes."""

import ast
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.catalog import TF, Target
from tfmigrate.codemods.analysis.arguments import Argument, bind, is_spread, values_of
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.programs.dialects import Upgrade
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import Module

from .reviewed import CASTS, DATASETS, NATIVE, RENAMED_IN_V1

Labels = Sequence[tuple[Argument, str]]  # Arguments, each with the keyword that it must get.

STANDARDIZATION = "image.per_image_standardization"
_COSINE = Target("tfmigrate_compat.tf1_losses", "cosine_similarity")
# Even `compat.v1` computes something else for these.
OLD_RESULTS = {
    STANDARDIZATION: Target("tfmigrate_compat.tf1_image", "per_image_standardization"),
    "keras.losses.CosineSimilarity": _COSINE._replace(path="CosineSimilarity"),
    **{f"keras.losses.cosine{suffix}": _COSINE for suffix in ("", "_proximity", "_similarity")},
    **{f"keras.metrics.cosine{suffix}": _COSINE for suffix in ("", "_proximity")},
}


class Choice(NamedTuple):
    target: Target
    labels: Labels = ()
    dtype: str = ""  # A last argument to add.


def in_v1(public: str) -> Target:
    return Target(TF, f"compat.v1.{public}".rstrip("."))


def with_old_variable_names(public: str | None) -> Target | None:
    """The shim's layer, for one that Keras now builds under other names."""
    package, _, layer = (public or "").rpartition(".")
    is_recurrent = package == "keras.layers" and layer in ("GRU", "LSTM", "RNN", "SimpleRNN")
    return Target("tfmigrate_compat.tf1_keras", layer) if is_recurrent else None


@cache
def for_value(public: str, is_module: bool, dialect: Dialect) -> Target:
    """The successor of a name whose calls the source does not show."""
    fate = catalog.fate(public) if public else "same"
    if public in OLD_RESULTS and dialect is Dialect.TF1:
        return OLD_RESULTS[public]
    if fate.startswith("="):
        kept = dialect is not Dialect.TF1 and public.startswith("keras.optimizers.")
        return Target(TF, public if kept else fate[1:])
    if fate in ("same", "new") or public in DATASETS:
        return Target(TF, public)
    if fate == "differs" and (is_module or dialect is not Dialect.TF1):
        return Target(TF, public)
    return in_v1(public)


def for_call(module: Module, public: str, call: ast.Call, dialect: Dialect) -> Choice:
    image = call.args[0] if public == STANDARDIZATION and call.args else None
    if image and Facts.of(module).types_of(image).is_floating:
        return Choice(Target(TF, public))
    target = for_value(public, False, dialect)
    signatures = catalog.signatures(public)
    if signatures is None or (target.path == public and dialect is not Dialect.TF1):
        return Choice(target)
    if public not in NATIVE and public not in CASTS and catalog.fate(public) != "differs":
        return Choice(target, drift(public, call))
    bound = bind(call, signatures.tf1)
    if bound is None:
        is_tf2 = catalog.fate(public) == "differs" and bind(call, signatures.tf2)
        return Choice(Target(TF, public) if is_tf2 else target)
    native = None if is_spread(call) else _native(public, call, bound)
    # Once the owner has named TF1, a later run would read a TF2 name that both have as TF1's.
    if native and not (dialect is Dialect.UNKNOWN and _is_read_differently(native.target.path)):
        return native
    return Choice(target, drift(public, call))


def _is_read_differently(public: str) -> bool:
    return catalog.fate(public) == "differs" and public not in NATIVE


def drift(public: str, call: ast.Call) -> Labels:
    """Keywords for arguments whose place has moved since 1.15 even in `compat.v1`."""
    signatures = catalog.signatures(public)
    if not signatures or signatures.tf1 == signatures.v1[: len(signatures.tf1)]:
        return ()
    if "*args" in signatures.v1 or ast.Starred in map(type, call.args):
        return ()
    bound = bind(call, signatures.tf1) or {}
    return _labels(bound, signatures.v1, RENAMED_IN_V1.get(public, {})) or ()


def _native(public: str, call: ast.Call, bound: dict[str, Argument]) -> Choice | None:
    if public in CASTS and len(call.args) == 1 and not call.keywords:
        return Choice(Target(TF, "cast"), dtype=CASTS[public])
    native = NATIVE.get(public)
    if native is None or (native.holds and not native.holds(values_of(bound))):
        return None
    signatures = catalog.signatures(native.name)
    assert signatures is not None
    labels = _labels(bound, signatures.tf2, native.keywords)
    return None if labels is None else Choice(Target(TF, native.name), labels)


def _labels(
    bound: Mapping[str, Argument], parameters: Sequence[str], renamed: Mapping[str, str]
) -> Labels | None:
    """The keywords that make the same call to another signature; None if it lacks a parameter."""
    names = [renamed.get(name, name) for name in bound]
    takes_any = any(name.startswith("**") for name in parameters)
    if len(set(names)) < len(names) or not (takes_any or set(names) <= set(parameters)):
        return None
    labels: list[tuple[Argument, str]] = []
    for index, (name, argument) in enumerate(zip(names, bound.values(), strict=True)):
        if isinstance(argument, ast.keyword):
            if argument.arg != name:
                labels.append((argument, name))
        elif labels or list(parameters[index : index + 1]) != [name]:
            labels.append((argument, name))
    return labels


def dropout_dialect(share: ast.expr, dialect: Dialect, upgrade: Upgrade) -> tuple[Dialect, bool]:
    """How to read dropout's second argument, and whether all the evidence agrees.

    It was the share to keep, and is the share to drop. tf_upgrade_v2 makes `1 - x` of an `x`.
    """
    match share:
        case ast.BinOp(ast.Constant(int(1)), ast.Sub(), rest) if dialect is Dialect.TF1:
            if _says_keep(rest):
                return (dialect, False) if upgrade is Upgrade.NONE else (Dialect.TF2, True)
            return Dialect.TF2 if upgrade is Upgrade.WHOLE else dialect, upgrade is Upgrade.NONE
    if _says_keep(share):
        return Dialect.TF1, dialect is not Dialect.TF2
    return dialect, dialect is not Dialect.UNKNOWN


def _says_keep(node: ast.expr) -> bool:
    return "keep" in getattr(node, "attr", getattr(node, "id", "")).lower()
