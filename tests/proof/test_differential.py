import pytest

from .differential import check
from .random_programs import random_program
from .running import migrate


@pytest.mark.parametrize("seed", range(6))
def test_a_random_program_gives_the_same_data(seed, tf1, tf2):
    checked = check(seed, tf1, tf2)
    if checked is None:
        pytest.skip("the original needs TFMIGRATE_TF1_PYTHON")
    assert checked[0] == []


def test_many_more_rewrite_cleanly_with_each_pipeline_reported():
    for seed in range(6, 50):
        _, result = migrate(random_program(seed).files)
        assert result.pipelines, seed
