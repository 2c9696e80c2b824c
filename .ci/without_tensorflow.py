"""A pytest plugin for check-coverage: leaves out the tests that cannot skip themselves."""

import pytest


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items[:] = [item for item in items if "tf2" not in getattr(item, "fixturenames", ())]
