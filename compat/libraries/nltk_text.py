"""NLTK counts, stems and scores BLEU as its release 3.4 did."""

import fractions
import math
from typing import Any

from nltk import FreqDist, PorterStemmer
from nltk.translate import bleu_score

from .own_code import give_back, intercept

USED_BY = ("nltk",)


class _Fraction(fractions.Fraction):
    """BLEU keeps its counts in unreduced fractions, which Python 3.12 no longer makes."""

    _counts: tuple[int, int]

    def __new__(cls, numerator: Any = 0, denominator: Any = None, _normalize: bool = True) -> Any:
        fraction = super().__new__(cls, numerator, denominator)
        fraction._counts = fraction.as_integer_ratio() if _normalize else (numerator, denominator)
        return fraction

    numerator = property(lambda self: self._counts[0])
    denominator = property(lambda self: self._counts[1])


def _method4(
    smoothing: Any, p_n: Any, references: Any, hypothesis: Any, hyp_len: Any = None, **_: Any
) -> Any:
    length = hyp_len or len(hypothesis)
    for index, precision in enumerate(p_n):
        if length and not precision:
            p_n[index] = 1 / (index + smoothing.k / math.log(length))
    return p_n


def _stem(present: Any, stemmer: Any, word: str) -> Any:
    """A word of one or two letters kept its case."""
    return present(stemmer, word, to_lowercase=len(word) > 2)


def restore() -> None:
    bleu_score.Fraction = _Fraction
    bleu_score.SmoothingFunction.method4 = _method4  # Method 7 calls it too.
    give_back(FreqDist, "__iter__", dict.__iter__)  # It now goes by frequency.
    intercept(PorterStemmer, "stem", _stem)
