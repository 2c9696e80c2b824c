"""Frames and series have the methods, arguments and defaults of pandas 0.25."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_list_like, is_numeric_dtype
from pandas.core.indexing import _LocIndexer
from pandas.core.strings.accessor import StringMethods

from . import pandas_groups, pandas_joins, pandas_reading
from .old_calls import accept_positions, defaulting
from .own_code import give_back, intercept

USED_BY = ("pandas",)

_BY_POSITION = (
    "any bfill clip drop drop_duplicates dropna ffill fillna interpolate mask replace reset_index "
    "sort_index sort_values where"
)


class _LabelsOrPositions:
    """`ix`: integers are positions, unless the labels along that axis are integers."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        by_position = list(map(_is_position, keys, self._table.axes))
        if len(keys) > self._table.ndim or not any(by_position):
            return _located(_LocIndexer.__getitem__, self._table.loc, key)
        if all(by_position):
            return self._table.iloc[key]
        rows, columns = keys
        if by_position[1]:
            return self._table.iloc[:, columns].loc[rows]
        return self._table.loc[:, columns].iloc[rows]

    def __setitem__(self, key: Any, value: Any) -> None:
        keys = key if isinstance(key, tuple) else (key,)
        pairs = zip(keys, self._table.axes)  # noqa: B905
        labels = tuple(axis[each] if _is_position(each, axis) else each for each, axis in pairs)
        self._table.loc[labels if isinstance(key, tuple) else labels[0]] = value


def _is_position(key: Any, axis: Any) -> bool:
    if is_numeric_dtype(axis.get_level_values(0)):
        return False
    ends = [key.start, key.stop] if isinstance(key, slice) else key
    given = [each for each in (ends if is_list_like(ends) else [ends]) if each is not None]
    return bool(given) and is_integer_dtype(np.asarray(given))


def _listed(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_listed, key))
    return list(key) if isinstance(key, (set, dict)) else key


def _located(present: Any, indexer: Any, key: Any) -> Any:
    """Labels that were missing from a list gave rows of NaN."""
    try:
        return present(indexer, _listed(key))
    except KeyError as error:
        if "not in index" not in str(error):
            raise
    keys = _listed(key if isinstance(key, tuple) else (key,))
    table, whole = indexer.obj, list(keys)
    for axis, labels in enumerate(keys):
        if is_list_like(labels) and not is_bool_dtype(np.asarray(labels)):
            table, whole[axis] = table.reindex(labels, axis=axis), slice(None)
    return table.loc[tuple(whole) if isinstance(key, tuple) else whole[0]]


def _series_items(present: Any, series: Any, key: Any) -> Any:
    if isinstance(key, tuple) and any(each is None for each in key):
        return series.to_numpy()[key]
    return present(series, _listed(key))


def _concat(present: Any, objs: Any, *args: Any, **options: Any) -> Any:
    """The other axis was sorted, unless it was the same in all."""
    objs = objs if isinstance(objs, Mapping) else list(objs)
    options = {**dict(zip(("axis", "join"), args)), **options}  # noqa: B905
    if options.get("sort") is None:
        tables = [each for each in getattr(objs, "values", lambda: objs)() if each is not None]
        other = "index" if options.get("axis") in (1, "columns") else "columns"
        axes = [getattr(table, other) for table in tables if hasattr(table, other)]
        is_outer = options.get("join", "outer") == "outer"
        options["sort"] = is_outer and not all(axis.equals(axes[0]) for axis in axes)
    return present(objs, **options)


def _append(
    table: Any,
    other: Any,
    ignore_index: bool = False,
    verify_integrity: bool = False,
    sort: Any = None,
) -> Any:
    others = list(other) if isinstance(other, (list, tuple)) else [other]
    if table.ndim == 2 and isinstance(other, (dict, pd.Series)):
        row = pd.Series(other)
        columns = table.columns.append(row.index.difference(table.columns).sort_values())
        rows = pd.Index([row.name], name=table.index.name)
        others = [
            pd.DataFrame(row.reindex(columns).to_numpy()[None], rows, columns).infer_objects()
        ]
        table = table.reindex(columns=columns)
    elif table.ndim == 2 and others and not isinstance(others[0], pd.DataFrame):
        others = [pd.DataFrame(others)]
        if others[0].columns.isin(table.columns).all():
            others = [others[0].reindex(columns=table.columns)]
    options = {"ignore_index": ignore_index, "verify_integrity": verify_integrity, "sort": sort}
    return _concat(pd.concat, [table, *others], **options)


def _pivot(present: Any, frame: Any, *args: Any, **options: Any) -> Any:
    return present(frame, **dict(zip(("index", "columns", "values"), args)), **options)  # noqa: B905


def _sort_index(present: Any, frame: Any, *args: Any, by: Any = None, **options: Any) -> Any:
    return present(frame, *args, **options) if by is None else frame.sort_values(by, **options)


def _between(present: Any, series: Any, left: Any, right: Any, inclusive: Any = True) -> Any:
    return present(series, left, right, {True: "both", False: "neither"}.get(inclusive, inclusive))


