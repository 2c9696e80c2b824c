"""Functions that Python and several libraries have removed. Each imports what it needs."""

from __future__ import annotations

import html
import importlib.machinery
import importlib.util
import inspect
import sys
from collections import namedtuple
from typing import Any

ArgSpec = namedtuple("ArgSpec", "args varargs keywords defaults")


def getargspec(function: Any) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(function)[:4])


def escape(s: str, quote: bool = False) -> str:
    escaped = html.escape(s, quote=False)
    return escaped.replace('"', "&quot;") if quote else escaped


def load_source(name: str, pathname: str) -> Any:
    loader = importlib.machinery.SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_file_location(name, pathname, loader=loader)
    assert spec is not None
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    loader.exec_module(module)
    return module


def linear_assignment(costs: Any) -> Any:
    """One row of two indices for each match."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    return np.column_stack(linear_sum_assignment(costs))


def getsize(font: Any, text: str) -> Any:
    """The width and height of one line of text."""
    left, _, right, bottom = font.getbbox(text)
    return right - left, bottom


def textsize(draw: Any, text: str, font: Any = None, spacing: int = 4) -> Any:
    font, lines = font or draw.getfont(), text.split("\n")
    if len(lines) == 1:
        return getsize(font, text)
    width = max(getsize(font, line)[0] for line in lines)
    return width, len(lines) * (getsize(font, "A")[1] + spacing) - spacing


def compare_ssim(X: Any, Y: Any, *args: Any, multichannel: bool = False, **options: Any) -> Any:
    """Floats were taken to range from -1 to 1."""
    from skimage.metrics import structural_similarity
    from skimage.util import dtype_limits

    options.update(zip(("win_size", "gradient", "data_range"), args))  # noqa: B905
    if options.get("data_range") is None:
        lowest, highest = dtype_limits(X)
        options["data_range"] = highest - lowest
    return structural_similarity(X, Y, channel_axis=-1 if multichannel else None, **options)


def circle(r: float, c: float, radius: float, shape: Any = None) -> Any:
    from skimage.draw import disk

    return disk((r, c), radius, shape=shape)


def connected_component_subgraphs(G: Any, copy: bool = True) -> Any:
    from networkx import connected_components

    return (
        G.subgraph(part).copy() if copy else G.subgraph(part) for part in connected_components(G)
    )
