"""Write TFRecord files without TensorFlow."""

import struct

from tfmigrate.records.framing import masked_crc
from tfmigrate.records.schema import record_class

DTYPES = {bytes: "string", float: "float32", int: "int64"}


def header(length):
    packed = struct.pack("<Q", length)
    return packed + struct.pack("<I", masked_crc(packed))


def framed(*records):
    return b"".join(header(len(r)) + r + struct.pack("<I", masked_crc(r)) for r in records)


def fill(feature, values):
    """`values` is a list, the name of a dtype for an empty list, or None for no list."""
    if isinstance(values, str):
        getattr(feature, values).SetInParent()
    elif values:
        getattr(feature, DTYPES[type(values[0])]).value.extend(values)


def example(features, sequences=None):
    record = record_class()()
    for key, values in features.items():
        entry = record.features.entries.add(key=key.encode())
        entry.value.SetInParent()
        fill(entry.value, values)
    for key, steps in (sequences or {}).items():
        entry = record.sequences.entries.add(key=key.encode())
        entry.value.SetInParent()
        for values in steps:
            fill(entry.value.steps.add(), values)
    return record.SerializeToString()
