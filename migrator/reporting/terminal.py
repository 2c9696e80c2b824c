"""Print users' text so that it cannot steer the terminal."""

import os
import sys
import textwrap
from pathlib import Path
from unicodedata import category

import click

_WIDTH = 100
# Controls, marks that reorder text, line separators, and bytes of undecodable file names.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Zl", "Zp", "Cs"}


def visible(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if c != "\t" and category(c) in _UNSAFE_CATEGORIES else c for c in text
    )


def show(text: str, err: bool = False) -> None:
    """Print styled text: in colour on a terminal, unless NO_COLOR is set."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def open_closed_streams() -> None:
    """Put the null device in place of each standard stream that the process started without.

    Otherwise the next file to be opened gets its number, and with it what libraries print.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def discard_output() -> None:
    """Drop what could not be written, since Python would try again at exit and fail loudly."""
    with open(os.devnull, "w") as null:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(null.fileno(), stream.fileno())


def wrapped(text: str, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        visible(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def say_waiting(folder: Path) -> None:
    show(visible(f"Waiting for another run of tfmigrate in {folder}"), err=True)
