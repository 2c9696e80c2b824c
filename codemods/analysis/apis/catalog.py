"""Looks names up in the generated tables. scripts/build_name_tables.py writes them."""

import json
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

TF = "tensorflow"
V1 = "tensorflow.compat.v1"
ESTIMATOR = "tensorflow_estimator"
_PRIVATE_ROOTS = ("python", "core")
# Where the public modules are defined. Editors complete imports with these paths.
_API, _TF1_API = f"{TF}._api", f"{TF}._api.v1"


class Target(NamedTuple):
    """A name as the migrated program reaches it: a module to import, and attributes."""

    module: str
    path: str = ""

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.path}" if self.path else self.module

    def member(self, *attributes: str) -> "Target":
        return Target(self.module, ".".join([self.path, *attributes]).lstrip("."))


class Entry(NamedTuple):
    """The start of a dotted name that the tables know. Without `public` or `target`, it is gone."""

    length: int  # In parts.
    public: str | None = None  # The public name that it is, without `tf.`.
    target: Target | None = None
    is_module: bool = False

    @property
    def is_gone(self) -> bool:
        return self.public is None and self.target is None


class Signatures(NamedTuple):
    tf1: list[str]
    v1: list[str]
    tf2: list[str]


@cache
def table(name: str) -> dict[str, Any]:
    text = (Path(__file__).parent / "tables" / f"{name}.json").read_text(encoding="ascii")
    return dict(json.loads(text))


@cache
def _listed(key: str) -> frozenset[str]:
    return frozenset(table("public")[key])


def fate(public: str) -> str:
    """`same`, `=NEW_NAME`, `differs` (TF2 reuses the name), `v1`, `gone`, `new`, or empty."""
    return str(table("public")["fates"].get(public, ""))


@cache
def signatures(public: str) -> Signatures | None:
    """Parameter names, for a callable that is not the same in TF 1.15, `compat.v1` and TF2."""
    found = table("signatures").get(public)
    return Signatures(*(names.split() for names in found)) if found else None


def is_importable(module: str) -> bool:
    return module in _listed("importable")


def public_name(qualified: str) -> str:
    """The public name, without `tf.`, that any TensorFlow name stands for; or empty."""
    return lookup(qualified).public or ""


@cache
def is_estimator(qualified: str) -> bool:
    """Whether this name, or its successor, lies in the tensorflow-estimator package."""
    if not is_tensorflow(qualified):
        return False
    entry = lookup(qualified)
    home = entry.target.module if entry.target else entry.public or ""
    return home.partition(".")[0] in ("estimator", ESTIMATOR)


def loads_estimator(qualified: str) -> bool:
    """Whether importing it needs `tf.estimator`, as the tensorflow-hub that has `Module` does."""
    return is_estimator(qualified) or qualified.partition(".")[0] == "tensorflow_hub"


def is_tensorflow(qualified: str) -> bool:
    return qualified.partition(".")[0] in (TF, "tf_slim", ESTIMATOR)


@cache
def without_v1(qualified: str) -> str:
    while f"{qualified}.".startswith(f"{V1}."):
        qualified = TF + qualified[len(V1) :]
    return qualified


@cache
def lookup(qualified: str) -> Entry:
    """`qualified` is a name that `is_tensorflow`."""
    if qualified.startswith(f"{ESTIMATOR}.contrib"):
        return lookup(TF + qualified.removeprefix(ESTIMATOR))
    if qualified.startswith(ESTIMATOR):
        return Entry(qualified.count(".") + 1, target=Target(qualified))
    if f"{qualified}.".startswith(f"{_TF1_API}."):
        entry = lookup(TF + qualified.removeprefix(_TF1_API))
        return entry._replace(length=entry.length + _TF1_API.count("."))
    parts = without_v1(qualified).split(".")
    skipped = qualified.count(".") + 1 - len(parts)
    if parts[0] == "tf_slim" or (len(parts) > 1 and parts[1] in ("contrib", *_PRIVATE_ROOTS)):
        entry = _internal(parts)
    else:
        entry = _public("", parts, 1, in_v1=skipped > 0)
    return entry._replace(length=entry.length + skipped)


def _public(name: str, parts: list[str], length: int, in_v1: bool = False) -> Entry:
    while not name or name in _listed("modules"):
        if length == len(parts) or parts[length].startswith("_"):
            return Entry(length, name, is_module=True)
        name = f"{name}.{parts[length]}".lstrip(".")
        length += 1
        known = fate(name) or (in_v1 and name in _listed("newer_in_v1"))
        if not known or known == "gone":
            return Entry(length)
    return Entry(length, name)


