import pytest

from tfmigrate.compat import removed


def test_a_placeholder_can_be_subclassed_and_fails_when_called():
    module = removed.name("json.gone")

    class Cell(module.Base):
        pass

    assert not isinstance(1, Cell)
    with pytest.raises(removed.RemovedError, match=r"json\.gone\.Base does not exist"):
        Cell()


def test_a_removed_constant_cannot_be_compared_quietly():
    with pytest.raises(removed.RemovedError):
        assert removed.name("json.MODE") != "train"


def test_a_name_that_exists_is_itself():
    assert removed.name("json.decoder.JSONDecoder")().decode("1") == 1
