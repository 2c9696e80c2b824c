"""A dataset expression, built one method at a time and laid out as statements."""

import re

from ..analysis.code import TF
from ..facts import Flag
from .style import WIDTH, Style

AUTOTUNE = f"{TF}.data.AUTOTUNE"


def is_name(code: str) -> bool:
    return re.fullmatch(r"[\w.]+", code) is not None


class Chain:
    def __init__(self, style: Style, start: str, lines: list[str], name: str) -> None:
        """Statements go to `lines`; `name` is the variable that they assign."""
        self.style, self.lines, self.name = style, lines, name
        self._start = start
        self._methods: list[str] = []

    def then(self, method: str, when: Flag = True) -> None:
        if when is True:
            self._methods.append(method)
        elif when:
            self.assign()
            self.lines += [f"if {when}:", f"{self.style.unit}{self.name} = {self.name}.{method}"]

    def either(self, condition: str, method: str, otherwise: str) -> None:
        self.then(method, condition)
        self.lines += ["else:", f"{self.style.unit}{self.name} = {self.name}.{otherwise}"]

    def assign(self, name: str | None = None) -> str:
        """Writes what has been chained so far to the variable, and returns its name."""
        name = name or self.name
        if self._methods or self._start != name:
            line = f"{name} = {'.'.join([self._start, *self._methods])}"
            if len(line) <= WIDTH - 12 and len(self._methods) < 4 or not self._methods:
                self.lines.append(line)
            else:
                parts = [self._start, *(f".{method}" for method in self._methods)]
                if is_name(self._start):
                    parts[:2] = [parts[0] + parts[1]]
                self.lines += [f"{name} = (", *(self.style.unit + part for part in parts), ")"]
        self._start, self._methods = name, []
        return name

    def value(self) -> str:
        """An expression for the dataset; a statement is written only if it needs one."""
        return self._start if not self._methods and len(self._start) < 50 else self.assign()
