import pytest

from .corner_cases import FOLDER, corner_cases, outcomes_of
from .recordings import read_recording
from .running import migrate, mismatch


def each_case(excuse_known_faults):
    def marks(case):
        is_excused = excuse_known_faults and case.known_fault
        return [pytest.mark.xfail(reason=case.known_fault, strict=False)] if is_excused else []

    cases = [pytest.param(case, id=case.name, marks=marks(case)) for case in corner_cases()]
    return pytest.mark.parametrize("case", cases)


def test_each_case_has_one_recording():
    recordings = sorted((FOLDER / "recorded").iterdir())
    assert sorted(case.recording for case in corner_cases()) == recordings


@each_case(excuse_known_faults=True)
def test_the_outcome_is_as_stated(case):
    _, result = migrate(case.files)
    assert outcomes_of(result) == case.outcomes


@each_case(excuse_known_faults=True)
def test_the_migration_gives_the_recorded_data(case, tf2):
    after, _ = migrate(case.files)
    assert mismatch(read_recording(case.recording), tf2.run(after)) is None


@pytest.mark.tf1
@each_case(excuse_known_faults=False)
def test_the_recording_is_true(case, tf1):
    assert mismatch(read_recording(case.recording), tf1.run(case.files)) is None
