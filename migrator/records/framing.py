"""The TFRecord container: a length, its checksum, the data, and the data's checksum."""

import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from google_crc32c import value as crc32c

MAX_RECORD_BYTES = 2**31 - 1  # No protocol buffer can be larger.

_HEADER, _FOOTER = struct.Struct("<QI"), struct.Struct("<I")
_CHUNK = 1 << 20
_WINDOW_BITS = {"GZIP": 31, "ZLIB": 15}


@dataclass(frozen=True)
class Damage:
    index: int
    offset: int  # Where the record starts; in a compressed file, once it is unpacked.
    cause: str
    is_final: bool  # Nothing after it can be read.


def masked_crc(data: bytes) -> int:
    crc: int = crc32c(data)
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF


def compression_of(start: bytes) -> str:
    """A valid first header decides, since a length can look like either magic number."""
    if len(start) >= _HEADER.size and _HEADER.unpack_from(start)[1] == masked_crc(start[:8]):
        return ""
    if start.startswith(b"\x1f\x8b\x08"):
        return "GZIP"
    has_zlib_header = (
        len(start) > 1 and start[0] & 0x8F == 8 and int.from_bytes(start[:2]) % 31 == 0
    )
    return "ZLIB" if has_zlib_header and start[4:8] != bytes(4) else ""


def chunks(stream: BinaryIO, compression: str, advance: Callable[[int], None]) -> Iterator[bytes]:
    """The file's content in bounded pieces. Raises `zlib.error` where unpacking fails."""

    def read() -> bytes:
        data = stream.read(_CHUNK)
        advance(len(data))
        return data

    pieces = iter(read, b"")
    return _unpacked(pieces, _WINDOW_BITS[compression]) if compression else pieces


def _unpacked(pieces: Iterator[bytes], window_bits: int) -> Iterator[bytes]:
    unpacker = zlib.decompressobj(window_bits)
    for piece in pieces:
        while piece:
            if unpacker.eof:  # Compressed files can be concatenated.
                unpacker = zlib.decompressobj(window_bits)
            before = unpacker.copy()
            try:
                yield unpacker.decompress(piece, _CHUNK)
            except zlib.error:
                # The failed call dropped its output; go over it slowly to reach the very place.
                yield from (before.decompress(piece[i : i + 1]) for i in range(len(piece)))
                raise
            piece = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
    yield unpacker.flush()
    if not unpacker.eof:
        raise zlib.error("it ends early")


def records(content: Iterator[bytes], most_bytes: int | None) -> Iterator[bytes | Damage]:
    """One item for each record. `most_bytes` is the content's size, where that is known."""
    buffer, position, base, index = b"", 0, 0, 0  # The buffer starts at offset `base`.
    header, footer = _HEADER.unpack_from, _FOOTER.unpack_from
    last_length = length_crc = -1
    while True:
        needed = 12
        while position + 12 <= len(buffer):
            length, stored = header(buffer, position)
            if length != last_length:
                last_length, length_crc = length, masked_crc(buffer[position : position + 8])
            if stored != length_crc:
                yield Damage(index, base + position, "the length fails its checksum", True)
                return
            end = position + 12 + length
            if end + 4 > len(buffer):
                needed = length + 16
                break
            data = buffer[position + 12 : end]
            if footer(buffer, end)[0] == masked_crc(data):
                yield data
            else:
                yield Damage(index, base + position, "the data fails its checksum", False)
            position, index = end + 4, index + 1

        base += position
        pieces, held = [buffer[position:]], len(buffer) - position
        if needed - 16 > MAX_RECORD_BYTES:
            yield Damage(index, base, f"the length, {needed - 16:,} bytes, is over the limit", True)
            return
        broken = ""
        try:
            while held < needed <= (most_bytes or base + needed) - base:
                pieces.append(next(content))
                held += len(pieces[-1])
        except StopIteration:
            pass
        except zlib.error as error:
            broken = f"the compressed stream is broken: {error}"
        if held < needed:
            if broken or held or (most_bytes or 0) > base:
                yield Damage(index, base, broken or "the file ends inside this record", True)
            return
        buffer, position = b"".join(pieces), 0