def _new_frame(present: Any, frame: Any, *args: Any, **options: Any) -> None:
    labels = {name: _listed(options[name]) for name in options.keys() & {"index", "columns"}}
    present(frame, *args, **{**options, **labels})


def _mean_deviation(table: Any, axis: int = 0) -> Any:
    means = table.mean(axis=axis)
    return (table.sub(means, axis=0) if axis else table - means).abs().mean(axis=axis)


def _as_matrix(table: Any, columns: Any = None) -> Any:
    return (table if columns is None else table[columns]).values


def _lookup(frame: Any, row_labels: Any, col_labels: Any) -> Any:
    return np.array([frame.at[place] for place in zip(row_labels, col_labels)])  # noqa: B905


def _weeks(dates: Any) -> Any:
    weeks = dates.isocalendar().week.astype("int64")
    return pd.Index(weeks) if isinstance(dates, pd.Index) else weeks


def _value_counts(present: Any, series: Any, *args: Any, **options: Any) -> Any:
    return present(series, *args, **options).rename(series.name).rename_axis(None)


def _replace_text(present: Any, strings: Any, pat: Any, *args: Any, **options: Any) -> Any:
    """A pattern was a regular expression, unless it was one character."""
    is_plain = isinstance(pat, str) and len(pat) == 1 and not any(map(callable, args))
    return defaulting(regex=not is_plain)(present, strings, pat, *args, **options)


def _set_value(table: Any, *place_and_value: Any) -> Any:
    *place, value = place_and_value
    table.at[tuple(place) if table.ndim == 2 else place[0]] = value
    return table


def _set_option(present: Any, *args: Any) -> Any:
    if len(args) == 2 and args[0].endswith("colwidth") and args[1] == -1:
        args = args[0], None
    if args and args[0] in ("max_rows", "max_columns", "precision"):  # Styles now have these too.
        args = f"display.{args[0]}", *args[1:]
    return present(*args)


def _restore_members() -> None:
    for table in (pd.DataFrame, pd.Series):
        give_back(table, "append", _append)
        give_back(table, "ix", property(_LabelsOrPositions))
        give_back(table, "iteritems", table.items)
        give_back(table, "set_value", _set_value)
        give_back(table, "mad", _mean_deviation)
        give_back(table, "as_matrix", _as_matrix)
        give_back(table, "clip_lower", lambda t, threshold, **k: t.clip(lower=threshold, **k))
        give_back(table, "clip_upper", lambda t, threshold, **k: t.clip(upper=threshold, **k))
    for labelled in (pd.DataFrame, pd.Series, pd.Index):
        give_back(labelled, "get_values", labelled.to_numpy)
    give_back(pd.DataFrame, "get_value", lambda frame, index, col: frame.at[index, col])
    give_back(pd.DataFrame, "lookup", _lookup)
    give_back(pd.Series, "get_value", lambda series, label: series.at[label])
    give_back(pd.Series, "nonzero", lambda series: series.to_numpy().nonzero())
    give_back(pd.Series, "ptp", lambda series: series.max() - series.min())
    give_back(pd.Series, "reshape", lambda series, *shape: series.to_numpy().reshape(*shape))
    give_back(pd.Series, "argmax", pd.Series.idxmax)
    give_back(pd.Series, "argmin", pd.Series.idxmin)
    for sequence in (pd.Series, pd.Index):
        give_back(sequence, "is_monotonic", sequence.is_monotonic_increasing)
    give_back(pd.Index, "__and__", pd.Index.intersection)
    give_back(pd.Index, "__or__", pd.Index.union)
    dates = pd.core.indexes.accessors.DatetimeProperties
    for name in ("week", "weekofyear"):
        give_back(dates, name, property(_weeks))
        give_back(pd.DatetimeIndex, name, property(_weeks))
    give_back(dates, "weekday_name", property(lambda dt: dt.day_name()))


def restore() -> None:
    _restore_members()
    accept_positions(pd.DataFrame, f"{_BY_POSITION} set_index")
    intercept(pd.DataFrame, "pivot", _pivot)
    intercept(pd.DataFrame, "sort_index", _sort_index)
    accept_positions(pd.Series, _BY_POSITION)
    accept_positions(StringMethods, "rsplit split")
    intercept(StringMethods, "replace", _replace_text)
    intercept(pd, "concat", _concat)
    intercept(pd, "get_dummies", defaulting(dtype=np.uint8))
    intercept(pd, "set_option", _set_option)
    intercept(pd.DataFrame, "__getitem__", lambda present, frame, key: present(frame, _listed(key)))
    intercept(pd.Series, "to_csv", defaulting(header=False))
    intercept(pd.Series, "value_counts", _value_counts)
    intercept(_LocIndexer, "__getitem__", _located)
    for sequence in (pd.Series, pd.Index):
        intercept(sequence, "__getitem__", _series_items)
    intercept(pd.Series, "between", _between)
    intercept(pd.DataFrame, "__init__", _new_frame)
    for topic in (pandas_groups, pandas_joins, pandas_reading):
        topic.restore()
