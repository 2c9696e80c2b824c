import pytest

from .differential import check
from .random_programs import QUEUE_CALL, random_program
from .running import migrate

SEEDS = range(6)


@pytest.mark.parametrize("seed", [s for s in SEEDS if not random_program(s).needs_tf1])
def test_a_random_program_gives_the_data_of_its_own_queues(seed, tf2):
    faults, _ = check(seed, None, tf2)
    assert faults == []


@pytest.mark.tf1
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_gives_the_data_of_tensorflow_1(seed, tf1, tf2):
    faults, _ = check(seed, tf1, tf2)
    assert faults == []


def test_many_more_rewrite_cleanly_with_each_pipeline_reported():
    for seed in range(6, 50):
        files = random_program(seed).files
        has_queues = any(QUEUE_CALL.search(text) for text in files.values())
        assert bool(migrate(files)[1].pipelines) == has_queues, seed
