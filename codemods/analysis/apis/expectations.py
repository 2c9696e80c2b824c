"""Plain facts about how a program reads its records."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FeatureSpec:
    path: str
    line: int
    key: str
    form: str  # The name of TensorFlow's class.
    dtype: str | None  # None, here and below, where the source does not show it.
    length: int | None  # Values in a record, or in a step of a sequence.
    optional: bool
    in_sequence: bool  # It reads a SequenceExample's feature list.


@dataclass(frozen=True)
class RawUse:
    """A feature that goes through `decode_raw`."""

    path: str
    line: int
    key: str
    dtype: str
    length: int  # The elements that a following reshape needs.
    is_exact: bool  # Else any multiple of `length` will do.
    sized_by: tuple[str, ...] = ()  # Features, such as a height, that `length` is multiplied by.


@dataclass(frozen=True)
class ImageUse:
    """A feature that goes to an image decoder."""

    path: str
    line: int
    key: str
    decoder: str


@dataclass
class Expectations:
    # The features of each function or branch. A program may read several data sets.
    specs: list[list[FeatureSpec]] = field(default_factory=list)
    raw_uses: list[RawUse] = field(default_factory=list)
    image_uses: list[ImageUse] = field(default_factory=list)
    unread: list[tuple[str, int, str]] = field(default_factory=list)  # Path, line, and what.
    batch_sizes: list[tuple[str, int, int]] = field(default_factory=list)  # Path, line, size.
    readers: list[tuple[str, int, str]] = field(default_factory=list)  # Path, line, compression.
