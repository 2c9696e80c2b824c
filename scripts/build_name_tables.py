"""Generate the tables of names from the installed APIs of TF 1.15.5 and current TensorFlow.

    python scripts/build_name_tables.py [TF1_PYTHON TF2_PYTHON]

The second interpreter needs tfmigrate with its `tf` extra. Without the two, it only enters the
names of name_successors.py and of compat/contrib_*.py into the tables as they are.
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from name_successors import (
    MODULES,
    NAMES,
    OLDER_PACKAGES,
    OLDER_PATHS,
    SHIM_FAMILIES,
    SLIM_FAMILIES,
)

ROOT = Path(__file__).resolve().parent.parent
TABLES = ROOT / "codemods/analysis/apis/tables"
TF, V1 = "tensorflow", "tensorflow.compat.v1"
_UNSTABLE = (
    "raw_ops", "experimental", "keras", "losses", "metrics", "optimizers", "initializers",
    "estimator",
)  # fmt: skip
# Importing these finds another module than the attribute, and even replaces the attribute.
_BAD_IMPORTS = re.compile(r"tensorflow\.(compat\.v1\.(app|nn)|distribute|lite)\b")
_FUTURE = {"absolute_import", "division", "print_function"}


class Api:
    """One output of dump_api.py."""

    def __init__(self, path: Path) -> None:
        self.facts = json.loads(path.read_text())
        self.modules: dict[str, dict[str, int]] = self.facts["modules"]

    def about(self, identity: int) -> dict[str, Any]:
        return dict(self.facts["objects"][str(identity)])

    def public(self, root: str) -> dict[str, int]:
        return {
            f"{module}.{name}".removeprefix(f"{root}."): identity
            for module in self.facts["public"]
            if f"{module}.".startswith(f"{root}.") and (root == V1 or not module.startswith(V1))
            for name, identity in self.modules[module].items()
            if name not in _FUTURE
        }

    def defined_in(self, module: str) -> set[str]:
        """The functions and classes of a module, without those that it only imports."""
        members = self.modules.get(module, {})
        origins = {name: self.about(found).get("origin") for name, found in members.items()}
        return {name for name, origin in origins.items() if origin == f"{module}:{name}"}

    def parameters(self, identity: int) -> list[str]:
        return [name for name, _ in self.about(identity).get("parameters") or ()]

    def is_module(self, identity: int) -> bool:
        return "module" in self.about(identity)

    def has_identity(self, identity: int) -> bool:
        """Equal numbers and strings share an object by chance."""
        return not self.is_module(identity) and not self.about(identity).get("plain")


def by_identity(api: Api, names: dict[str, int]) -> dict[int, list[str]]:
    found = defaultdict(list)
    for name in sorted(names, key=lambda name: (len(name), name)):
        if api.has_identity(names[name]):
            found[names[name]].append(name)
    return found


def closest(name: str, candidates: list[str]) -> str | None:
    """The candidate most like the name, else the shortest; never one in a shakier place."""
    parts = name.split(".")
    stable = [
        candidate
        for candidate in candidates
        if all(part in parts for part in candidate.split(".") if part in _UNSTABLE[:3])
        and (candidate.split(".")[0] not in _UNSTABLE or candidate.split(".")[0] in parts)
    ]
    return min(
        stable,
        key=lambda found: [found.split(".")[end] != parts[end] for end in (-1, 0)],
        default=None,
    )


def public_tables(tf1: Api, tf2: Api) -> tuple[dict[str, Any], dict[str, Any]]:
    old, v1, v2 = tf1.public(TF), tf2.public(V1), tf2.public(TF)
    native = by_identity(tf2, v2)
    fates, signatures = {}, {}
    for name, identity in old.items():
        if name not in v1:
            fates[name] = "same" if name in v2 else "gone"
        elif name in v2 and (v1[name] == v2[name] or not tf2.has_identity(v1[name])):
            fates[name] = "same"
        elif moved := closest(name, native.get(v1[name], [])):
            fates[name] = f"={moved}"
        else:
            fates[name] = "differs" if name in v2 else "v1"
        before = tf1.parameters(identity)
        now = tf2.parameters(v1[name]) if name in v1 else before
        if before and (fates[name] in ("differs", "v1") or before != now[: len(before)]):
            lists = before, now, tf2.parameters(v2[name]) if name in v2 else []
            signatures[name] = [" ".join(parameters) for parameters in lists]
    for name in v2.keys() - old.keys():
        fates[name] = "new"
        if name.startswith("io.gfile") or name == "random.set_seed":
            signatures[name] = ["", "", " ".join(tf2.parameters(v2[name]))]
    for name in old.keys() & v2.keys() - signatures.keys():
        if name.startswith("io.gfile"):
            signatures[name] = [" ".join(tf2.parameters(v2[name]))] * 3
    modules = {
        n
        for api, names in ((tf1, old), (tf2, v1), (tf2, v2))
        for n in names
        if _opens(api, names, n)
    }
    importable = [path for path in tf2.facts["importable"] if not _BAD_IMPORTS.match(path)]
    on_disk = _unlisted(tf2, fates)
    public = {
        "versions": [tf1.facts["version"], tf2.facts["version"]],
        "fates": fates,
        "modules": sorted(modules),
        "importable": sorted(importable),
        "newer_in_v1": sorted(v1.keys() - old.keys()),
        "other_packages": _outermost(on_disk),
        "lost_packages": _outermost({*_unlisted(tf1, fates), *OLDER_PACKAGES} - on_disk),
    }
    return public, signatures


def _unlisted(api: Api, fates: dict[str, str]) -> set[str]:
    """The modules on disk that are neither public, nor contrib, nor in the private table."""
    paths = {path.removeprefix(f"{TF}.") for path in api.facts["sources"] if path != TF}
    listed = ("contrib", "core", "python")
    return {f"{TF}.{p}" for p in paths if p not in fates and p.partition(".")[0] not in listed}


def _outermost(modules: set[str]) -> list[str]:
    return sorted(module for module in modules if module.rpartition(".")[0] not in modules)


def _opens(api: Api, names: dict[str, int], name: str) -> bool:
    """Whether the dump lists this module's members."""
    walked = api.facts["public"]
    return api.is_module(names[name]) and (f"{TF}.{name}" in walked or f"{V1}.{name}" in walked)


