"""Holds each record against what the script does with its bytes."""

import re
from math import prod
from typing import Any

from tfmigrate.codemods.analysis.apis.expectations import Expectations, ImageUse, RawUse
from tfmigrate.records.features import Where

# TensorFlow's decoders go by these first bytes, whichever format their name says.
_IMAGE_START = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|BM|RIFF....WEBP", re.DOTALL)


def bytes_needed(use: RawUse) -> int:
    """For the sizes that the source fixes."""
    bits = re.search(r"\d+", use.dtype)
    return use.length * (int(bits[0]) // 8 if bits else {"double": 8, "half": 2}.get(use.dtype, 1))


def fits(number: int, needed: int, is_exact: bool) -> bool:
    return number == needed if is_exact or not needed else number % needed == 0


class Misfits:
    """For each use, the first record that it would fail on."""

    def __init__(self, script: Expectations) -> None:
        self._images = script.image_uses
        self._sized = {use: bytes_needed(use) for use in script.raw_uses if use.sized_by}
        self.no_image: dict[ImageUse, Where] = {}
        # With the record's bytes, and the values of the features that give its shape.
        self.wrong_size: dict[RawUse, tuple[Where, int, list[int]]] = {}

    def add(self, entries: list[Any], where: Where) -> None:
        if not (self._images or self._sized):
            return
        record = {entry.key: entry.value for entry in entries}

        def first(key: str, dtype: str) -> Any:
            feature = record.get(key.encode())
            return next(iter(getattr(feature, dtype).value), None) if feature else None

        for image in self._images:
            # An empty string stands for no image, which a program can test for.
            if (content := first(image.key, "string")) and not _IMAGE_START.match(content):
                self.no_image.setdefault(image, where)
        for use, unit in self._sized.items():
            content, sizes = first(use.key, "string"), [first(k, "int64") for k in use.sized_by]
            is_there = content is not None and None not in sizes
            if is_there and not fits(len(content), unit * prod(sizes), use.is_exact):
                self.wrong_size.setdefault(use, (where, len(content), sizes))
