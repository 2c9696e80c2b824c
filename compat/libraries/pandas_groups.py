"""Reductions, groups and windows give the keys and columns of pandas 0.25."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.core.groupby import DataFrameGroupBy, SeriesGroupBy
from pandas.core.window import Expanding, Rolling

from .old_calls import defaulting
from .own_code import give_back, intercept

_REDUCTIONS = "corr cov kurt max mean median min prod quantile sem skew std sum var"


def _without_nuisance(present: Any, table: Any, *args: Any, **options: Any) -> Any:
    """Columns that a reduction could not take were left out."""
    try:
        return present(table, *args, **options)
    except (TypeError, ValueError, pd.errors.DataError):
        if "numeric_only" in options:
            raise
    return present(table, *args, numeric_only=True, **options)


def _summed_groups(present: Any, groups: Any, *args: Any, **options: Any) -> Any:
    """Text was left out, unless there was nothing else."""
    if not (args or "numeric_only" in options):
        numbers = present(groups, numeric_only=True, **options)
        if len(numbers.columns) > (0 if groups.as_index else np.size(groups.keys)):
            return numbers
    return present(groups, *args, **options)


def _applied(present: Any, groups: Any, *args: Any, **options: Any) -> Any:
    """Results that kept their group's rows came in the table's order, without the group's key."""
    function, kept = (*args, options.get("func"))[0], []
    if not callable(function) or "func" in options:
        return present(groups, *args, **options)

    def noting(group: Any, *more: Any, **named: Any) -> Any:
        result = function(group, *more, **named)
        kept.append(isinstance(result, type(group)) and result.index.equals(group.index))
        groups.group_keys = with_keys and not all(kept)
        return result

    with_keys = groups.group_keys
    try:
        return present(groups, noting, *args[1:], **options)
    finally:
        groups.group_keys = with_keys


def _columns(present: Any, groups: Any, key: Any) -> Any:
    return present(groups, list(key) if isinstance(key, tuple) and key not in groups.obj else key)


def _of_numbers(present: Any, groups: Any, *args: Any, **options: Any) -> Any:
    """Like `_without_nuisance`, for a method that has no `numeric_only`."""
    try:
        return present(groups, *args, **options)
    except (TypeError, NotImplementedError):
        numbers = groups.obj.select_dtypes(["number", "bool"]).columns
    return present(groups[list(numbers.drop(groups.exclusions, errors="ignore"))], *args, **options)


def _by_level(present: Any, table: Any, *args: Any, level: Any = None, **options: Any) -> Any:
    if level is not None:
        table = table.groupby(level=level, sort=False)
        present = getattr(type(table), present.__name__)
    return _without_nuisance(present, table, *args, **options)


def _groups_in_turn(present: Any, groups: Any) -> Any:
    """With a list of one key, a group's name was no tuple."""
    has_one = isinstance(groups.keys, list) and len(groups.keys) == 1
    return ((name[0] if has_one else name, group) for name, group in present(groups))


def _sizes(present: Any, groups: Any) -> Any:
    sizes = present(groups)
    if sizes.ndim == 1:
        return sizes
    return sizes.set_index(list(sizes.columns[:-1])).iloc[:, 0].rename(None)


def _named_results(present: Any, groups: Any, func: Any = None, *args: Any, **options: Any) -> Any:
    if isinstance(func, dict):
        return present(groups, **func)
    return present(groups, func, *args, **options)


def _nth(groups: Any) -> Any:
    """The chosen rows had their groups' keys as their index."""

    def chosen(n: Any) -> Any:
        order = groups.ngroup()[mask := groups._make_mask_from_positional_indexer(n)].to_numpy()
        rows = groups._obj_with_exclusions[mask].set_axis(groups.size().index[order])
        return rows.iloc[np.argsort(order, kind="stable")]

    return chosen if groups.as_index else groups.nth


def _pivot_table(present: Any, frame: Any, *args: Any, **options: Any) -> Any:
    """Without `values`, the columns that it could not take were left out."""
    try:
        return present(frame, *args, **options)
    except TypeError:
        if args or "values" in options:
            raise
    keys = np.hstack([options.get("index", []), options.get("columns", [])])
    numbers = frame.select_dtypes(["number", "bool"]).columns.drop(keys, errors="ignore")
    return present(frame, list(numbers), **options)


def restore() -> None:
    for owner in (pd, pd.DataFrame):
        intercept(owner, "pivot_table", _pivot_table)
    intercept(pd.DataFrame, _REDUCTIONS, _by_level)
    intercept(pd.Series, "max mean min sum", _by_level)
    intercept(DataFrameGroupBy, "mean median prod quantile sem std var", _without_nuisance)
    intercept(DataFrameGroupBy, "agg aggregate cumsum transform", _of_numbers)
    intercept(DataFrameGroupBy, "sum", _summed_groups)
    intercept(DataFrameGroupBy, "__getitem__", _columns)
    intercept(SeriesGroupBy, "agg aggregate", _named_results)
    for groups in (DataFrameGroupBy, SeriesGroupBy):
        give_back(groups, "nth", property(_nth))
        intercept(groups, "apply", _applied)
        intercept(groups, "size", _sizes)
        intercept(groups, "__iter__", _groups_in_turn)
    for windows in (Expanding, Rolling):
        intercept(windows, "apply", defaulting(raw=True))
        intercept(windows, "max mean median min std sum", _without_nuisance)