class Successors:
    """Finds what became of the objects in TF 1.15's contrib and private modules."""

    def __init__(self, tf1: Api, tf2: Api, fates: dict[str, str]) -> None:
        self.tf1, self.tf2, self.fates = tf1, tf2, fates
        self.old = tf1.public(TF)
        self.public = by_identity(tf1, self.old)
        self.by_origin: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self.slim_paths: dict[int, list[str]] = defaultdict(list)
        for module, members in tf2.modules.items():
            for name, identity in members.items():
                home, _, own = tf2.about(identity).get("origin", "").partition(":")
                if home == module and own == name:
                    self.by_origin[name].append((module, identity))
        for target, identity in self._slim_names():
            self.slim_paths[identity].append(target)
        self.chosen = {
            tf1.modules[module][name]: target
            for (module, _, name), target in chosen_names()
            if name in tf1.modules.get(module, ()) and tf1.has_identity(tf1.modules[module][name])
        }
        self.named = {(module, name) for (module, _, name), _ in chosen_names()}
        self.chosen_for_contrib = {
            tf1.modules.get(module, {}).get(name)
            for module, name in self.named
            if ".contrib" in module
        }

    def _slim_names(self) -> Iterator[tuple[str, int]]:
        """Each way to reach an object of tf-slim, the shortest first."""
        top = self.tf2.modules["tf_slim"]
        yield from ((f"tf_slim:{name}", identity) for name, identity in top.items())
        for package in top:
            members = self.members(f"tf_slim:{package}") if package != "layers" else {}
            if self.tf2.about(top[package]).get("module", "").startswith("tf_slim"):
                yield from ((f"tf_slim:{package}.{name}", found) for name, found in members.items())
        for module, members in self.tf2.modules.items():
            if module.startswith("tf_slim."):
                yield from ((f"{module}:{name}", identity) for name, identity in members.items())

    def members(self, target: str) -> dict[str, int]:
        module, _, path = target.partition(":")
        if path and module != "tf":
            module = self.tf2.about(self.tf2.modules[module][path]).get("module", "")
        return self.tf2.modules.get(module, {})

    def of_module(self, module: str) -> str | None:
        short = module.removeprefix(f"{TF}.")
        keras = short.removeprefix("python.").removeprefix("contrib.keras.api.")
        if short in MODULES:
            return MODULES[short]
        if keras.startswith("keras"):
            return f"tf:{keras}" if self.fates.get(keras, "gone") != "gone" else None
        if module in self.tf2.modules:
            return f"{module}:"
        if short.startswith("python.estimator") and f"{TF}_estimator.{short}" in self.tf2.modules:
            return f"{TF}_estimator.{short}:"
        if not _is_slim(module) or short.endswith("slim.nets"):
            return None
        twins = [
            twin
            for twin in self.tf2.modules
            if twin.startswith("tf_slim.")
            and twin.rpartition(".")[2] == short.rpartition(".")[2]
            and self._shared(module, twin)
        ]
        best = max(twins, key=lambda twin: (self._shared(module, twin), len(twin)), default=None)
        return best and f"{best}:"

    def _shared(self, module: str, twin: str) -> int:
        return sum(
            self.tf2.about(identity).get("origin", "").startswith("tf_slim")
            for name, identity in self.tf2.modules[twin].items()
            if name in self.tf1.modules[module]
        )

    def of_member(self, module: str, name: str, home: str | None) -> str | None:
        identity = self.tf1.modules[module][name]
        # What was chosen for contrib does not displace a name that is still in TensorFlow.
        stays = home == f"{module}:" and name in self.members(home)
        is_borrowed = identity in self.chosen_for_contrib and (module, name) not in self.named
        if identity in self.chosen and not (stays and is_borrowed):
            return self.chosen[identity]
        if home and home.startswith("tf:") and self._is_alive(f"{home[3:]}.{name}"):
            return f"{home}.{name}"
        if home and name in self.members(home) and self._same_kind(identity, home, name):
            return _child(home, name)
        alive = [found for found in self.public.get(identity, []) if self._is_alive(found)]
        if alive:
            return f"tf:{closest(f'{module}.{name}', alive) or alive[0]}"
        origin, _, own = self.tf1.about(identity).get("origin", "").partition(":")
        places = self.by_origin.get(own, [])
        if _is_slim(origin):
            twin = (self.of_module(origin) or "") if origin in self.tf1.modules else ""
            found = self.members(twin).get(own) if twin else None
            return self.slim_paths[found][0] if found in self.slim_paths else None
        if origin.startswith(f"{TF}.python") and ".keras" not in origin:
            modules = [place for place, _ in places if place.startswith(f"{TF}.python")]
            modules = [place for place in modules if ".keras" not in place]
            if origin in modules or len(modules) == 1:
                return f"{origin if origin in modules else modules[0]}:{own}"
        return None

    def _same_kind(self, identity: int, home: str, name: str) -> bool:
        return self.tf1.is_module(identity) == self.tf2.is_module(self.members(home)[name])

    def _is_alive(self, name: str) -> bool:
        return self.fates.get(name, "new") not in ("gone", "new")

    def entry(self, module: str) -> dict[str, Any]:
        """`same` are reached through `to`; a `moved` target `>module` is another old module."""
        home = self.of_module(module)
        same = set(self.members(home)) if home == f"{module}:" else set()
        moved = {}
        for name, identity in self.tf1.modules[module].items():
            inner = self.tf1.about(identity).get("module")
            if name in _FUTURE or (name in same and identity not in self.chosen):
                continue
            if inner:
                if inner in self.tf1.modules and inner != f"{module}.{name}" and name[0] != "_":
                    moved[name] = f">{inner}"
            elif target := self.of_member(module, name, home):
                if home and target == _child(home, name):
                    same.add(name)
                else:
                    same.discard(name)
                    moved[name] = target
        for (owner, _, name), target in chosen_names():
            if owner == module and (target[0] == ">" or name not in {*same, *moved}):
                moved[name] = target
        return {"to": home, "same": " ".join(sorted(same - _FUTURE)), "moved": moved}


