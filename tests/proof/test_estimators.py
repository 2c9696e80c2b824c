"""Estimator programs give the numbers of TF 1.15.5. Running this module records those anew."""

from pathlib import Path

import pytest

from tfmigrate.codemods.findings import Status

from .recordings import read_recording, record
from .running import migrate, mismatch

FOLDER = Path(__file__).with_name("estimators")
PROGRAMS = {
    path.stem: {"main.py": path.read_text(), "data.py": (FOLDER / "data.txt").read_text()}
    for path in sorted(FOLDER.glob("*.txt"))
    if path.stem != "data"
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_migration_prints_what_the_original_did(name, tf2):
    files, result = migrate(PROGRAMS[name])
    assert [finding for finding in result.findings if finding.status is Status.LEFT] == []
    run = tf2.run(files)
    assert mismatch(read_recording(FOLDER / f"{name}.json.gz"), run) is None
    assert run.queue_ops == []


@pytest.mark.tf1
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_recording_is_true(name, tf1):
    assert mismatch(read_recording(FOLDER / f"{name}.json.gz"), tf1.run(PROGRAMS[name])) is None


if __name__ == "__main__":
    from .running import TF1_PYTHON, Runner

    with Runner(TF1_PYTHON) as runner:
        for label, files in PROGRAMS.items():
            record(FOLDER / f"{label}.json.gz", files, runner)
