"""Migrated uses of contrib give what TF 1.15.5 gave, and go on from its checkpoints."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status

MODELS = Path(__file__).with_name("contrib")


def results(folder):
    topics = {path.stem: json.loads(path.read_text()) for path in folder.glob("recorded/*.json")}
    return {f"{topic}.{name}": found for topic in topics for name, found in topics[topic].items()}


RECORDED = results(MODELS)


def recorded_by(python, mode, tree):
    done = subprocess.run([python, "record.py", mode, "out"], cwd=tree, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return results(tree / "out")


def leaves(nested):
    """The values in order, with a mark around each list."""
    if isinstance(nested, list):
        return ["[", *(leaf for item in nested for leaf in leaves(item)), "]"]
    return [nested]


def assert_same(found, expected):
    assert isinstance(found, list), found
    assert leaves(found) == [
        pytest.approx(leaf, rel=1e-4, abs=1e-5, nan_ok=True) if isinstance(leaf, float) else leaf
        for leaf in leaves(expected)
    ]


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    if not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    tree = shutil.copytree(MODELS, tmp_path_factory.mktemp("contrib") / "tree")
    shutil.copytree(MODELS.parents[2] / "compat", tree / "tfmigrate_compat")
    result = rewrite_sources({path.name: path.read_text() for path in tree.glob("*.py")})
    assert [finding for finding in result.findings if finding.status is Status.LEFT] == []
    for path, source in result.changed.items():
        (tree / path).write_text(source.text)
    return recorded_by(sys.executable, "read", tree)


@pytest.mark.parametrize("model", sorted(RECORDED))
def test_same_variables_and_numbers(computed, model):
    assert_same(computed[model], RECORDED[model])


@pytest.mark.tf1
@pytest.mark.skipif("TFMIGRATE_TF1_PYTHON" not in os.environ, reason="needs TensorFlow 1.15.5")
def test_the_recordings_are_true(tmp_path):
    tree = shutil.copytree(MODELS, tmp_path / "tree")
    found = recorded_by(os.environ["TFMIGRATE_TF1_PYTHON"], "read", tree)
    assert found.keys() == RECORDED.keys()
    for model, expected in RECORDED.items():
        assert_same(found[model], expected)
