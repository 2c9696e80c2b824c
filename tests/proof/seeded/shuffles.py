"""A TF1 program that reads shuffled datasets through each kind of iterator, seeded or not."""

import itertools
import re
from pathlib import Path

_PROGRAM = Path(__file__).with_name("shuffles.txt").read_text()
TRIALS = [
    (name, start, *seeds)
    for name, start, seeds in itertools.product(
        re.findall(r'^    "(.*?)":', _PROGRAM, re.MULTILINE),
        ["one_shot", "together", "in_turn"],
        [(None, None), (None, 4), (5, None)],
    )
    if (name, start) != ("nested", "in_turn")  # A function is fused whatever starts it.
]


def program(trials):
    return {"main.py": _PROGRAM.replace("TRIALS", repr(trials))}
