import pytest

from ..recordings import read_recording
from ..running import mismatch
from .cases import FOLDER, migrate_natively, native_cases

each_case = pytest.mark.parametrize("case", native_cases(), ids=lambda case: case.name)


def test_each_case_has_one_recording():
    recordings = sorted((FOLDER / "recorded").iterdir())
    assert sorted(case.recording for case in native_cases()) == recordings


@each_case
def test_the_outcome_is_as_stated(case):
    after, outcomes = migrate_natively(case.files)
    assert outcomes == case.outcomes
    assert outcomes != ["native"] or "feed_dict" not in after["main.py"]


@pytest.mark.parametrize(
    "case", [case for case in native_cases() if "native" in case.outcomes], ids=lambda c: c.name
)
def test_a_native_program_prints_what_it_did_and_opens_no_session(case, tf2):
    run = tf2.run(migrate_natively(case.files)[0])
    assert mismatch(read_recording(case.recording), run) is None
    assert run.sessions == 0


@pytest.mark.tf1
@each_case
def test_the_recording_is_true(case, tf1):
    assert mismatch(read_recording(case.recording), tf1.run(case.files)) is None
