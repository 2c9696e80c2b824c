"""The names of standalone Keras 2.0 to 2.3. scripts/build_keras_table.py writes their table."""

import re
from functools import cache
from typing import Any, NamedTuple

from tfmigrate.codemods.analysis.apis import catalog

PACKAGES = ("keras", "keras_applications", "keras_preprocessing")
SUCCESSOR = "tf_keras"
MERGE = "keras.layers.merge"  # A function until 2.1, and a module. Its successor is both.

# These load and prepare data. Either Keras can use the other's.
_PLAIN = re.compile(r"(\w*keras[._](datasets|utils|preprocessing)\b|\w+$|\w+\.__version__)")
_OF_MODELS = re.compile(r"\w*keras[._](layers|models|engine|applications|Model|Sequential|Input)\b")


def is_standalone(qualified: str) -> bool:
    return qualified.partition(".")[0] in PACKAGES


def is_keras_package(qualified: str) -> bool:
    """Whether it is a name of standalone Keras, or of the package that replaces it."""
    return qualified.partition(".")[0] in (*PACKAGES, SUCCESSOR)


def is_plain(qualified: str) -> bool:
    return bool(_PLAIN.match(qualified))


def builds_models(qualified: str) -> bool:
    return bool(_OF_MODELS.match(qualified))


def _table() -> dict[str, Any]:
    return catalog.table("keras")


@cache
def members(module: str, kind: str = "names") -> frozenset[str]:
    return frozenset(_table()[module].get(kind, "").split())


class OldName(NamedTuple):
    """The start of a dotted name: a module of Keras, and the name in it if there is one."""

    module: str
    name: str

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}".rstrip(".")

    @property
    def home(self) -> str:
        """The module that takes the place of its module."""
        return str(_table()[self.module]["home"])

    @property
    def is_at_home(self) -> bool:
        """Whether the home has it, once the start-up call has run."""
        is_known = not self.name or self.name.startswith("__") or self.is_among("names")
        return is_known and not self.is_among("absent")

    @property
    def successor(self) -> str | None:
        moved = _table()[self.module].get("moved", {}).get(self.name)
        return moved or (f"{self.home}.{self.name}".rstrip(".") if self.is_at_home else None)

    @property
    def is_in_lost_module(self) -> bool:
        """Whether not even the last Keras 2 has its module."""
        return bool(_table()[self.module].get("is_lost"))

    @property
    def is_in_keras_3(self) -> bool:
        return bool(_table()[self.module].get("is_in_3")) and not self.is_among("not_in_3")

    def is_among(self, kind: str) -> bool:
        """`since_2_3`, `later` for the names of Keras 2.4 and up, or another list of the table."""
        return self.name in members(self.module, kind)


@cache
def old_name(qualified: str) -> OldName:
    """`qualified` starts with one of `PACKAGES`."""
    if qualified == MERGE:
        return OldName(*MERGE.rsplit(".", 1))
    module, *rest = qualified.split(".")
    while rest and f"{module}.{rest[0]}" in _table():
        module = f"{module}.{rest.pop(0)}"
    return OldName(module, rest[0] if rest and rest[0] != "*" else "")
