"""Functions that Python, Pillow and scikit-learn have removed. Each imports what it needs."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import inspect
import sys
from collections import namedtuple
from typing import Any

ArgSpec = namedtuple("ArgSpec", "args varargs keywords defaults")


def getargspec(function: Any) -> ArgSpec:
    return ArgSpec(*inspect.getfullargspec(function)[:4])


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
