"""Small trees on disk, and the command run on them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tfmigrate.cli import main

CHECKOUT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "tfmigrate"]

# It builds nothing, so it gets no start-up call and brings no shim.
OLD = "import tensorflow as tf\n\n\ndef parse(raw):\n    return tf.gfile.Glob(raw)\n"
NEW = OLD.replace("tf.gfile.Glob", "tf.io.gfile.glob")
USES_SHIM = "from tfmigrate_compat import answer\n"


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot(folder, store=True):
    """Every name under the folder, with a file's bytes and mode."""
    return {
        path.relative_to(folder).as_posix(): (
            (path.read_bytes(), path.stat().st_mode) if path.is_file() else None
        )
        for path in folder.rglob("*")
        if ".git" not in path.parts and (store or ".tfmigrate" not in path.parts)
    }


def tfmigrate(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def report(*arguments):
    return json.loads(tfmigrate("rewrite", "--format", "json", *arguments).stdout)


def git(folder, *arguments, stdin=None):
    """Run git without the user's own settings, such as a conversion of line ends."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        ["git", *arguments], cwd=folder, input=stdin, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def python(folder, *arguments):
    """What a program prints when neither tfmigrate nor any installed package is at hand."""
    command = [sys.executable, "-E", "-S", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
