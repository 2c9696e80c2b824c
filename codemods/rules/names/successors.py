"""Chooses what one use of a public TF 1.15 name becomes."""

import ast
import re
from enum import Enum
from typing import NamedTuple

from tfmigrate.codemods.analysis import catalog
from tfmigrate.codemods.analysis.arguments import Argument, bind, is_spread, values_of
from tfmigrate.codemods.analysis.catalog import TF, Target
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.syntax.module import Module

from . import arguments
from .reviewed import CASTS, DATASETS, NATIVE

STANDARDIZATION = "image.per_image_standardization"
_COSINE = Target("tfmigrate_compat.tf1_losses", "cosine_similarity")
# Even `compat.v1` computes something else for these.
_OLD_RESULTS = {
    STANDARDIZATION: Target("tfmigrate_compat.tf1_image", "per_image_standardization"),
    "keras.losses.CosineSimilarity": _COSINE._replace(path="CosineSimilarity"),
    **{f"keras.losses.cosine{suffix}": _COSINE for suffix in ("", "_proximity", "_similarity")},
    **{f"keras.metrics.cosine{suffix}": _COSINE for suffix in ("", "_proximity")},
}
_UPGRADED_RATE = re.compile(r"1 - \(.*\)", re.DOTALL)  # As tf_upgrade_v2 turns keep_prob into rate.


class Dialect(Enum):
    """Which version's meaning a file intends, where both versions have a name."""

    TF1 = 1
    TF2 = 2
    UNKNOWN = 3


class Choice(NamedTuple):
    target: Target
    labels: arguments.Labels = []
    dtype: str = ""  # A last argument to add.


def in_v1(public: str) -> Target:
    return Target(TF, f"compat.v1.{public}".rstrip("."))


def with_old_variable_names(public: str | None) -> Target | None:
    """The shim's layer, for one that Keras now builds under other names."""
    package, _, layer = (public or "").rpartition(".")
    is_recurrent = package == "keras.layers" and layer in ("GRU", "LSTM", "RNN", "SimpleRNN")
    return Target("tfmigrate_compat.tf1_keras", layer) if is_recurrent else None


def for_value(public: str, is_module: bool, dialect: Dialect) -> Target:
    """The successor of a name whose calls the source does not show."""
    fate = catalog.fate(public) if public else "same"
    if public in _OLD_RESULTS and dialect is Dialect.TF1:
        return _OLD_RESULTS[public]
    if fate.startswith("="):
        kept = dialect is not Dialect.TF1 and public.startswith("keras.optimizers.")
        return Target(TF, public if kept else fate[1:])
    if fate in ("same", "new") or public in DATASETS:
        return Target(TF, public)
    if fate == "differs" and (is_module or dialect is not Dialect.TF1):
        return Target(TF, public)
    return in_v1(public)


def for_call(module: Module, public: str, call: ast.Call, dialect: Dialect) -> Choice:
    if public == "nn.dropout":
        dialect = _dialect_of_dropout(module, call, dialect)
    if (
        public == STANDARDIZATION
        and call.args
        and Facts.of(module).types_of(call.args[0]).is_floating
    ):
        return Choice(Target(TF, public))
    target = for_value(public, False, dialect)
    signatures = catalog.signatures(public)
    if signatures is None or (target.path == public and dialect is not Dialect.TF1):
        return Choice(target)
    bound = bind(call, signatures.tf1)
    if bound is None:
        is_tf2 = catalog.fate(public) == "differs" and bind(call, signatures.tf2)
        return Choice(Target(TF, public) if is_tf2 else target)
    if not is_spread(call) and (native := _native(module, public, call, bound)):
        return native
    return Choice(target, drift(public, call))


def drift(public: str, call: ast.Call) -> arguments.Labels:
    """Keywords for arguments whose place has moved since 1.15 even in `compat.v1`."""
    signatures = catalog.signatures(public)
    if (
        not signatures
        or "*args" in signatures.v1
        or any(isinstance(a, ast.Starred) for a in call.args)
    ):
        return []
    bound = bind(call, signatures.tf1) or {}
    renamed = _RENAMED_IN_V1.get(public, {})
    return arguments.relabel(bound, signatures.v1, renamed) or []


_RENAMED_IN_V1 = {
    "config.experimental.set_virtual_device_configuration": {"virtual_devices": "logical_devices"},
    "keras.preprocessing.text.one_hot": {"text": "input_text"},
    "keras.preprocessing.text.text_to_word_sequence": {"text": "input_text"},
    "keras.regularizers.l1": {"l": "l1"},
    "keras.regularizers.l2": {"l": "l2"},
    "random.experimental.create_rng_state": {"algorithm": "alg"},
}


def _native(
    module: Module, public: str, call: ast.Call, bound: dict[str, Argument]
) -> Choice | None:
    if public in CASTS and len(call.args) == 1 and not call.keywords:
        after = module.text[module.span(call.args[0])[1] : module.span(call)[1]]
        if after and not after.strip(") "):
            return Choice(Target(TF, "cast"), dtype=CASTS[public])
    native = NATIVE.get(public)
    if native is None or (native.holds and not native.holds(values_of(bound))):
        return None
    signatures = catalog.signatures(native.name)
    assert signatures is not None
    labels = arguments.relabel(bound, signatures.tf2, native.keywords)
    return None if labels is None else Choice(Target(TF, native.name), labels)


def _dialect_of_dropout(module: Module, call: ast.Call, dialect: Dialect) -> Dialect:
    """The second argument was the share to keep, and is now the share to drop."""
    second = module.code(call.args[1]) if len(call.args) > 1 else ""
    if _UPGRADED_RATE.fullmatch(second) and ".compat.v1." in module.text:
        return Dialect.TF2
    names_it = isinstance(call.args[1], ast.Name | ast.Attribute) if second else False
    return Dialect.TF1 if names_it and "keep" in second.lower() else dialect
