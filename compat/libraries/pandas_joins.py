"""`merge` gives its rows in the order of pandas 0.25: by key, as the keys first appear."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from .own_code import intercept

_SIGNATURE = inspect.signature(pd.merge)
_LEFT_KEY, _LEFT_ROW, _RIGHT_KEY, _RIGHT_ROW = _MARKS = [f"_tfmigrate_{n}" for n in range(4)]


def _marked(table: Any, keys: Any, marks: list[str]) -> Any:
    """With the rank of each row's key, and the row's position. No keys mean the index."""
    levels = list(range(table.index.nlevels)) if keys is None else None
    groups = table.groupby(keys, level=levels, sort=False, dropna=False, observed=True)
    return table.assign(**{marks[0]: groups.ngroup().to_numpy(), marks[1]: np.arange(len(table))})


def _merge(_present: Any, *args: Any, **options: Any) -> Any:
    given = _SIGNATURE.bind(*args, **options).arguments
    how, by_index = given.get("how", "inner"), [given.get(f"{s}_index") for s in ("left", "right")]
    left, right = (pd.DataFrame(given[side], copy=False) for side in ("left", "right"))
    is_plain = left.columns.nlevels == right.columns.nlevels == 1
    if how in ("left", "cross") or given.get("sort") or all(by_index) or not is_plain:
        return pd.merge(*args, **options)
    if not any(by_index) and all(given.get(name) is None for name in ("on", "left_on")):
        given["on"] = list(left.columns.intersection(right.columns))
    keys = [given.get("on") or given.get(f"{side}_on") for side in ("left", "right")]
    given["left"] = _marked(left, keys[0], [_LEFT_KEY, _LEFT_ROW])
    given["right"] = _marked(right, keys[1], [_RIGHT_KEY, _RIGHT_ROW])
    merged = pd.merge(**given)
    ranks = merged[_LEFT_KEY].fillna(merged[_RIGHT_KEY] + len(left))
    minor, major = (_LEFT_ROW, _RIGHT_ROW) if how == "right" else (_RIGHT_ROW, _LEFT_ROW)
    ordered = merged.drop(columns=_MARKS).take(np.lexsort((merged[minor], merged[major], ranks)))
    return ordered if any(by_index) else ordered.reset_index(drop=True)


def restore() -> None:
    intercept(pd, "merge", _merge)
    intercept(pd.DataFrame, "merge", _merge)
