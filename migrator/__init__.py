"""Migrates TensorFlow 1 programs to current TensorFlow. docs/commands.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfmigrate.api import Result, rewrite
    from tfmigrate.codemods.findings import (
        Decision,
        Dialect,
        Finding,
        Outcome,
        PipelineReport,
        Status,
    )
    from tfmigrate.libcst_command import MigrateCommand

__all__ = [
    "Decision",
    "Dialect",
    "Finding",
    "MigrateCommand",
    "Outcome",
    "PipelineReport",
    "Result",
    "Status",
    "rewrite",
]

_HOMES = {"MigrateCommand": "libcst_command", "Result": "api", "rewrite": "api"}


def __getattr__(name: str) -> Any:
    """Loads each name on first use, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'codemods.findings')}"), name)
