import subprocess
import sys
from pathlib import Path

import pytest

import tfmigrate
from tests.migrator.trees import CHECKOUT, snapshot, write
from tests.migrator.trees import tfmigrate as command

DIGITS = (CHECKOUT / "docs/example/digits.py").read_text("utf-8")
NEEDS_SHIM = "import tensorflow as tf\nprint(tf.contrib.training.HParams(rate=1).rate)\n"
TREE = {
    "digits.py": DIGITS,
    "tools/settings.py": NEEDS_SHIM,
    "plain.py": "print(1)\n",
    "requirements.txt": "tensorflow==1.4\n",
    "notes.md": "tf.Session\n",
}


def texts_in(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and ".tfmigrate" not in p.parts)
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def test_the_api_gives_what_the_command_writes(tmp_path):
    result = tfmigrate.rewrite(TREE)
    write(tmp_path, TREE)
    assert command("rewrite", tmp_path).exit_code == result.exit_code == 0
    assert TREE | result.files == texts_in(tmp_path)
    assert "plain.py" not in result.files
    assert [(p.path, p.outcome) for p in result.pipelines] == [("digits.py", "plain")]
    assert "queues" in {finding.rule for finding in result.findings}
    assert tfmigrate.rewrite(TREE | result.files).files == {}


def test_line_ends_and_a_bom_stay_and_paths_may_be_objects():
    old = "\ufeff# coding: utf-8\r\nimport numpy as np\r\nx = np.int(1)  # 一\r\n"
    new = old.replace("np.int", "int").replace("import numpy as np\r\n", "")
    assert tfmigrate.rewrite({Path("a/b.py"): old}).files == {"a/b.py": new}


def test_absolute_paths_get_the_shim_beside_them():
    files = tfmigrate.rewrite({"/srv/app/main.py": NEEDS_SHIM}).files
    assert "/srv/app/tfmigrate_compat/contrib_training.py" in files
    assert all(path.startswith("/srv/app/") for path in files)


def test_rules_can_be_chosen():
    assert (
        "string_input_producer" in tfmigrate.rewrite(TREE, select=["tf-names"]).files["digits.py"]
    )
    assert "requirements.txt" not in tfmigrate.rewrite(TREE, ignore=["requirements"]).files
    with pytest.raises(ValueError, match="no rule 'nope'"):
        tfmigrate.rewrite(TREE, select=["nope"])


def test_a_bad_file_is_a_finding_and_no_exception():
    result = tfmigrate.rewrite({"a.py": "def (\n", "big.py": "#" * 10_000_001, "b.py": "print 1\n"})
    assert [f.path for f in result.findings if f.status is tfmigrate.Status.ERROR] == [
        *("a.py", "big.py")
    ]
    assert (result.files, result.exit_code) == ({"b.py": "print(1)\n"}, 2)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, tfmigrate; tfmigrate.rewrite({'a.py': ''}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"libcst", "fissix", "tensorflow"}.isdisjoint(loaded)


def codemod(folder, name):
    tool = [sys.executable, "-m", "libcst.tool", "codemod", "-x", "tfmigrate.MigrateCommand"]
    return subprocess.run([*tool, name], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")]
)
def test_libcst_runs_the_same_engine(tmp_path, encoding, newline):
    text = f"# coding: {encoding.removesuffix('-sig')}\n# 数字\n{DIGITS}"
    (tmp_path / "digits.py").write_text(text, encoding, newline=newline)
    done = codemod(tmp_path, "digits.py")
    assert (done.returncode, "1 warning" in done.stderr) == (0, True), done.stderr
    assert "tfmigrate_compat, which is not here yet" in done.stderr
    expected = tfmigrate.rewrite({"digits.py": text}).files["digits.py"]
    assert (tmp_path / "digits.py").read_bytes() == expected.replace("\n", newline).encode(encoding)


def test_libcst_warns_of_the_shim_and_leaves_the_file(tmp_path):
    write(tmp_path, {"main.py": NEEDS_SHIM})
    before = snapshot(tmp_path)
    done = codemod(tmp_path, "main.py")
    assert "contrib_training" in done.stderr
    assert "`tfmigrate rewrite`" in done.stderr
    assert snapshot(tmp_path) == before


def test_libcst_warns_of_other_files_and_of_what_is_left(tmp_path):
    library = "import tensorflow as tf\ndef feed():\n    return tf.placeholder(tf.int32)\n"
    main = "import tensorflow as tf\nimport library\ntf.Session().run(tf.nope(library.feed()))\n"
    write(tmp_path, {"library.py": library, "main.py": main})
    done = codemod(tmp_path, "main.py")
    assert "library.py, not migrated here. Run `tfmigrate rewrite`" in done.stderr
    assert "line 3 [no-successor]" in done.stderr
    assert "tf.compat.v1.Session" in (tmp_path / "main.py").read_text()
    assert (tmp_path / "library.py").read_text() == library


def test_libcst_fails_on_a_file_that_does_not_compile(tmp_path):
    write(tmp_path, {"main.py": "return 1\n"})
    done = codemod(tmp_path, "main.py")
    assert done.returncode == 1
    assert "does not compile" in done.stderr


def test_the_example_of_the_manual_runs(capsys):
    page = (CHECKOUT / "docs/commands.md").read_text("utf-8")
    exec(page.partition("## From Python")[2].split("```python\n")[1].split("```")[0], {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("train.py 2 tf-names converted")
