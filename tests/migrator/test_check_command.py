import json

import pytest

from tests.migrator.trees import OLD, snapshot, tfmigrate, write

FAULTY = "import tensorflow as tf\nspec = tf.FixedLenFeature([], tf.uint8)\n"


def test_legacy_names_alone_are_no_fault(tmp_path):
    write(tmp_path, {"main.py": OLD})
    result = tfmigrate("check", tmp_path)
    assert (result.exit_code, result.stdout) == (0, "0 faults in 1 file\n")


def test_a_fault_exits_1_and_nothing_is_written(tmp_path):
    write(tmp_path, {"main.py": FAULTY.replace("\n", "\r\n")})
    before = snapshot(tmp_path)
    result = tfmigrate("check", "--format", "json", tmp_path)
    (finding,) = json.loads(result.stdout)["findings"]
    assert result.exit_code == 1
    assert (finding["rule"], finding["path"], finding["line"]) == (
        "impossible-feature",
        "main.py",
        2,
    )
    assert snapshot(tmp_path) == before


def test_an_unparsable_file_exits_2_and_the_others_are_still_checked(tmp_path):
    write(tmp_path, {"main.py": FAULTY, "broken.py": "def (:\n"})
    result = tfmigrate("check", tmp_path)
    assert result.exit_code == 2
    assert "broken.py:1" in result.stdout
    assert "main.py:2 [impossible-feature]" in result.stdout


@pytest.mark.parametrize(
    ("option", "name", "is_reported"),
    [
        ("--select", "faults", True),
        ("--select", "impossible-feature", True),
        ("--select", "exhausted-iterator", False),
        ("--ignore", "faults", False),
        ("--ignore", "impossible-feature", False),
        ("--ignore", "exhausted-iterator", True),
    ],
)
def test_rewrite_takes_the_name_of_one_check_or_of_all(tmp_path, option, name, is_reported):
    write(tmp_path, {"main.py": FAULTY})
    result = tfmigrate("rewrite", "--dry-run", "--format", "json", option, name, tmp_path)
    rules = [finding["rule"] for finding in json.loads(result.stdout)["findings"]]
    assert ("impossible-feature" in rules) is is_reported
