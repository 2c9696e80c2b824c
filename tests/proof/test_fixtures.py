import pytest

from .fixtures import FOLDER, Fixture, all_fixtures
from .running import mismatch

each_fixture = pytest.mark.parametrize("fixture", all_fixtures(), ids=lambda fixture: fixture.name)


def test_every_fixture_has_a_demand():
    names = sorted(path.parent.name for path in FOLDER.glob("*/before"))
    assert sorted(fixture.name for fixture in all_fixtures()) == names


@each_fixture
def test_after_is_the_rewrite(fixture):
    after, _ = fixture.migrated()
    assert after == fixture.files("after"), "run: python -m tests.proof.fixtures"


@each_fixture
def test_the_rewrite_gives_the_recorded_data(fixture, tf2):
    after, result = fixture.migrated()
    run = tf2.run(after)
    assert mismatch(fixture.recorded(), run) is None
    assert fixture.shortfall(result, run) is None


@pytest.mark.tf1
@each_fixture
def test_the_recording_is_true(fixture, tf1):
    assert mismatch(fixture.recorded(), tf1.run(fixture.original())) is None


@pytest.mark.parametrize(
    ("sound", "spoiled", "aspect"),
    [
        ("/ 16", "/ 17", "value"),
        ("tf.int32", "tf.int64", "dtype"),
        ("EPOCHS = 2", "EPOCHS = 3", "count"),
        ("drop_remainder=True", "drop_remainder=False", "static shape"),
    ],
)
def test_a_spoiled_after_fails(sound, spoiled, aspect, tf2):
    fixture = Fixture("shuffled_records", "plain")
    text = fixture.files("after")["main.py"]
    assert sound in text
    run = tf2.run({"main.py": text.replace(sound, spoiled)})
    assert f": {aspect} of " in mismatch(fixture.recorded(), run)
