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


def test_a_private_member_is_a_placeholder_too_but_no_protocol_is():
    module = removed.name("json.gone")

    class Attention(module._BaseAttention):
        pass

    assert not hasattr(module, "__wrapped__")
    with pytest.raises(removed.RemovedError, match=r"json\.gone\._BaseAttention does not"):
        Attention()
