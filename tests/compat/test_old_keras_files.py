"""Files that Keras 2.2.4 and `tf.keras` of TF 1.15.5 wrote."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.parametrize("kind", ["standalone", "tf_keras"])
def test_either_kind_of_program_loads_them(kind):
    if not find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")
    command = [sys.executable, "read_files.py", kind]
    done = subprocess.run(
        command, cwd=Path(__file__).parent / "old_keras", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
