"""Choose the strongest comparisons that a pair of pipelines allows, and make them."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate.comparison import Difference, first_difference
from tfmigrate.verify import examples
from tfmigrate.verify.capture import Pipeline, Row, Sample
from tfmigrate.verify.examples import Index


@dataclass(frozen=True)
class Judgement:
    comparison: str  # "structure", "count", "sequence", "multiset", "statistics" or "sources"
    scope: str
    difference: Difference | None


def checks(old: Pipeline, new: Pipeline) -> list[Judgement]:
    """Up to the first that finds a difference."""
    made = []
    for check in _checks(old, new):
        made.append(check)
        if check.difference:
            break
    return made


def _checks(old: Pipeline, new: Pipeline) -> Iterator[Judgement]:
    static = first_difference([old.static], [new.static])
    if static:
        where = static.where.replace("element 0[", "part ").replace("]", "", 1)
        where = where.replace("element 0", "an element")
        static = Difference(static.aspect, where, static.expected, static.actual)
    yield Judgement("structure", "parts, dtypes and static shapes", static)
    a, b = old.samples["plain"], new.samples["plain"]
    if b.error:
        yield Judgement("count", "reading", Difference("error", "reading", "data", b.error))
    if not b.order:
        yield Judgement("count", "reading", Difference("count", "examples", len(a.order), 0))
    if "end" in (a.end, b.end):
        yield _count(a, b, by_chance=old.traits["random"] and new.traits["filtered"])
    # Seeds that derive from a graph seed change with the graph, and with TensorFlow's version.
    if old.traits["ordered"] and old.traits["seeds"] in ([], new.traits["seeds"]):
        yield _sequence(a, b)
    else:
        yield from _unordered(old, new)
    if not a.end == b.end == "end":
        yield from _sources(old, new)


def _count(a: Sample, b: Sample, by_chance: bool) -> Judgement:
    """`by_chance` says that a filter may decide at random which examples to keep."""

    def said(sample: Sample) -> int | str:
        count = len(sample.order)
        if sample.end == "end":
            return count
        return "no end" if sample.end == "repeats" else f"at least {count}"

    difference = None
    shorter, longer = sorted((a, b), key=lambda sample: len(sample.order))
    count, batch = len(longer.order), len(longer.order) / max(len(longer.shapes), 1)
    margin = 6 * math.sqrt(count) + batch if by_chance else 0
    if shorter.end == "end" and len(shorter.order) < count - margin:
        difference = Difference("count", "examples", said(a), said(b))
    elif a.end == b.end and not by_chance and len(a.shapes) != len(b.shapes):
        difference = Difference("count", "batches", len(a.shapes), len(b.shapes))
    return Judgement("count", "to the end of the data", difference)


def _sequence(a: Sample, b: Sample) -> Judgement:
    count = min(len(a.order), len(b.order))
    scope = f"{'all' if a.end == b.end == 'end' else 'the first'} {count:,} examples"
    for index, (old, new) in enumerate(zip(a.delivered, b.delivered, strict=False)):
        if found := examples.difference(old, new, f"example {index}"):
            return Judgement("sequence", scope, found)
    for index, (shape, other) in enumerate(zip(a.shapes, b.shapes, strict=False)):
        if shape != other:
            return Judgement("sequence", scope, Difference("shape", f"batch {index}", shape, other))
    return Judgement("sequence", scope, None)


def _sample(pipeline: Pipeline, pinned: bool, unshuffled: bool) -> Sample | None:
    """A pipeline has no sample without a kind of chance that it never had."""
    unshuffled &= pipeline.traits["shuffled"]
    is_random = pipeline.traits["random"]
    if unshuffled:
        name = "unshuffled" if is_random and not pinned else "still"
    else:
        name = "pinned" if is_random and pinned else "plain"
    found = pipeline.samples.get(name)
    return found if found and found.order and not found.error else None


def _unordered(old: Pipeline, new: Pipeline) -> Iterator[Judgement]:
    is_random = old.traits["random"] or new.traits["random"]
    mixed = old.traits["mixed"] or new.traits["mixed"]
    fixed = ", with the random draws fixed" if is_random else ""
    # Chance decides which examples a part of shuffled data holds, unless shuffling is off.
    is_split = old.traits["split"]
    fixed += f"{' and' if fixed else ', with'} shuffling off" if is_split else ""
    a, b = (_sample(side, pinned=True, unshuffled=is_split) for side in (old, new))
    is_exact = bool(a and b and old.traits["pinnable"] and new.traits["pinnable"])
    is_whole = bool(a and b and a.is_whole and b.is_whole)
    made: list[Judgement] = []
    if a and b and is_exact:
        made += _multiset(a, b, _dropped(old), fixed, aligned=is_split)
        c, d = (_sample(side, pinned=True, unshuffled=True) for side in (old, new))
        if c and d and not is_split and (not is_whole or a.end == "end"):
            how = f"{fixed}{' and' if fixed else ', with'} shuffling off"
            made += _multiset(c, d, _dropped(old) if mixed else 0, how, aligned=True)
            # Parts that are shuffled apart come together again once shuffling is off.
            if found := examples.mispaired(c.rows, b.rows):
                made.append(Judgement("multiset", f"the examples that both gave{fixed}", found))
    yield from made
    if made and (mixed or is_split or not is_random):
        return  # The share of each input of a join follows the speed of its thread.
    # Two draws from different parts of a large data set would differ by themselves.
    a, b = (_sample(side, pinned=False, unshuffled=True) for side in (old, new))
    if is_whole or not (a and b):
        a, b = old.samples["plain"], new.samples["plain"]
    count = None if is_whole or a.end == b.end == "end" else min(len(a.order), len(b.order))
    rows, others = a.delivered[:count], b.delivered[:count]
    scope = f"{len(rows):,} and {len(others):,} examples"
    yield Judgement("statistics", scope, examples.statistical_difference(rows, others))


def _dropped(pipeline: Pipeline) -> int:
    """How many examples chance can put into last batches that are dropped."""
    shapes = [item.get("shape") for item in pipeline.static["items"]]
    sizes = [shape[0] for shape in shapes if shape and shape[0]]
    if not (pipeline.traits["batched"] and sizes):
        return 0
    # Each bucket has a last batch.
    batches: int = max(pipeline.traits["queues"] - 2, 1) if pipeline.traits["mixed"] else 1
    return int(sizes[0] - 1) * batches


def _multiset(a: Sample, b: Sample, dropped: int, how: str, aligned: bool) -> list[Judgement]:
    """No check if the two share nothing by chance. If `aligned`, they began at the same place."""
    shared = len(a.rows)
    old, new = Index(a.rows), Index(b.rows)
    if a.end == b.end == "end":
        scope = f"all {len(a.order):,} examples"
        counts, left = ([n for _, n in sorted(Counter(s.order).items())] for s in (a, b))
        missing = examples.without_partner(a.rows, counts, new, left)
        extra = [row for row, count in zip(b.rows, left, strict=True) if count]
        if len(missing) == sum(left) <= dropped and len(missing) < len(a.order):
            missing = extra = []
    else:
        # Only a side that has shown all its examples can be said to lack one.
        missing = [row for row in a.rows if row not in new]
        extra = [row for row in b.rows if row not in old]
        shared, fewest = len(a.rows) - len(missing), min(len(a.rows), len(b.rows))
        scope = f"all {len(a.rows):,} distinct examples of endless data"
        if not (a.is_whole and b.is_whole):
            scope = f"the first {fewest:,} distinct examples"
            if not (aligned and shared < fewest / 2):
                scope = f"the {shared:,} examples that both gave before the limit"
                missing = missing if b.end == "repeats" else []
                extra = extra if a.end == "repeats" else []
    difference = examples.mispaired(a.rows, b.rows) or _unmatched(missing, extra, a, b)
    return [Judgement("multiset", scope + how, difference)] if shared or difference else []


def _unmatched(missing: list[Row], extra: list[Row], a: Sample, b: Sample) -> Difference | None:
    if missing and extra:
        where = f"one of {len(missing):,} unmatched examples"
        return examples.nearest_difference(missing[0], extra, where)
    if not (missing or extra):
        return None
    if len(a.rows) != len(b.rows):
        return Difference("count", "distinct examples", len(a.rows), len(b.rows))
    if a.end == b.end == "end" and len(a.order) != len(b.order):
        return Difference("count", "examples", len(a.order), len(b.order))
    return Difference("count", "unmatched examples", 0, len(missing or extra))


def _sources(old: Pipeline, new: Pipeline) -> Iterator[Judgement]:
    """What lies beyond the limit shows only in the graph."""
    epochs = [side.traits["epochs"] for side in (old, new)]
    if None not in epochs:
        said = [", ".join(map(str, counts)) or "one, or endless" for counts in epochs]
        difference = Difference("count", "epochs", *said) if epochs[0] != epochs[1] else None
        yield Judgement("sources", "the epochs that the graph states", difference)
    files, others = (set(side.traits["files"]) for side in (old, new))
    if files and others:
        difference = None
        for name in sorted(files ^ others)[:1]:
            states = ("read", "not read") if name in files else ("not read", "read")
            difference = Difference("source", name, *states)
        yield Judgement("sources", "the files that the graph names", difference)
