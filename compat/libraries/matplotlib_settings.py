"""matplotlib accepts the settings and styles of its release 3.0."""

from typing import Any

import matplotlib
import matplotlib.style

from .old_calls import renaming
from .own_code import intercept

USED_BY = ("matplotlib", "pylab")


def _setting(present: Any, settings: Any, key: str, value: Any) -> None:
    """A setting that has gone is passed over. It changed no data."""
    if key.endswith(".preamble") and not isinstance(value, str):
        value = "\n".join(value)
    if key in settings.validate:
        present(settings, key, value)


def _update(_present: Any, settings: Any, *args: Any, **more: Any) -> None:
    for key, value in dict(*args, **more).items():
        _setting(type(settings).__setitem__, settings, key, value)


def set_group(present: Any, group: Any, **values: Any) -> None:
    """`rc`, which knows some short names itself."""
    for name, value in values.items():
        try:
            present(group, **{name: value})
        except (KeyError, ValueError):
            _update(None, matplotlib.rcParams, {f"{group}.{name}": value})


def _style(present: Any, style: Any, *args: Any, **options: Any) -> Any:
    def present_name(name: Any) -> Any:
        new = name.replace("seaborn", "seaborn-v0_8", 1) if isinstance(name, str) else None
        return new if new in matplotlib.style.available else name

    styles = list(map(present_name, style if isinstance(style, (list, tuple)) else [style]))
    return present(styles, *args, **options)


def restore() -> None:
    intercept(matplotlib.RcParams, "__setitem__", _setting)
    intercept(matplotlib.RcParams, "update", _update)
    intercept(matplotlib, "rc", set_group)
    intercept(matplotlib, "use", renaming(warn="", arg="backend"))
    intercept(matplotlib.style, "context use", _style)
