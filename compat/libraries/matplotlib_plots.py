"""Figures, axes and pyplot have the methods and arguments of matplotlib 3.0."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Tick
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from mpl_toolkits.mplot3d import Axes3D

from .matplotlib_settings import set_group
from .old_calls import renaming
from .own_code import give_back, intercept

USED_BY = ("matplotlib", "pylab")

_SCALES = {
    f"{name}{axis}": new
    for name, new in {"base": "base", "subs": "subs", "nonpos": "nonpositive"}.items()
    for axis in "xy"
}
_OF_SAVING = ("frameon", "papertype", "quality", "optimize", "progressive", "figsize", "bbox")
# Each holds for the methods of axes and for the functions of pyplot that have these names.
_RENAMED = {
    "annotate": {"s": "text"},
    "bar": {"left": "x"},
    "barh": {"bottom": "y"},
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


def restore() -> None:
    for owner in (Axes, pyplot):
        for names, keywords in _RENAMED.items():
            intercept(owner, names, renaming(**keywords))
    for owner in (Figure, pyplot):
        intercept(owner, "savefig", renaming(**dict.fromkeys(_OF_SAVING, "")))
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
