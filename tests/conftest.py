"""Real TensorFlow 1.15.5 for the tests marked `tf1`, and one current TensorFlow for all."""

import pytest

from tests.proof.running import TF1_PYTHON, Runner


def pytest_runtest_setup(item):
    if item.get_closest_marker("tf1") and not TF1_PYTHON:
        pytest.skip("set TFMIGRATE_TF1_PYTHON to an interpreter that has TensorFlow 1.15.5")


@pytest.fixture(autouse=True)
def _without_tf2_switch(monkeypatch):
    """Importing TensorFlow 2 sets it, and TensorFlow 1 in a child process would obey."""
    monkeypatch.delenv("TF2_BEHAVIOR", raising=False)


@pytest.fixture(scope="session")
def tf2():
    with Runner() as runner:
        yield runner


@pytest.fixture(scope="session")
def tf1():
    """Only for tests marked `tf1`."""
    with Runner(TF1_PYTHON) as runner:
        yield runner
