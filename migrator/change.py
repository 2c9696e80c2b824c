"""One file's bytes before and after a rewrite. Diffs, writes and undo all start from these."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None  # None for a file that is added.
    after: bytes
    encoding: str = "utf-8"
    is_shim: bool = False
