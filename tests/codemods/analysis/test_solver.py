import random

import pytest

from tfmigrate.codemods.analysis.solver import Solver


def reachable_from(start, edges):
    found = [start]
    for node in found:
        found += set(edges[node]) - set(found)
    return set(found)


@pytest.mark.parametrize("seed", range(20))
def test_circular_questions_get_the_same_answers_in_any_order(seed):
    rng = random.Random(seed)
    nodes = list(range(80))
    edges = [
        rng.sample(nodes, rng.random() < 0.2) + nodes[n + 1 : n + 2] * (n != 60) for n in nodes
    ]
    reach = Solver().question(
        lambda node: frozenset([node]).union(*map(reach, edges[node])), frozenset(), frozenset.union
    )
    for node in rng.sample(nodes, len(nodes)):
        assert reach(node) == reachable_from(node, edges)


def test_each_link_of_a_long_chain_is_computed_at_most_twice():
    computed = []

    def length(link):
        computed.append(link)
        return link and ask(link - 1) + 1

    ask = Solver().question(length, 0, max)
    assert ask(10_000) == 10_000
    assert len(computed) <= 2 * 10_001


def test_a_failure_leaves_no_half_answer():
    divisors = [0]
    ask = Solver().question(lambda n: ask(n - 1) if n else 6 // divisors[0], 0, max)
    with pytest.raises(ZeroDivisionError):
        ask(3)
    divisors[0] = 2
    assert ask(3) == 3


def test_a_question_with_many_deep_ones_is_started_only_a_few_times():
    starts = []

    def length(subject):
        if subject == "all":
            starts.append(subject)
            return sum(ask((chain, 50)) for chain in range(200))
        chain, link = subject
        return link and ask((chain, link - 1)) + 1

    ask = Solver().question(length, 0, max)
    assert ask("all") == 200 * 50
    assert len(starts) < 10
