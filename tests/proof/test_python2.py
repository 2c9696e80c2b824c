import pytest

from .python2.programs import PYTHON2, fault, lines_of, recorded_programs, recordings, runner


@pytest.fixture(scope="module")
def python3():
    with runner() as started:
        yield started


@pytest.mark.parametrize("name", recorded_programs())
def test_a_migrated_program_prints_what_it_did(name, python3):
    assert fault(recordings()[name], recorded_programs()[name], python3) is None


@pytest.mark.tf1
@pytest.mark.skipif(not PYTHON2, reason="set TFMIGRATE_TF1_PYTHON2 to Python 2.7 with TF 1.15.0")
def test_the_recordings_are_true():
    with runner(PYTHON2) as python2:
        printed = {name: lines_of(files, python2) for name, files in recorded_programs().items()}
    assert printed == recordings()