def _child(target: str, name: str) -> str:
    return target + name if target.endswith(":") else f"{target}.{name}"


def _is_slim(module: str) -> bool:
    return module.startswith(tuple(f"{TF}.contrib.{family}." for family in SLIM_FAMILIES))


@cache
def shim_names() -> dict[str, str]:
    """compat/contrib_FAMILY.py stands in for the names of tf.contrib.FAMILY that it defines."""
    names = {}
    for path in sorted(ROOT.glob("compat/contrib_*.py")):
        topic = path.stem.removeprefix("contrib_")
        family = SHIM_FAMILIES.get(topic, topic)
        for node in ast.parse(path.read_text()).body:
            name = getattr(node, "name", "_")
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                name = node.targets[0].id
            for public in ast.literal_eval(node.value) if name == "__all__" else [name]:
                if not public.startswith("_"):
                    names[f"contrib.{family}.{public}"] = f"tfmigrate_compat.{path.stem}:{public}"
    return names


def chosen_names() -> Iterator[tuple[tuple[str, str, str], str]]:
    """Each successor that is not found by identity: the old name, split at its last dot, first."""
    for name, target in {**shim_names(), **NAMES}.items():
        yield f"{TF}.{name}".rpartition("."), target


def with_chosen_names(table: str) -> dict[str, Any]:
    """A table with those successors entered. Only TF 1.15 shows the names' other paths."""
    entries: dict[str, Any] = json.loads((TABLES / f"{table}.json").read_text())
    for (module, _, name), target in chosen_names():
        entry = entries.get(module)
        if entry and not (name in entry["same"].split() and target == _child(entry["to"], name)):
            entry["moved"][name] = target
    return entries


