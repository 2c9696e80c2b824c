"""The choice of comparison and its outcome, on made-up samples. No TensorFlow is needed."""

import random

import pytest

from tfmigrate.verify.capture import Capture, Pipeline, Sample
from tfmigrate.verify.examples import statistical_difference
from tfmigrate.verify.judging import checks
from tfmigrate.verify.verdict import decide

TRAITS = {
    "batched": True,
    "random": False,
    "pinnable": True,
    "shuffled": True,
    "mixed": False,
    "split": False,
    "filtered": False,
    "ordered": False,
    "queues": 2,
    "seeds": [],
    "epochs": [],
    "files": [],
}


def example(number, scale=1.0, label=None):
    draw = random.Random(number)
    numbers = [scale * x for x in (draw.random(), 1, *(draw.gauss(0, 1) for _ in range(3)))]
    label = number % 10 if label is None else label
    return [
        {"shape": [8, 8], "exact": "", "numbers": numbers, "is_summary": True},
        {"shape": [], "exact": str(label), "numbers": [float(label)], "is_summary": False},
    ]


def sample(numbers, end, make=example):
    distinct = list(dict.fromkeys(numbers))
    order = [distinct.index(number) for number in numbers]
    return Sample(
        list(map(make, distinct)), order, [[[4, 8, 8], [4]]] * (len(order) // 4), end, None
    )


def pipeline(numbers, end="end", make=example, still=None, dtype="float32", **traits):
    parts = [
        {"kind": "tensor", "dtype": dtype, "shape": [4, 8, 8]},
        {"kind": "tensor", "dtype": "int32", "shape": [4]},
    ]
    samples = {"plain": sample(list(numbers), end, make)}
    if still:
        samples["still"] = sample(list(still), end, make)
    static = {"kind": "list", "items": parts}
    return Pipeline("batch", static, False, False, True, None, TRAITS | traits, samples)


def outcome(old, new):
    last = checks(old, new)[-1]
    return last.difference and (last.comparison, last.difference.aspect)


def test_a_part_of_an_unseeded_shuffle_is_compared_with_shuffling_off():
    def part(numbers, still):
        return pipeline(numbers, still=still, split=True)

    old = part(range(40), range(40))
    assert outcome(old, part(range(100, 140), range(40))) is None
    assert outcome(old, part(range(40), range(20, 60))) == ("multiset", "value")


@pytest.mark.parametrize("seed", range(20))
def test_another_order_rounding_and_dropped_batch_are_no_difference(seed):
    draw = random.Random(seed)
    old, new = (draw.sample(range(43), 40) for _ in range(2))
    rounded = pipeline(new, make=lambda n: example(n, 1 + draw.uniform(-2e-6, 2e-6)))
    assert outcome(pipeline(old), rounded) is None


@pytest.mark.parametrize("end", ["end", "repeats", "limit"])
@pytest.mark.parametrize(
    "make", [lambda n: example(n, 256 / 255), lambda n: example(n, label=(n + 1) % 10)]
)
def test_a_changed_scale_or_label_is_found_however_the_data_ends(end, make):
    old = pipeline(range(40), end, still=range(40))
    new = pipeline(range(40)[::-1], end, make, still=range(40))
    assert outcome(old, new) == ("multiset", "value")


def test_a_missing_shard_and_doubled_epochs_are_found():
    assert outcome(pipeline(range(40)), pipeline(range(32))) == ("count", "count")
    assert outcome(pipeline(range(40)), pipeline([*range(40)] * 2)) == ("count", "count")
    endless = pipeline([*range(40)] * 25, "repeats")
    assert outcome(endless, pipeline([*range(32)] * 25, "repeats")) == ("multiset", "count")
    assert outcome(endless, pipeline([*range(40)] * 2)) == ("count", "count")
    assert outcome(endless, pipeline([*range(40)] * 30, epochs=[30])) == ("sources", "count")


def test_what_lies_beyond_the_limit_is_taken_from_the_graph():
    def large(numbers, **traits):
        traits = {"files": ["a", "b"], "epochs": [2]} | traits
        return pipeline(numbers, "limit", still=range(40), **traits)

    assert outcome(large(range(40)), large(range(100, 140))) is None
    assert outcome(large(range(40)), large(range(40), epochs=[4])) == ("sources", "count")
    assert outcome(large(range(40)), large(range(40), files=["a"])) == ("sources", "source")


def test_samples_that_share_no_example_are_still_compared():
    old, new = pipeline(range(400), "limit"), pipeline(range(400, 800), "limit")
    assert [check.comparison for check in checks(old, new)][1] == "statistics"
    assert outcome(old, new) is None
    scaled = pipeline(range(400, 800), "limit", lambda n: example(n, 2))
    assert outcome(old, scaled) == ("statistics", "statistics")


def test_one_lost_example_does_not_hide_in_the_last_batch():
    old = pipeline(range(40), still=range(40))
    new = pipeline([*range(39), 0], still=[*range(39), 0])
    assert outcome(old, new) == ("multiset", "value")


def test_a_random_filter_may_keep_a_few_more_but_not_twice_as_many():
    def kept(count):
        return pipeline(range(count), random=True, filtered=True)

    assert outcome(kept(400), kept(432)) is None
    assert outcome(kept(400), kept(800)) == ("count", "count")


def test_a_defined_order_must_stay():
    old, new = (pipeline(n, ordered=True, shuffled=False) for n in (range(8), range(8)[::-1]))
    assert outcome(old, old) is None
    assert outcome(old, new) == ("sequence", "value")


def test_a_dtype_is_compared_before_any_value():
    assert outcome(pipeline(range(8)), pipeline(range(8), dtype="uint8")) == ("structure", "dtype")


@pytest.mark.parametrize("count", [2, 5, 30, 200])
def test_statistics_do_not_fail_by_chance(count):
    draw = random.Random(count)

    def rows():
        return [example(draw.randrange(10**6), draw.expovariate(1)) for _ in range(count)]

    assert [statistical_difference(rows(), rows()) for _ in range(30)] == [None] * 30


def test_statistics_find_a_scale_and_parts_that_no_longer_belong_together():
    old = [example(n) for n in range(600)]
    assert statistical_difference(old, [example(n, 1.1) for n in range(600, 1200)])
    paired = [[row[0], row[0]] for row in old]
    apart = [[row[0], other[0]] for row, other in zip(old, old[::-1], strict=True)]
    assert "gap" in statistical_difference(paired, apart).where


def test_nothing_captured_is_never_a_pass():
    some = Capture([pipeline(range(8))])
    assert decide(some, some).is_same
    assert not decide(Capture(), Capture()).is_same
    assert not decide(some, Capture()).is_same
    assert not decide(Capture([pipeline([])]), Capture([pipeline([])])).is_same
    assert not decide(some, Capture(some.pipelines, error="NameError")).is_same
