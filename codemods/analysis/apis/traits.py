"""What a library function does to a graph. scripts/build_effect_table.py writes the table."""

import re
import sys
from enum import StrEnum, auto
from functools import cache

from tfmigrate.codemods.analysis.apis.catalog import TF, lookup, table

PER_EXAMPLE = "tfmigrate_compat.per_example."


class Trait(StrEnum):
    """A function with none of these, or only `SEVERAL`, is pure."""

    RANDOM = auto()
    STATEFUL = auto()  # Changes state, or gives what can change.
    RAISES = auto()  # Inside `map` it runs, and can fail, though nothing uses its result.
    PRINTS = auto()
    PY_FUNC = auto()
    VARIABLE = auto()
    TABLE = auto()
    PLACEHOLDER = auto()
    DEFAULT = auto()  # A placeholder with a default.
    COLLECTION = auto()
    UNFIT = auto()  # It works in a graph, and fails inside `map`.
    UNTRACED = auto()
    SEVERAL = auto()  # It gives a tuple or list of tensors.


# These build no ops, though some hand on the tensors that they are given.
_GRAPH_FREE = re.compile(
    r"""
    ( numpy | scipy | pandas | sklearn | skimage | cv2 | PIL | imageio | h5py | tables | lmdb
    | matplotlib | librosa | soundfile | nltk | gensim | networkx | yaml | toml | tqdm | six
    | future | past | absl | gflags | easydict | addict | attr | attrdict | click | docopt
    | joblib | natsort | cPickle | nibabel | pydicom
    | tf\.( app | flags | logging | compat | errors | nest | (io\.)?gfile | python_io | examples
          | python\.(platform|util) | keras\.(datasets|utils) | contrib\.framework\.nest
          | contrib\.training\.HParams | contrib\.learn\.(python\.learn\.)?datasets )
    )(\.|$)
    """,
    re.VERBOSE,
)
_STANDARD = sys.stdlib_module_names - {"importlib"}


def is_graph_free(api: str) -> bool:
    """Whether the name, as `Module.api` spells it, is in a library that knows no tensors."""
    return api.partition(".")[0] in _STANDARD or bool(_GRAPH_FREE.match(api))


@cache
def _traits() -> dict[str, frozenset[Trait]]:
    groups = table("effects")["traits"]
    traits = {group: frozenset(map(Trait, set(group.split()) - {"pure"})) for group in groups}
    return {name: traits[group] for group, names in groups.items() for name in names}


@cache
def _key(api: str) -> str:
    """The name under which the table has what the migrated program will call."""
    root, _, rest = api.partition(".")
    if api.startswith(PER_EXAMPLE):  # These do what TensorFlow's of the same name do.
        name = api.removeprefix(PER_EXAMPLE)
        return _key(f"tf.{name}" if name in ("py_func", "decode_raw") else f"tf.image.{name}")
    if root not in ("tf", "slim") or not rest:
        return api
    qualified = f"{TF}.{rest}" if root == "tf" else f"{TF}.contrib.slim.{rest}"
    entry = lookup(qualified)
    if entry.length <= qualified.count("."):
        return api
    return f"tf.{entry.public}" if entry.public else entry.target.dotted if entry.target else api


def traits_of(api: str) -> frozenset[Trait] | None:
    """None for a name that is not in the table."""
    return _traits().get(_key(api))


def seed_position(api: str) -> int | None:
    position: int | None = table("effects")["seeds"].get(_key(api))
    return position
