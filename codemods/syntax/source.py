"""The text of one file as it moves through the phases."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    path: str  # Relative to the tree, with forward slashes.
    text: str  # Lines end in "\n", whatever the file uses.
    origins: tuple[int, ...] | None = None  # Each line's original number; None while none moved.
    repaired: int | None = None  # As it is read: the first line that Python 3 could not parse.

    def original_line(self, line: int) -> int:
        if self.origins is None:
            return line
        return self.origins[min(line, len(self.origins)) - 1]
