"""One pass over the files."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from tfmigrate.codemods.analysis.apis.expectations import Expectations
from tfmigrate.errors import CommandError
from tfmigrate.records import framing
from tfmigrate.records.contents import Misfits
from tfmigrate.records.features import SeenFeatures, Where
from tfmigrate.records.framing import Damage
from tfmigrate.records.schema import record_class

MAX_DAMAGE_LISTED = 20


@dataclass
class File:
    path: str
    size: int
    compression: str
    records: int = 0  # Sound ones.
    damaged: int = 0
    damage: list[Damage] = field(default_factory=list)


@dataclass
class Scan:
    files: list[File] = field(default_factory=list)
    features: SeenFeatures = field(default_factory=lambda: SeenFeatures(are_sequences=False))
    sequences: SeenFeatures = field(default_factory=lambda: SeenFeatures(are_sequences=True))
    examples: int = 0  # Of either kind.
    first_other: Where | None = None
    misfits: Misfits = field(default_factory=lambda: Misfits(Expectations()))

    @property
    def records(self) -> int:
        return sum(file.records for file in self.files)

    @property
    def kind(self) -> str:
        if not self.examples:
            return "other" if self.records else "none"
        return "SequenceExample" if self.sequences.by_key else "Example"


def expand(patterns: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(path for pattern in patterns for path in _matches(pattern)))


def _matches(pattern: str) -> Iterator[str]:
    found = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not found:
        raise CommandError(f"no file matches {pattern}")
    if not any(map(os.path.isfile, found)):
        hint = f"; name the files in it, as in '{os.path.join(found[0], '*.tfrecord')}'"
        raise CommandError(f"{found[0]} is not a file{hint if os.path.isdir(found[0]) else ''}")
    return filter(os.path.isfile, found)


def scan(
    paths: Iterable[str],
    advance: Callable[[int], None] = lambda count: None,
    script: Expectations | None = None,
) -> Scan:
    """`advance` is told of the bytes as they are read."""
    result = Scan(misfits=Misfits(script or Expectations()))
    for path in paths:
        with open(path, "rb") as stream:
            file = File(path, os.path.getsize(path), framing.compression_of(stream.read(12)))
            stream.seek(0)
            content = framing.chunks(stream, file.compression, advance)
            _count(framing.records(content, None if file.compression else file.size), file, result)
        result.files.append(file)
    return result


def _count(items: Iterator[bytes | Damage], file: File, result: Scan) -> None:
    parse = record_class().FromString
    for index, item in enumerate(items):
        if isinstance(item, Damage):
            file.damaged += 1
            if file.damaged <= MAX_DAMAGE_LISTED or item.is_final:
                file.damage.append(item)
            continue
        file.records += 1
        where = file.path, index
        try:
            record = parse(item)
            features, sequences = record.features.entries[:], record.sequences.entries[:]
            # Other messages may parse too, but hold no entry. An empty Example has up to 4 bytes.
            is_example = bool(features or sequences) or len(item) <= 4
        except DecodeError:
            is_example = False
        if is_example:
            result.examples += 1
            result.features.add(features, where)
            result.sequences.add(sequences, where)
            result.misfits.add(features, where)
        else:
            result.first_other = result.first_other or where
