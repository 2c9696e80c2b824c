import os
import pty
import re
import subprocess
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest

from tests.migrator.trees import (
    CHECKOUT,
    COMMAND,
    NEW,
    OLD,
    USES_SHIM,
    python,
    report,
    snapshot,
    tfmigrate,
    write,
)
from tfmigrate import workers
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.plan import make_plan
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.workspace import locate
from tfmigrate.reporting import progress
from tfmigrate.reporting.summary import Summary

NO_SUCCESSOR = (
    "import tensorflow as tf\n\n\ndef f(x):\n    return tf.contrib.tensor_forest.x{}(x)\n"
)


@pytest.mark.parametrize(
    ("text", "code"), [("", 0), (OLD, 0), (NO_SUCCESSOR.format(1), 1), ("def (", 2)]
)
def test_a_dry_run_exits_as_the_real_run_does(tree, text, code):
    write(tree, {"a.py": text})
    assert tfmigrate("rewrite", "--dry-run", ".").exit_code == code
    real = tfmigrate("rewrite", ".")
    assert (real.exit_code, real.stdout) == (code, "")


def test_a_run_that_changes_nothing_leaves_no_record(tree):
    write(tree, {"a.py": NEW})
    assert "Nothing to rewrite in 1 file" in tfmigrate("rewrite", ".").stderr
    assert os.listdir(tree) == ["a.py"]


def test_select_and_ignore(tree):
    write(tree, {"a.py": OLD})
    assert report("--dry-run", ".", "--select", "slim,tf-names")["files"] != []
    assert report("--dry-run", ".", "--select", "slim")["files"] == []
    assert report("--dry-run", ".", "--ignore", "slim", "--ignore", "tf-names")["files"] == []
    typo = tfmigrate("rewrite", ".", "--select", "tf_names")
    assert (typo.exit_code, "Did you mean 'tf-names'?" in typo.stderr) == (2, True)


def test_json_counts_lines_as_they_were_and_the_summary_as_they_are(tree):
    text = NO_SUCCESSOR.format(1) + "\n\nwith tf.Session() as sess:\n    tf.contrib.ffmpeg.x()\n"
    write(tree, {"a.py": text})
    left = [f for f in report("--dry-run", ".")["findings"] if f["status"] == "left"]
    assert [(f["path"], f["line"]) for f in left] == [("a.py", 5), ("a.py", 9)]
    assert all(f["rule"] and f["message"] and f["fix"] for f in left)
    assert "a.py:9 " in tfmigrate("rewrite", "--dry-run", ".").stderr

    shown = re.findall(r"a\.py:(\d+)", tfmigrate("rewrite", ".").stderr)
    lines = (tree / "a.py").read_text().splitlines()
    assert len(lines) > 9
    assert [re.findall("forest|ffmpeg", lines[int(n) - 1]) for n in shown] == [
        ["forest"],
        ["ffmpeg"],
    ]


def test_a_place_inside_a_message_is_moved_too(tree):
    write(tree, {"sub/a.py": "import tensorflow as tf\ntf.Session()\n"})
    located = locate([tree / "sub"])
    plan = make_plan(located, gather(located, []))
    plan.findings.append(Finding("a.py", 1, "x", Status.LEFT, "because of (a.py:2)"))
    line = plan.rewrite.changed["a.py"].text.splitlines().index("tf.compat.v1.Session()") + 1
    assert line > 2
    assert f"(sub/a.py:{line})" in Summary(plan, tree, [], False, None).text(full=True)


def test_the_summary_of_a_large_tree_is_short_and_the_rest_is_kept(tree):
    write(tree, {f"m{i}.py": OLD + NO_SUCCESSOR.format(i) for i in range(100)})
    assert "m77.py" in tfmigrate("rewrite", "--dry-run", "--verbose", ".").stderr
    summary = tfmigrate("rewrite", ".", "--jobs", "1").stderr
    assert len(summary.splitlines()) < 80
    assert "Left to do by hand (100)" in summary
    assert ".tfmigrate/report.txt" in summary
    assert len(set(re.findall(r"m\d+\.py", (tree / ".tfmigrate/report.txt").read_text()))) == 100


def test_out_holds_a_tree_that_runs_and_the_original_stays(tree, small_shim):
    files = {"a.py": OLD, "run/b.py": USES_SHIM + "print(answer.VALUE)\n", "data/x.csv": "1\n"}
    write(tree, {**files, ".git/HEAD": "", "venv/pyvenv.cfg": "", "../big/y.csv": "2\n"})
    (tree / "a.py").chmod(0o755)
    (tree / "alias.py").symlink_to(tree / "a.py")
    (tree / "big").symlink_to("../big")
    before, out = snapshot(tree), tree.parent / "deeper/out"
    assert tfmigrate("rewrite", ".", "--out", out, "--dry-run").exit_code == 0
    assert not out.exists()
    assert tfmigrate("rewrite", ".", "--out", out).exit_code == 0
    assert snapshot(tree) == before
    names = ["a.py", "alias.py", "big", "data", "run", "tfmigrate_compat"]
    assert sorted(os.listdir(out)) == names
    read = [(out / name).read_text() for name in ("a.py", "alias.py", "data/x.csv", "big/y.csv")]
    assert read == [NEW, NEW, "1\n", "2\n"]
    assert os.access(out / "a.py", os.X_OK)
    assert python(out, "run/b.py") == "42"
    assert tfmigrate("rewrite", ".", "--out", out).exit_code == 2


def test_out_may_lie_inside_the_tree(tree):
    write(tree, {"a.py": OLD})
    assert tfmigrate("rewrite", ".", "--out", "new").exit_code == 0
    assert sorted(snapshot(tree)) == ["a.py", "new", "new/a.py"]


