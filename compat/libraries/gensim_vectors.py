"""Word vectors and their models have the attributes of gensim 3."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from gensim.models import Doc2Vec, KeyedVectors, Word2Vec

from .own_code import give_back

USED_BY = ("gensim",)

_OF_VECTORS = "doesnt_match most_similar n_similarity similar_by_vector similar_by_word similarity"


class _Vocabulary(Mapping[str, Any]):
    """`vocab`: each word's `index` and `count`."""

    def __init__(self, vectors: Any) -> None:
        self._vectors = vectors

    def __getitem__(self, word: str) -> Any:
        index = self._vectors.key_to_index[word]
        counts = self._vectors.expandos.get("count")
        return SimpleNamespace(index=index, count=None if counts is None else counts[index])

    def __iter__(self) -> Iterator[str]:
        yield from self._vectors.key_to_index

    def __len__(self) -> int:
        return len(self._vectors.key_to_index)


def restore() -> None:
    give_back(KeyedVectors, "vocab", property(_Vocabulary))
    give_back(KeyedVectors, "wv", property(lambda vectors: vectors))
    give_back(KeyedVectors, "syn0", property(attrgetter("vectors")))
    for name in ("index2word", "index2entity"):
        give_back(KeyedVectors, name, property(attrgetter("index_to_key")))
    give_back(Word2Vec, "iter", property(attrgetter("epochs")))
    give_back(Word2Vec, "__contains__", lambda model, word: word in model.wv)
    give_back(Word2Vec, "__getitem__", lambda model, words: model.wv[words])
    give_back(Doc2Vec, "docvecs", property(attrgetter("dv")))
    for name in _OF_VECTORS.split():
        give_back(Word2Vec, name, property(attrgetter(f"wv.{name}")))
