"""Says how a migrated call's result differs from TF 1.15's, and why that is left if it is."""

import ast
import json
import re
from fnmatch import fnmatchcase

import numpy as np

from .calls import sections

_ROUNDING = {"float16": 2e-2, "bfloat16": 5e-2, "float64": 1e-6, "complex128": 1e-6}
_LEFT = [(why, *line) for why, lines in sections("left.txt").items() for line in lines]


def difference(code, old, new):
    """The first aspect that differs beyond rounding, and how; or None."""
    if "error" in old and old["stage"] == "run":
        if new.get("error") == old["error"]:
            return None
        if "error" not in new or new["stage"] == "gradients":
            return "no error", f"was {old['error']}: {old['message']}"
        return "other error", f"was {old['error']}, is {new['error']}: {new['message']}"
    if "error" in new and new["stage"] != "gradients":
        return "error", f"{new['error']}: {new['message']}"
    if code.startswith("interface("):
        lost = _lost(*(json.loads(result["values"][0]) for result in (old, new)))
        return ("interface", " ".join(lost)) if lost else None
    for aspect in ("dtypes", "variable names"):
        if old.get(aspect) != new.get(aspect):
            return aspect, f"was {old[aspect]}, is {new[aspect]}"
    for aspect in ("values", "variables", "gradients"):
        if aspect == "gradients" and "error" in new and "error" not in old:
            return aspect, f"{new['error']}: {new['message']}"
        if aspect in old and (found := _first_unequal(old[aspect], new[aspect])):
            return aspect, found
    shapes = [result.get("static shapes", []) for result in (old, new)]
    if not all(map(_is_as_known, *shapes)):
        return "static shapes", "was {}, is {}".format(*shapes)
    return None


def _is_as_known(old, new):
    """A static shape may have gained sizes, but not lost or changed any."""
    if old is None or new is None:
        return old is None
    return len(old) == len(new) and all(a in (None, b) for a, b in zip(old, new, strict=True))


def _is_better_known(old, new):
    """Whether two words of a result are static shapes, such as a sparse tensor's."""
    are_shapes = all(re.fullmatch(r"None|\[(None|\d+|, )*\]", str(word)) for word in (old, new))
    return are_shapes and old is not None and _is_as_known(*map(ast.literal_eval, (old, str(new))))


def _lost(old, new):
    (before, _, members), (now, takes_any, kept) = old, new
    moved = [
        f"{name}={default}"
        for place, (name, default) in enumerate(before)
        if not (takes_any and place >= len(now))
        and not (
            now[place : place + 1]
            and now[place][0] == name
            and default in (None, "...", now[place][1])
        )
    ]
    return moved + [f".{name}" for name in members if name not in kept]


def _first_unequal(olds, news):
    if len(olds) != len(news):
        return f"was {len(olds)} results, is {len(news)}"
    for old, new in zip(olds, news, strict=True):
        if not isinstance(old, dict) or not isinstance(new, dict):
            if old != new and not _is_better_known(old, new):
                return f"was {old}, is {new}"
        elif (old["dtype"], old["shape"]) != (new["dtype"], new["shape"]):
            return f"was {old['dtype']}{old['shape']}, is {new['dtype']}{new['shape']}"
        elif places := _unequal_places(old["values"], new["values"], old["dtype"]):
            before, now = ([one["values"][place] for place in places[:4]] for one in (old, new))
            return f"{len(places)} of {len(old['values'])} at {places[:4]}: was {before}, is {now}"
    return None


def _unequal_places(old, new, dtype):
    if "float" not in dtype and "complex" not in dtype:
        return [place for place, value in enumerate(old) if value != new[place]]
    rounding, sizes = _ROUNDING.get(dtype, 2e-4), np.abs(old)
    scale = max(0.01, np.median(sizes[np.isfinite(sizes)])) if np.isfinite(sizes).any() else 1
    return np.flatnonzero(~np.isclose(new, old, rounding, rounding * scale, True)).tolist()


def reason(name, code, edge, aspect):
    """The section of left.txt that covers a difference, or None."""
    for why, names, pattern in _LEFT:
        is_named = any(fnmatchcase(name, one) for one in names)
        if is_named and re.search(pattern, f"{code} [{edge}] {aspect}"):
            return why
    return None
