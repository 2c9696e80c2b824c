"""Runs the session that docs/walkthrough.md shows, and compares what it prints."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.migrator.trees import CHECKOUT
from tests.proof.running import TF1_PYTHON

PAGE = (CHECKOUT / "docs/walkthrough.md").read_text("utf-8")


def steps():
    """Each command, and a pattern for its output, in which `...` stands for any text."""
    for block in re.findall(r"(?s)```console\n(.*?)```", PAGE):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            parts = re.split(r"\.\.\.\n?", re.sub(r"(?m) +$", "", shown))
            yield command, ".*?".join(map(re.escape, parts))


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")
def test_the_commands_print_what_the_page_shows(tmp_path):
    for folder in ("docs/walkthrough", "fixtures/data"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    python = shlex.quote(sys.executable)
    programs = f'python() {{ {python} "$@"; }}; tfmigrate() {{ {python} -m tfmigrate "$@"; }}; '
    environment = os.environ | {"COLUMNS": "100"}
    folder = tmp_path
    assert len(list(steps())) > 6
    for command, expected in steps():
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            continue
        shell = ["bash", "-c", f"{programs}{command} 2>&1"]
        done = subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True)
        printed = re.sub(r"(?m) +$", "", done.stdout)
        assert re.fullmatch(expected, printed, re.S), f"{command}\n{printed}"


@pytest.mark.tf1
def test_tensorflow_1_printed_the_same_losses():
    data = CHECKOUT / "fixtures/data/digits-?.tfrecord"
    command = [TF1_PYTHON, "-B", "train.py", "--restore", "old/model", "--data", data]
    environment = {name: value for name, value in os.environ.items() if name != "TF2_BEHAVIOR"}
    printed = subprocess.check_output(command, cwd=CHECKOUT / "docs/walkthrough", env=environment)
    assert f"`{printed.decode().splitlines()[-1]}`" in PAGE
