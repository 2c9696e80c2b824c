"""`tf.app.flags` and `tf.app.run` as they were until TensorFlow 1.4: a thin layer on argparse.

Unlike absl's flags, these take any default, any name, `--flag False`, and new attributes.
"""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

import argparse
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

# "resolve" lets a notebook run the cell that defines its flags twice.
_global_parser = argparse.ArgumentParser(conflict_handler="resolve")


def _read(words: list[str]) -> tuple[dict[str, Any], list[str]]:
    """`-name` works as `--name`, since absl taught people to write it."""
    names = vars(_global_parser.parse_known_args([])[0])
    words = [f"-{w}" if w[:1] == "-" and w[1:].partition("=")[0] in names else w for w in words]
    known, unknown = _global_parser.parse_known_args(words)
    return vars(known), unknown


class _Flags:
    """Programs reach into `__flags` and `__parsed`, and call `_parse_flags`."""

    def __init__(self) -> None:
        vars(self).update({"__flags": {}, "__parsed": False})

    def _parse_flags(self, args: Any = None) -> list[str]:
        known, unknown = _read(sys.argv[1:] if args is None else args)
        vars(self)["__flags"].update(known)
        vars(self)["__parsed"] = True
        return unknown

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Asked by `copy` and `pickle`, of an object not yet filled.
            raise AttributeError(name)
        values = _parsed_values(self)
        if name not in values:  # It may have been defined after the command line was read.
            for late, value in _read(sys.argv[1:])[0].items():
                values.setdefault(late, value)
        if name not in values:
            raise AttributeError(name)
        return values[name]

    def __setattr__(self, name: str, value: Any) -> None:
        _parsed_values(self)[name] = value


def _parsed_values(flags: _Flags) -> Any:
    if not vars(flags)["__parsed"]:
        flags._parse_flags()
    return vars(flags)["__flags"]


FLAGS = _Flags()


def _define(
    convert: Callable[[str], Any], flag_name: str, default_value: Any, docstring: Any, **more: Any
) -> None:
    text = docstring and str(docstring).replace("%", "%%")
    _global_parser.add_argument(
        f"--{flag_name}", type=convert, default=default_value, help=text, **more
    )


DEFINE_string = partial(_define, str)
DEFINE_integer = partial(_define, int)
DEFINE_float = partial(_define, float)


def DEFINE_boolean(flag_name: str, default_value: Any, docstring: Any) -> None:
    def is_true(word: str) -> bool:
        return word.lower() in ("1", "t", "true")

    _define(is_true, flag_name, default_value, docstring, nargs="?", const=True)
    attribute = flag_name.replace("-", "_")
    _global_parser.add_argument(f"--no{flag_name}", dest=attribute, action="store_false")


DEFINE_bool = DEFINE_boolean


def run(main: Any = None, argv: Any = None) -> None:
    unknown = FLAGS._parse_flags(argv[1:] if argv else None)
    sys.exit((main or sys.modules["__main__"].main)(sys.argv[:1] + unknown))
