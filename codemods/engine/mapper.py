"""How the engine hands out its steps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from tfmigrate.codemods.syntax.source import Source

Step = Callable[[Any], Any]  # Its result depends on its argument alone.


class Work(Protocol):
    """A step's argument, which can be compared, hashed and pickled."""

    @property
    def size(self) -> int:
        """Characters of source."""

    @property
    def paths(self) -> Sequence[str]:
        """The files that it reads. A process that has seen them need not parse them again."""


@dataclass(frozen=True)
class SourceJob:
    """Work on one file."""

    source: Source

    @property
    def size(self) -> int:
        return len(self.source.text)

    @property
    def paths(self) -> Sequence[str]:
        return [self.source.path]


class Mapper:
    """Runs the steps here, one after another. A subclass may use processes and show progress."""

    def map(self, step: Step, jobs: Sequence[Work]) -> Iterable[Any]:
        return map(step, jobs)

    def expect(self, step: Step, guess: Callable[[], Sequence[Work]]) -> None:
        """Most of the jobs that `guess` lists will be asked for; idle processes can start now."""


IN_PROCESS = Mapper()
