import pytest

from tfmigrate.codemods.engine.rewrite import rewrite_sources

from .python2.programs import PYTHON2, fault, lines_of, recorded_programs, recordings, runner
from .running import TF1_PYTHON


@pytest.fixture(scope="module")
def python3():
    pytest.importorskip("tensorflow")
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


@pytest.mark.tf1
def test_the_conversion_alone_also_runs_on_python_3_7_as_verify_needs():
    rules = ["python-2", "generator-ends", "empty-matches"]
    with runner(TF1_PYTHON) as python37:
        for name, files in recorded_programs().items():
            changed = rewrite_sources(files, rules).changed
            converted = files | {path: source.text for path, source in changed.items()}
            assert lines_of(converted, python37) == recordings()[name], name
