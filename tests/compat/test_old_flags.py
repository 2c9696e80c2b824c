import copy
import importlib
import sys

import pytest

from tfmigrate.compat import old_flags


@pytest.fixture
def parse(monkeypatch):
    def parse(command_line):
        monkeypatch.setattr(sys, "argv", ["main.py", *command_line.split()])
        importlib.reload(old_flags)
        old_flags.DEFINE_integer("steps", float("inf"), "100% of them")
        old_flags.DEFINE_bool("train", True, "")
        return old_flags.FLAGS

    return parse


@pytest.mark.parametrize(
    ("command_line", "steps", "train"),
    [
        ("", float("inf"), True),
        ("--steps 4 --notrain", 4, False),
        ("--train False --step=4", 4, False),
        ("-steps=4 -f kernel.json --unknown", 4, True),
    ],
)
def test_the_command_line(parse, command_line, steps, train):
    flags = parse(command_line)
    assert (flags.steps, flags.train) == (steps, train)
    assert getattr(flags, "__flags") == {"steps": steps, "train": train}


def test_flags_can_be_assigned_and_defined_late(parse):
    flags = parse("--steps 4 --rate 0.5")
    flags.steps, flags.depth = 5, 2
    old_flags.DEFINE_float("rate", 0.1, "")
    assert (flags.rate, flags.steps, copy.deepcopy(flags).depth) == (0.5, 5, 2)
    assert not hasattr(flags, "missing")


def test_main_gets_the_other_arguments_and_gives_the_exit_code(parse):
    parse("--steps 4 data")
    with pytest.raises(SystemExit, match="main.py data"):
        old_flags.run(" ".join)