def slim_table(tf2: Api) -> dict[str, Any]:
    """tf-slim's own names, to check code that already uses it."""
    table = {}
    for module, members in tf2.modules.items():
        if module.startswith("tf_slim"):
            inner = {name: tf2.about(found).get("module", "") for name, found in members.items()}
            moved = {name: f">{to}" for name, to in inner.items() if to.startswith("tf_slim")}
            same = " ".join(sorted(members.keys() - moved.keys() - _FUTURE))
            table[module] = {"to": f"{module}:", "same": same, "moved": moved}
    return table


def write(name: str, table: dict[str, Any]) -> None:
    """One entry a line, so that a new TensorFlow shows as a small diff."""
    depth = 0 if name != "public" else 1
    rows = [
        f"{json.dumps(key)}: {json.dumps(table[key], sort_keys=True, indent=0 if depth else None)}"
        for key in sorted(table)
    ]
    (TABLES / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


def build(tf1: Api, tf2: Api) -> None:
    public, signatures = public_tables(tf1, tf2)
    successors = Successors(tf1, tf2, public["fates"])
    internal = [module for module in tf1.modules if module not in tf1.facts["public"]]
    entries = {module: successors.entry(module) for module in internal}
    for older, module in OLDER_PATHS.items():
        package, _, name = f"{TF}.{older}".rpartition(".")
        entry = entries.setdefault(package, {"to": None, "same": "", "moved": {}})
        entry["moved"][name] = f">{TF}.{module}"
    private = {module: entry for module, entry in entries.items() if ".contrib" not in module}
    for module, entry in private.items():
        kept = {*entry["same"].split(), *entry["moved"]}
        if lost := tf1.defined_in(module) - kept:
            entry["lost"] = " ".join(sorted(lost))
    for module in tf2.facts["sources"]:
        if module.startswith((f"{TF}.python", f"{TF}.core")) and module not in private:
            private[module] = {"to": f"{module}:", "same": "*", "moved": {}}
    write("public", public)
    write("signatures", signatures)
    write("contrib", {module: entry for module, entry in entries.items() if module not in private})
    write("private", private)
    write("slim", slim_table(tf2))


def main(tf1_python: str, tf2_python: str) -> None:
    dump = ROOT / "scripts/dump_api.py"
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "tf1.json"), Path(folder, "tf2.json")
        subprocess.run([tf1_python, dump, old], check=True)
        subprocess.run([tf2_python, dump, new, old], check=True)
        build(Api(old), Api(new))


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    for kind in ("contrib", "private"):
        write(kind, with_chosen_names(kind))