def was_removed(qualified: str) -> bool:
    """For a name that `is_gone`: whether an old TensorFlow is known to have had it.

    Any other may be newer than the tables.
    """
    name = without_v1(".".join(qualified.split(".")[: lookup(qualified).length]))
    module, _, last = name.rpartition(".")
    if name.startswith(f"{TF}.contrib") or _lies_under(qualified, "lost_packages"):
        return True
    if facts := old_module(module):
        return old_module(name) is not None or last in facts.get("lost", "").split()
    return fate(name.removeprefix(f"{TF}.")) == "gone"


def is_in_current_api_package(qualified: str) -> bool:
    dotted = f"{qualified}."
    return dotted.startswith(f"{_API}.") and not dotted.startswith(f"{_TF1_API}.")


def is_unlisted(qualified: str) -> bool:
    """Whether it lies in a package that exists, but whose members the tables do not list."""
    return _lies_under(qualified, "other_packages") and not was_removed(qualified)


def _lies_under(qualified: str, key: str) -> bool:
    return not _listed(key).isdisjoint(accumulate(qualified.split("."), "{}.{}".format))


@cache
def are_same(first: Target, second: Target) -> bool:
    """Whether both lead to one object. tf-slim offers most of its modules as attributes too."""
    return first.dotted == second.dotted or in_slim(first) == in_slim(second)


def in_slim(start: Target) -> Target:
    """Follows the attributes of a tf-slim module for as long as they are modules."""
    if not start.module.startswith("tf_slim"):
        return start
    module, rest = start.module, list(filter(None, start.path.split(".")))
    while rest and (inner := table("slim").get(module, {}).get("moved", {}).get(rest[0])):
        module, rest = inner[1:], rest[1:]
    return Target(module, ".".join(rest))


def through_slim(target: Target) -> Target:
    """`slim.dataset.Dataset` needs no import of its own."""
    if target.module.startswith("tf_slim."):
        for name, inner in table("slim")["tf_slim"]["moved"].items():
            if inner[1:] == target.module:
                return Target("tf_slim", f"{name}.{target.path}".rstrip("."))
    return target


def old_module(module: str) -> dict[str, Any] | None:
    family = f"{module}.".split(".")[1]
    name = (
        "slim" if module.startswith("tf_slim") else "contrib" if family == "contrib" else "private"
    )
    return table(name).get(module)


def is_scattered(module: str) -> bool:
    """Whether a family of contrib, slim apart, went to several modules."""
    facts = old_module(module) if module.startswith(f"{TF}.contrib.") else None
    if not facts or (facts["to"] or "").startswith("tf_slim"):
        return False
    return any(not target.startswith(">") for target in facts["moved"].values())


def _internal(parts: list[str]) -> Entry:
    length = 1 if parts[0] == "tf_slim" else 2
    module = ".".join(parts[:length])
    while (facts := old_module(module)) is not None:
        if length == len(parts) or parts[length].startswith("__"):
            return _entry(facts["to"], parts[:length], length)._replace(is_module=True)
        name, length = parts[length], length + 1
        child, moved = f"{module}.{name}", facts["moved"].get(name)
        same = facts["same"] == "*" or f" {name} " in f" {facts['same']} "
        # `ops.arg_scope` is a function, but `ops.arg_scope.add_arg_scope` goes through the module.
        shadowed = module.startswith(f"{TF}.contrib") and (same or moved) and length == len(parts)
        if moved and moved.startswith(">") and not (module == "tf_slim" and old_module(child)):
            module = moved[1:]
        elif old_module(child) and not shadowed:
            module = child
        elif moved and moved.startswith(">"):
            module = moved[1:]
        elif moved:
            return _entry(moved, parts, length)
        elif same:
            return _entry(_child(facts["to"], name), parts, length)
        else:
            return _made_public(module, facts, parts, length)
    return Entry(length)


def _made_public(module: str, facts: dict[str, Any], parts: list[str], length: int) -> Entry:
    """Generated ops such as `gen_nn_ops._max_pool_grad` lost their underscore in TF 1.7."""
    name = parts[length - 1].removeprefix("_")
    if ".gen_" in module and f" {name} " in f" {facts['same']} ":
        return Entry(length, target=Target(module, name))
    return Entry(length)


def _child(target: str, name: str) -> str:
    return target + name if target.endswith(":") else f"{target}.{name}"


def _entry(target: str | None, parts: list[str], length: int) -> Entry:
    if target is None:
        return Entry(length)
    module, _, path = target.partition(":")
    return (
        _public(path, parts, length)
        if module == "tf"
        else Entry(length, None, Target(module, path))
    )
