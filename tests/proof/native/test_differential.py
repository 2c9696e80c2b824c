import pytest

from .cases import migrate_natively
from .differential import check
from .random_training import random_training


@pytest.mark.tf1
@pytest.mark.parametrize("seed", range(8))
def test_a_random_program_trains_as_on_tensorflow_1(seed, tf1, tf2):
    assert check(seed, tf1, tf2) == ("native", None)


@pytest.mark.parametrize("seed", range(8, 24))
def test_many_more_go_native_and_keep_no_graph_plumbing(seed):
    after, outcomes = migrate_natively(random_training(seed))
    assert outcomes == ["native"]
    for word in ("Session(", "placeholder(", "feed_dict", "_initializer()", "_iterator("):
        assert not any(word in text for text in after.values()), word
