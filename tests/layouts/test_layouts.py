"""The layout of a program changes nothing in its rewrite. `python -m tests.layouts` tries more."""

from collections import defaultdict
from pathlib import Path

import pytest

from .kinds import KINDS
from .programs import own_programs
from .trials import Trial

SEED = 0
PROGRAMS = {program.name: program for program in own_programs()}


def known_failures():
    """The kinds of change that each program is known to fail with."""
    kinds = defaultdict(list)
    path = Path(__file__).with_name("known_failures.txt")
    for line in path.read_text().splitlines() if path.exists() else []:
        name, kind = line.split()
        kinds[name].append(kind)
    return kinds


KNOWN = known_failures()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_new_layout_gives_the_same_rewrite(name):
    trial = Trial(PROGRAMS[name])
    kinds = [kind for kind in KINDS if kind not in KNOWN.get(name, ())]
    if failure := trial.failure(trial.changes(SEED, kinds)):
        pytest.fail(str(failure), pytrace=False)


@pytest.mark.xfail(reason="listed in known_failures.txt", strict=False)
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name in KNOWN])
def test_so_does_one_with_the_kinds_that_are_known_to_fail(name):
    trial = Trial(PROGRAMS[name])
    if fault := trial.fault(trial.changes(SEED, KINDS)):
        pytest.fail(fault.aspect, pytrace=False)
