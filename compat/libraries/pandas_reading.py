"""pandas reads tables and dates as its release 0.25 did."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas._libs.parsers import STR_NA_VALUES
from pandas.api.types import is_list_like
from pandas.compat import pickle_compat
from pandas.io import pytables

from .old_calls import renaming
from .own_code import intercept

_MISSING = STR_NA_VALUES - {"None", "<NA>"}
_NO_CHARACTER = "\x1f"  # As a separator, it leaves each line whole.
_COARSE_UNITS = "D", "h", "m", "s"


def _read_table(present: Any, source: Any, *args: Any, **options: Any) -> Any:
    is_squeezed, prefix = options.pop("squeeze", False), options.pop("prefix", None)
    separators = [options.pop("delimiter", None), options.pop("sep", ...), *args[:1]]
    separator = next((each for each in separators if each and each is not ...), separators[1])
    if separator is not ...:
        options["sep"] = _NO_CHARACTER if separator == "\n" else separator
    more = options.get("na_values")
    if options.get("keep_default_na", True) and not isinstance(more, Mapping):
        more = [] if more is None else more if is_list_like(more) else [more]
        options.update(keep_default_na=False, na_values=[*_MISSING, *more])
    if options.get("parse_dates") and not options.keys() & {"date_parser", "infer_datetime_format"}:
        options.setdefault("date_format", "mixed")
    table = present(source, *args[1:], **options)
    if not isinstance(table, pd.DataFrame):
        return table
    table = table.add_prefix(prefix) if prefix and options.get("header", 0) is None else table
    return table.squeeze("columns") if is_squeezed else table


def _to_datetime(present: Any, arg: Any, *args: Any, **options: Any) -> Any:
    """Each text was parsed by itself, and an ISO format took any ISO text."""
    if not (args or options.keys() & {"format", "unit", "origin", "infer_datetime_format"}):
        has_text = (
            not isinstance(arg, (pd.DataFrame, Mapping)) and np.asarray(arg).dtype.kind in "OU"
        )
        return present(arg, **options, **({"format": "mixed"} if has_text else {}))
    if str(options.get("format")).startswith(("%Y-%m-%d", "%Y/%m/%d")):
        options["format"] = "ISO8601"
    return present(arg, *args, **options)


def _astype(present: Any, series: Any, dtype: Any = None, *args: Any, **options: Any) -> Any:
    """A coarser unit floored a date, and counted the whole units in a duration."""
    if series.dtype.kind in "mM" and isinstance(dtype, str):
        kind, _, unit = dtype.rstrip("]").partition("[")
        if unit in _COARSE_UNITS and kind == "timedelta64":
            return (series // np.timedelta64(1, unit)).astype(float)  # type: ignore[call-overload]
        if unit in _COARSE_UNITS and kind == "datetime64":
            return series.dt.floor(pd.Timedelta(1, unit))
    return present(series, dtype, *args, **options)


def _date_range(present: Any, *args: Any, closed: Any = None, **options: Any) -> Any:
    return present(*args, **{"inclusive": closed or "both", **options})


def _to_dict(present: Any, frame: Any, orient: str = "dict", **options: Any) -> Any:
    """The first letters were enough."""
    names = "dict", "list", "split", "series", "records", "index"
    named = (name for name in names if orient.lower().startswith(name[: 1 + (name == "split")]))
    return present(frame, next(named, orient), **options)


def _index_factory(present: Any, storer: Any, attributes: Any) -> Any:
    """An HDF file holds the frequency of its dates as a pickle, which PyTables cannot load now."""
    factory, options = present(storer, attributes)
    if isinstance(options.get("freq"), bytes) and b"pandas.tseries" in options["freq"]:
        options["freq"] = pickle_compat.loads(options["freq"], encoding="latin-1")
    return factory, options


def restore() -> None:
    intercept(pytables.GenericFixed, "_get_index_factory", _index_factory, also=pytables.__name__)
    intercept(pd, "read_csv read_table", _read_table)
    intercept(pd, "to_datetime", _to_datetime)
    intercept(pd, "date_range", _date_range)
    intercept(pd.Series, "astype", _astype)
    intercept(pd.DataFrame, "to_dict", _to_dict)
    intercept(pd.DataFrame, "to_csv", renaming(line_terminator="lineterminator"))
