"""Migrated models restore a TF 1.15.5 checkpoint by name, and compute what it computed there."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status

np = pytest.importorskip("numpy")
LEGACY = Path(__file__).with_name("same_numbers")


def load(path):
    with np.load(path) as arrays:
        return {str(name): arrays[f"arr_{n}"] for n, name in enumerate(arrays["arr_0"], 1)}


RECORDED = load(LEGACY / "recorded.npz")


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    if not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    tree = shutil.copytree(LEGACY, tmp_path_factory.mktemp("numbers") / "tree")
    shutil.copytree(LEGACY.parents[2] / "compat", tree / "tfmigrate_compat")
    # The bucketing model tests the queue that stays when no pipeline rule takes it.
    rules = ["tf-names", "slim", "contrib", "private-imports", "no-successor", "dataset-methods"]
    rules += ["tf1-behavior"]
    result = rewrite_sources({path.name: path.read_text() for path in tree.glob("*.py")}, rules)
    assert {finding.status for finding in result.findings} <= {Status.CHANGED, Status.CONVERTED}
    for path, source in result.changed.items():
        (tree / path).write_text(source.text)
    command = [sys.executable, "record.py", "read", "computed.npz"]
    done = subprocess.run(command, cwd=tree, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return load(tree / "computed.npz")


@pytest.mark.parametrize("model", sorted({name.partition(":")[0] for name in RECORDED}))
def test_same_variables_and_numbers(computed, model):
    assert f"{model}:error" not in computed, computed[f"{model}:error"].item()
    for name, expected in RECORDED.items():
        if name.startswith(f"{model}:") and expected.dtype.kind == "f":
            np.testing.assert_allclose(computed[name], expected, 0, 1e-5, err_msg=name, strict=True)
        elif name.startswith(f"{model}:"):
            np.testing.assert_array_equal(computed[name], expected, name)