def test_workers_give_the_same_result(tree):
    enough_for_workers = "# padding\n" * 700
    texts = {f"m{i}.py": OLD + NO_SUCCESSOR.format(i) + enough_for_workers for i in range(50)}
    # Its pipeline changes after an idle worker has gone ahead with the old text.
    texts["m0.py"] += (CHECKOUT / "docs/example/digits.py").read_text("utf-8")
    write(tree, texts | {"x.py": "def ("})
    command = [*COMMAND, "rewrite", "--dry-run", ".", "--jobs"]
    one, two = (subprocess.run([*command, n], capture_output=True) for n in "12")
    assert (one.returncode, one.stdout, one.stderr) == (2, two.stdout, two.stderr)
    assert one.stdout.count(b"+++ b/m") == 50
    assert b"+        .batch(8, drop_remainder=True)" in two.stdout


def test_rewriting_imports_neither_tensorflow_nor_the_users_code(tree):
    trap = "open('ran', 'w')\n"
    write(tree, {"a.py": trap + OLD, "compat.py": trap, "tensorflow/__init__.py": trap})
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "rewrite", "a.py"]
    # Measuring coverage would add imports of its own.
    environment = {name: value for name, value in os.environ.items() if "COVERAGE" not in name}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert done.returncode == 0
    assert "click" in imported
    assert imported.isdisjoint({"tensorflow", "compat", "numpy", "multiprocessing"})
    assert not (tree / "ran").exists()


def in_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "NO_COLOR": "", "PYTHONUTF8": "1", **variables}
    process = subprocess.Popen(
        [*COMMAND, *arguments], env=environment, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    output = b""
    with suppress(OSError):  # How Linux reports the end.
        while chunk := os.read(ours, 65536):
            output += chunk
    os.close(ours)
    process.wait()
    return output.decode()


def test_a_terminal_gets_colour_and_no_escape_from_the_users_text(tree):
    text = "# coding: gbk\n" + OLD.replace("(raw)\n", "(raw)  # 读 \x1b[2J\x07\n")
    write(tree, {"a.py": text.encode("gbk"), "\x1b]0;x\x07.py": "def ("})
    shown = in_terminal("rewrite", "--dry-run", ".")
    assert "\x1b[32m+    return tf.io.gfile.glob(raw)  # 读 \\x1b[2J\\x07" in shown
    assert "\\x1b]0;x\\x07.py:1" in shown
    assert not re.search("[\x1b\x07]", re.sub(r"\x1b\[\d+m", "", shown))
    assert "\x1b" not in in_terminal("rewrite", "--dry-run", ".", NO_COLOR="1")


def test_a_terminal_gets_a_list_of_the_shims_files_and_a_pipe_their_text(tree):
    write(tree, {"a.py": "import tensorflow as tf\ntf.Session()\n"})
    shown = in_terminal("rewrite", "--dry-run", ".", NO_COLOR="1")
    assert "+++ b/a.py" in shown and "+++ b/tfmigrate_compat" not in shown
    assert re.search(r"  tfmigrate_compat/tf1/__init__.py \(new, \d+ lines\)", shown)
    piped = subprocess.run([*COMMAND, "rewrite", "--dry-run", "."], capture_output=True)
    assert b"+++ b/tfmigrate_compat/tf1/__init__.py" in piped.stdout


def test_the_summary_counts_the_changes_and_ends_with_the_command_to_verify(tree):
    script = "import tensorflow as tf\nprint(tf.Session())\n"
    write(tree, {"code/a.py": script, "code/my train.py": script})
    shown = in_terminal("rewrite", "code", NO_COLOR="1")
    assert "  2 places: Rename public TF 1.15 names" in shown
    assert shown.rstrip().endswith("tfmigrate verify code -- 'code/my train.py' [ARGS]")


@pytest.mark.parametrize(("is_terminal", "pause"), [(True, 0.01), (True, 0), (False, 0.01)])
def test_only_a_long_run_in_a_terminal_shows_progress(monkeypatch, capsys, is_terminal, pause):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.001 if pause else 60)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    jobs = [SimpleNamespace(size=size) for size in (1, 2, 3)]
    results = workers.Workers(1).map(lambda job: time.sleep(pause) or job.size * 2, jobs)
    assert list(results) == [2, 4, 6]
    assert ("100%" in capsys.readouterr().err) == bool(is_terminal and pause)


def test_the_decisions_are_shown_with_their_evidence(tree):
    write(tree, {"a.py": OLD + "print parse(1)\n"})
    summary = tfmigrate("rewrite", "--dry-run", ".").stderr
    assert "Written for TensorFlow 1: 1 file (`tf.gfile.Glob` in a.py)" in summary
    assert [list(decision.values()) for decision in report("--dry-run", ".")["decisions"]] == [
        ["a.py", "python", "py2", ["Python 2 syntax in a.py:6"]],
        ["a.py", "tensorflow", "tf1", ["`tf.gfile.Glob` in a.py:5"]],
    ]
    refused = tfmigrate("rewrite", ".", "--from", "tf1", "--from", "tf2")
    assert (refused.exit_code, "exclude each other" in refused.stderr) == (2, True)


def test_the_summary_names_evidence_before_what_is_concluded_from_it(tree):
    write(tree, {f"{name}.py": "print 1\n" if name in "ab" else "pass\n" for name in "abcde"})
    summary = tfmigrate("rewrite", "--dry-run", ".").stderr
    assert "Written for Python 2: 5 files (Python 2 syntax in a.py" in summary
