"""`VocabularyProcessor` of `tf.contrib.learn.preprocessing`; it also reads vocabularies of TF1."""

from __future__ import annotations

import io
import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

# Capitals that start no word, one capitalised word of a camel-cased name, or a plain word.
_TOKEN = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|['\w\-]+")


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    return (_TOKEN.findall(text) for text in iterator)


class CategoricalVocabulary:
    """Numbers words from 1. The attribute names are those that saved vocabularies hold."""

    def __init__(self, unknown_token: str = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._freeze = unknown_token, False
        self._freq: dict[str, int] = defaultdict(int)
        self._number([])

    def _number(self, words: list[str]) -> None:
        self._reverse_mapping = [self._unknown_token, *words]
        self._mapping = {word: index for index, word in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: str) -> int:
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: str, count: int = 1) -> None:
        if self.get(category) > 0:
            self._freq[category] += count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps the counts strictly between the bounds, the commonest word first."""
        ranked = sorted(self._freq.items(), key=lambda pair: (-pair[1], pair[0]))
        kept = {w: n for w, n in ranked if n > min_frequency and not 0 < max_frequency <= n}
        self._freq = defaultdict(int, kept)
        self._number(list(kept))

    def reverse(self, class_id: int) -> str:
        return self._reverse_mapping[class_id]


class ByteProcessor:
    """Each document as its UTF-8 bytes, cut or padded with zeros to one length."""

    def __init__(self, max_document_length: int) -> None:
        self.max_document_length = max_document_length

    def fit(self, x: Any) -> None:
        """There is nothing to learn."""

    def transform(self, x: Iterable[Any]) -> Iterator[Any]:
        length = self.max_document_length
        for document in map(tf.compat.as_bytes, x):
            yield np.array(bytearray(document[:length].ljust(length, b"\0")), np.uint8)

    fit_transform = transform

    def reverse(self, x: Iterable[Any]) -> Iterator[str]:
        """A document that was cut inside a character comes back empty."""
        for numbers in x:
            try:
                yield numbers.astype(np.uint8).tobytes().rstrip(b"\0").decode()
            except UnicodeDecodeError:
                yield ""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(__name__ if "tensorflow.contrib" in module else module, name)


class VocabularyProcessor:
    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: Any = None,
        tokenizer_fn: Any = None,
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[str], unused_y: None = None) -> VocabularyProcessor:
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def transform(self, raw_documents: Iterable[str]) -> Iterator[Any]:
        for words in self._tokenizer(raw_documents):
            ids = np.zeros(self.max_document_length, np.int64)
            known = [self.vocabulary_.get(word) for word in list(words)[: len(ids)]]
            ids[: len(known)] = known
            yield ids

    def fit_transform(self, raw_documents: Iterable[str], unused_y: None = None) -> Iterator[Any]:
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, ids)) for ids in documents)

    def save(self, filename: str) -> None:
        with tf.io.gfile.GFile(filename, "wb") as file:
            file.write(pickle.dumps(self))

    @classmethod
    def restore(cls, filename: str) -> Any:
        with tf.io.gfile.GFile(filename, "rb") as file:
            return _Unpickler(io.BytesIO(file.read()), encoding="utf-8").load()
