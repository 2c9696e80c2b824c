import json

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
