"""Turns what goes wrong into findings. Each is an error, and makes the run exit with 2."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax.parsing import TOO_DEEP
from tfmigrate.codemods.syntax.source import Source


class RuleCrash(Exception):
    """A fault in a rule, as opposed to one in the user's file."""

    def __init__(self, rule: str, error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{PurePath(frame.filename).name}:{frame.lineno}"
        super().__init__(f"{type(error).__name__}: {error} at {place}")
        self.rule = rule

    def finding(self, path: str, consequence: str) -> Finding:
        message = f"Internal error ({self}). {consequence}"
        fix = f"Run again with `--ignore {self.rule}`, and see to what that rule does by hand."
        return Finding(path, 1, self.rule, Status.ERROR, message, fix)


@contextmanager
def blaming(rule: str) -> Iterator[None]:
    """Raises whatever fails inside as a `RuleCrash`."""
    try:
        yield
    except Exception as error:
        raise RuleCrash(rule, error) from error


def file_failure(source: Source, what: str, error: Exception) -> Finding:
    """Says why a file is left untouched."""
    if isinstance(error, RuleCrash):
        return error.finding(source.path, "This file is untouched.")
    line = source.original_line(getattr(error, "lineno", None) or 1)
    cause = getattr(error, "msg", None) or f"{type(error).__name__}: {error}"
    if isinstance(error, RecursionError):
        cause = TOO_DEEP
    return Finding(source.path, line, "syntax", Status.ERROR, f"{what}: {cause}")
