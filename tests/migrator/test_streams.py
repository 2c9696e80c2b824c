"""The command where its output has nowhere to go."""

import os
import subprocess

import pytest

from tests.migrator.trees import COMMAND, NEW, OLD, write

PRINTING = [
    ["--help"],
    ["rules"],
    ["rewrite", "--dry-run", "."],
    ["check", "--format", "json", "."],
]


def run(arguments, redirection="", **streams):
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *arguments]
    return subprocess.run(shell, stderr=subprocess.PIPE, text=True, **streams)


@pytest.fixture(autouse=True)
def program(tree):
    write(tree, {"a.py": OLD})


@pytest.mark.parametrize("arguments", PRINTING, ids=lambda arguments: arguments[0])
def test_a_closed_stdout_only_loses_the_output(arguments):
    done = run(arguments, ">&-")
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)


def test_a_rewrite_needs_no_stream_at_all(tree):
    assert run(["rewrite", "."], "<&- >&- 2>&-").returncode == 0
    assert (tree / "a.py").read_text() == NEW


@pytest.mark.parametrize("arguments", PRINTING, ids=lambda arguments: arguments[0])
def test_a_pipe_without_a_reader_ends_the_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = run(arguments, stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error():
    done = run(["--help"], ">/dev/full")
    assert (done.returncode, done.stderr) == (2, "Error: [Errno 28] No space left on device\n")
    assert run(["rules"], ">/dev/full 2>&1").returncode == 2
