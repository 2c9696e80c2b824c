"""After a rewrite, each program gives what it gave on its library's release of 2019."""

from importlib.util import find_spec

import pytest

from .libraries.programs import NAMES, differences


@pytest.mark.parametrize("name", NAMES)
def test_values_are_those_of_2019(name, tmp_path):
    if not (find_spec(name) and find_spec("wrapt")):
        pytest.skip(f"needs {name}; .ci/check-libraries installs it")
    assert differences(name, tmp_path) == []
