"""Figures, axes and pyplot have the methods and arguments of matplotlib 3.0."""

import re
from functools import wraps
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Axis, Tick
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from mpl_toolkits.mplot3d import Axes3D

from .matplotlib_settings import set_group
from .old_calls import accept_positions, renaming, retrying
from .own_code import give_back, intercept

USED_BY = ("matplotlib", "pylab")

_SCALES = {
    f"{name}{axis}": new
    for name, new in {"base": "base", "subs": "subs", "nonpos": "nonpositive"}.items()
    for axis in "xy"
}
_VALUES = {"box-forced": "box"}
# Each holds for the methods of axes and for the functions of pyplot that have these names.
_RENAMED = {
    "annotate": {"s": "text"},
    "bar": {"left": "x"},
    "barh": {"bottom": "y"},
    "boxplot": {"labels": "tick_labels"},
    "grid": {"b": "visible"},
    "hist hist2d": {"normed": "density"},
    "imshow": {"shape": "", "imlim": ""},
    "loglog semilogx semilogy set_xscale set_yscale xscale yscale": _SCALES,
    "stem": {"use_line_collection": ""},
}


def _current_axes(figure: Any, **options: Any) -> Any:
    wanted = options.get("projection", "polar" if options.get("polar") else None)
    fits = figure.axes and wanted in (None, figure.gca().name)
    return figure.gca() if fits else figure.add_subplot(**options)


def _new_axes_3d(present: Any, axes: Any, fig: Any, *args: Any, **options: Any) -> None:
    present(axes, fig, *args, **options)
    fig.add_axes(axes)


def _pixels(canvas: Any) -> bytes:
    return bytes(np.asarray(canvas.buffer_rgba())[..., :3].tobytes())


def _colorbar(present: Any, *args: Any, **options: Any) -> Any:
    """One for a bare colour map took its room from the current axes."""
    try:
        return present(*args, **options)
    except ValueError as error:
        if "steal space" not in str(error):
            raise
    return present(*args, ax=pyplot.gca(), **options)


def _set_window_title(canvas: Any, title: str) -> None:
    if canvas.manager:
        canvas.manager.set_window_title(title)


def _with_whole_numbers(present: Any, *args: Any, **options: Any) -> Any:
    """A subplot's place could be floats, or digits as text."""
    whole = (int(each) if isinstance(each, (float, np.floating, str)) else each for each in args)
    return present(*whole, **options)


def _tick_labels(present: Any, axis: Any, labels: Any, *args: Any, **options: Any) -> Any:
    """There could be more or fewer than ticks."""
    labels, ticks = list(labels), getattr(axis.get_major_locator(), "locs", ())
    if labels and len(ticks):
        labels = (labels + [""] * len(ticks))[: len(ticks)]
    return present(axis, labels, *args, **options)


def _saving(present: Any, *args: Any, **options: Any) -> Any:
    """A keyword that the format did not know was ignored."""
    try:
        return present(*args, **options)
    except TypeError as error:
        unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if not (unknown and unknown[1] in options):
            raise
    del options[unknown[1]]
    return _saving(present, *args, **options)


def _as_in_2019(value: Any) -> Any:
    if isinstance(value, str):
        return _VALUES.get(value, value)
    is_mixed = isinstance(value, list) and all(np.size(each) == 1 for each in value)
    return [np.asarray(each).item() for each in value] if is_mixed else value


def restore() -> None:
    for owner in (Axes, pyplot):
        intercept(owner, "plot set_adjustable", retrying(_as_in_2019, ValueError))
    intercept(pyplot, "subplot", _with_whole_numbers)
    intercept(Figure, "add_subplot", _with_whole_numbers)
    label = Axis.set_ticklabels  # Only an error changes, and axes call it for the program.
    Axis.set_ticklabels = wraps(label)(lambda *a, **k: _tick_labels(label, *a, **k))
    for owner in (Axes, pyplot):
        for names, keywords in _RENAMED.items():
            intercept(owner, names, renaming(**keywords))
    for owner in (Figure, pyplot):
        intercept(owner, "savefig", _saving)
        accept_positions(owner, "tight_layout")
        intercept(owner, "colorbar", _colorbar)
    intercept(pyplot, "rc", set_group)
    intercept(pyplot, "gca", lambda _, **options: _current_axes(pyplot.gcf(), **options))
    intercept(Axes3D, "__init__", _new_axes_3d)
    give_back(Figure, "gca", _current_axes)
    give_back(FigureCanvasAgg, "tostring_rgb", _pixels)
    give_back(FigureCanvasBase, "set_window_title", _set_window_title)
    # These are for all code, since matplotlib reads each `set_` member of a new subclass.
    Axes.set_axis_bgcolor = Axes.set_facecolor
    Axes.set_color_cycle = lambda axes, clist: axes.set_prop_cycle(color=clist)
    give_back(Legend, "legendHandles", property(lambda legend: legend.legend_handles))
    give_back(Tick, "label", property(lambda tick: tick.label1))
    for axis in ("xaxis", "yaxis", "zaxis"):
        give_back(Axes3D, f"w_{axis}", property(lambda axes, name=axis: getattr(axes, name)))  # type: ignore[misc]
