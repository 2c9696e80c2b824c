"""Pillow's `resize` with the default filter that it had until version 7."""

import sys
from typing import Any


def resize(value: Any, *arguments: Any, **keywords: Any) -> Any:
    """`value.resize(...)`, where the source does not show whether the value is an image."""
    pillow = sys.modules.get("PIL.Image")
    if pillow and isinstance(value, pillow.Image):
        keywords["resample"] = pillow.NEAREST
    return value.resize(*arguments, **keywords)
