import pytest

from .running import TF1_PYTHON, Runner


@pytest.fixture(scope="session")
def tf2():
    with Runner() as runner:
        yield runner


@pytest.fixture(scope="session")
def tf1():
    """Real TensorFlow 1.15, or None."""
    if not TF1_PYTHON:
        yield None
        return
    with Runner(TF1_PYTHON) as runner:
        yield runner
