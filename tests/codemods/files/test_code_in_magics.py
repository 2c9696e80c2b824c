import json

import pytest

import tfmigrate
from tests.migrator.trees import tfmigrate as command
from tests.migrator.trees import write

TF = "import tensorflow as tf\n"


def notebook(*codes):
    cells = [{"cell_type": "code", "source": code.splitlines(keepends=True)} for code in codes]
    return json.dumps({"cells": cells, "metadata": {}}, indent=1)


def migrated(files, path="lab/a.ipynb"):
    """The notebook's cells and the result, having checked that a second run is idle."""
    result = tfmigrate.rewrite(files)
    assert tfmigrate.rewrite(files | result.files).files == {}
    cells = json.loads((files | result.files)[path])["cells"]
    return ["".join(cell["source"]) for cell in cells], result


@pytest.mark.parametrize("magic", ["%%writefile train.py", "%%file 'x/t.py'", "%%script python3"])
def test_a_cell_that_holds_a_file_is_rewritten_as_that_file_would_be(magic):
    code = f"{TF}import yaml\nprint tf.Session()"
    (cell, prose), result = migrated(
        {"lab/a.ipynb": notebook(f"{magic}\n{code}", f"%%writefile notes.txt\n{code}")}
    )
    alone = tfmigrate.rewrite({"train.py": code}).files["train.py"]
    assert (cell, prose) == (f"{magic}\n{alone}", f"%%writefile notes.txt\n{code}")
    assert (result.exit_code, result.requirements[-1]) == (0, "pyyaml")
    assert {"lab/a.ipynb"} == {path for path in result.files if "tfmigrate_compat" not in path}


def test_appended_cells_keep_their_parts_and_findings_name_them():
    first, second = (
        f"%%writefile t.py\n{TF}x = 1\n",
        "%%writefile -a t.py\ntf.Session()\ntf.contrib.a",
    )
    text = notebook(first, second)
    cells, result = migrated({"lab/a.ipynb": text})
    assert cells[0].endswith("\nx = 1\n")
    assert cells[1].startswith("%%writefile -a t.py\ntf.compat.v1.Session()\n")
    (left,) = (finding for finding in result.findings if finding.status == "left")
    assert left.message.startswith("cell 2, line 3: ")
    assert "tf.contrib.a" in text.split("\n")[left.line - 1]


@pytest.mark.parametrize("on_disk", ["", "x = 1\n"])
def test_a_file_that_was_written_already_is_rewritten_too(on_disk):
    code = f"{TF}tf.Session()\n"
    files = {"lab/a.ipynb": notebook(f"%%writefile t.py\n{code}"), "lab/t.py": code + on_disk}
    (cell,), result = migrated(files)
    assert cell + on_disk == "%%writefile t.py\n" + result.files["lab/t.py"]


def test_a_written_file_that_does_not_parse_leaves_the_other_cells_done():
    cells, result = migrated({"lab/a.ipynb": notebook("%%writefile t.py\ndef (", f"{TF}tf.log")})
    assert (result.exit_code, "tf.log" in cells[1]) == (1, False)


@pytest.mark.parametrize(
    ("magic", "path"),
    [
        ("%run common.py", "lab/common.py"),
        ("%run -i ../lib/common", "lib/common.py"),
        ('%run "./01 set-up.ipynb"', "lab/01 set-up.ipynb"),
    ],
)
def test_names_are_followed_through_run(magic, path):
    shared = notebook(TF) if path.endswith(".ipynb") else TF
    cells, result = migrated({"lab/a.ipynb": notebook(magic, "tf.Session()"), path: shared})
    assert magic in cells[0].split("\n")
    assert cells[1].endswith("tf.compat.v1.Session()")
    assert "restore_tf1_behavior()" in "".join(cells)
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("code", "is_left"), [("tf.Session()", True), ("tf.ones([1])", False), (f"{TF}tf.log", False)]
)
def test_old_names_from_a_file_outside_the_tree_are_reported(code, is_left):
    cells, result = migrated({"lab/a.ipynb": notebook("%run common.py", code)})
    assert (cells[0], result.exit_code) == ("%run common.py", is_left)


@pytest.mark.parametrize(
    ("name", "start", "is_taken"),
    [
        ("train", '"""Trains."""\nimport os\n', True),
        ("show.pyw", "", True),
        ("README", "Start it like this:\n", False),
        ("run", "#!/bin/sh\n", False),
        ("notes.txt", "", False),
    ],
)
def test_a_script_without_py_is_known_by_its_start(name, start, is_taken):
    assert (name in tfmigrate.rewrite({name: f"{start}{TF}tf.Session()\n"}).files) == is_taken


def test_a_second_run_knows_what_a_cell_was_written_for(tmp_path):
    code = f"%%writefile t.py\n{TF}print 7 / 2\ntf.nn.dropout(tf.placeholder(x), 0.9)\n"
    write(tmp_path, {"a.ipynb": notebook(code)})
    assert command("rewrite", tmp_path).exit_code == 0
    once = (tmp_path / "a.ipynb").read_text()
    assert command("rewrite", tmp_path).exit_code == 0
    assert (tmp_path / "a.ipynb").read_text() == once
    assert "7 // 2" in once
