"""What the original computed, on disk, in a form that every Python and NumPy reads alike."""

from __future__ import annotations

import hashlib
import json
import os
from typing import Any

import numpy as np

Stored = Any  # JSON: where an array lies, with its "dtype" and "shape".
Entry = Any  # JSON: one step.


class RecordingWriter:
    def __init__(self, folder: str) -> None:
        # They last as long as the process.
        self._arrays = open(os.path.join(folder, "arrays"), "wb")  # noqa: SIM115
        self._entries = open(os.path.join(folder, "entries"), "wb")  # noqa: SIM115
        self._offsets: dict[bytes, int] = {}
        self.size = 0

    def store(self, array: Any) -> Stored:
        """Equal content is written once, so a frozen layer or a constant feed costs nothing."""
        stored = {"dtype": array.dtype.name, "shape": list(array.shape)}
        flat = np.ascontiguousarray(array).reshape(-1)
        if array.dtype == object:
            stored["lengths"] = [len(item) for item in flat]
            flat = np.frombuffer(b"".join(flat) + b"\0", np.uint8)
        elif flat.size and (flat == flat[0]).all():
            flat = flat[:1]
        content = flat.view(np.uint8)
        digest = hashlib.sha1(content.data).digest()
        if digest not in self._offsets:
            self._offsets[digest] = self.size
            self._arrays.write(content.data)
            self.size += content.size
        return {**stored, "offset": self._offsets[digest], "size": content.size}

    def add(self, entry: Entry) -> None:
        self._arrays.flush()
        self._entries.write(json.dumps(entry).encode() + b"\n")
        self._entries.flush()


class RecordingReader:
    def __init__(self, folder: str) -> None:
        self._path, index = os.path.join(folder, "arrays"), os.path.join(folder, "entries")
        self.entries: list[Entry] = []
        if os.path.exists(index):
            with open(index, "rb") as file:
                self.entries = [json.loads(line) for line in file if line.endswith(b"\n")]

    def load(self, stored: Stored) -> Any:
        content = np.empty(stored["size"], np.uint8)
        with open(self._path, "rb") as file:
            file.seek(stored["offset"])
            file.readinto(content.data)
        if "lengths" in stored:
            text, ends = content.tobytes(), np.cumsum([0, *stored["lengths"]])
            items = [text[ends[i] : ends[i + 1]] for i in range(len(ends) - 1)]
            return np.array(items, object).reshape(stored["shape"])
        flat = content.view(str(stored["dtype"]))
        if flat.size == 1:
            return np.full(stored["shape"], flat[0], flat.dtype)
        return flat.reshape(stored["shape"])


def storable(value: Any) -> Any:
    """As an array of numbers or of bytes."""
    if isinstance(value, bytes):
        return np.array(value, object)  # NumPy's own strings lose trailing zeros.
    array = np.asarray(value)
    if array.dtype.kind in "OSU":
        items = [
            item if isinstance(item, bytes) else item.encode("utf-8", "surrogateescape")
            for item in array.ravel().tolist()
        ]
        return np.array(items, object).reshape(array.shape)
    if array.dtype.names:  # Quantized.
        return array[array.dtype.names[0]]
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array
