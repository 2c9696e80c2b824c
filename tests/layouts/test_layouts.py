"""The layout of a program changes nothing in its rewrite. `python -m tests.layouts` tries more."""

import pytest

from .kinds import KINDS
from .programs import own_programs
from .trials import Trial

SEED = 0
PROGRAMS = {program.name: program for program in own_programs()}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_new_layout_gives_the_same_rewrite(name):
    trial = Trial(PROGRAMS[name])
    if failure := trial.failure(trial.changes(SEED, KINDS)):
        pytest.fail(str(failure), pytrace=False)
