import os
import pty
import re
import shutil
import signal
import subprocess
from html.parser import HTMLParser
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

from tests.migrator.trees import COMMAND, OLD, git, snapshot, tfmigrate, write
from tests.proof.running import Runner
from tfmigrate.cli import main

FILES = {
    "reading.py": """\
import tensorflow as tf


def read(queue):
    _, line = tf.TextLineReader().read(queue)
    return tf.string_to_number(line)
""",
    "train.py": """\
import tensorflow as tf
from reading import read

first = tf.train.batch([read(tf.train.string_input_producer(["a.txt"], shuffle=False))], 2)
(index,) = tf.train.slice_input_producer([tf.range(6)], shuffle=False)
second = tf.train.batch([index], 3)
weight = tf.Variable(2.0)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    tf.train.start_queue_runners(sess)
    print(*sess.run(first * weight), *sess.run(second))
""",
    "a.txt": "1\n2\n3\n",
}
PRODUCERS = ("string_input_producer(", "slice_input_producer(")


def answered(keys, *options):
    return CliRunner().invoke(main, ["rewrite", "--interactive", ".", *options], input=keys)


def kept(tree):
    code = (tree / "train.py").read_text()
    assert ("start_queue_runners" in code) == any(name in code for name in PRODUCERS)
    return [name in code for name in PRODUCERS]


@pytest.mark.parametrize(
    ("keys", "queues"),
    [
        ("y\ny\n", [False, False]),
        ("a\n", [False, False]),
        ("\n?\nNo\ny\n", [True, False]),
        ("y\nq\n", [False, True]),
        ("q\n", [True, True]),
    ],
)
def test_each_answer_decides_one_whole_pipeline(tree, keys, queues):
    write(tree, FILES)
    dry = answered(keys, "--dry-run")
    copy = shutil.copytree(tree, tree.parent / "copy")
    assert answered(keys).exit_code == dry.exit_code == int(any(queues))
    assert kept(tree) == queues
    assert ("TextLineReader" in (tree / "reading.py").read_text()) == queues[0]
    git(copy, "apply", stdin=dry.stdout_bytes)
    assert snapshot(copy) == snapshot(tree, store=False)


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")
def test_every_set_of_answers_leaves_a_program_with_the_same_output(tree, monkeypatch):
    train = FILES["train.py"].replace('"a.txt"', repr(str(tree / "a.txt")))
    train = train.replace("print(*", "assert [2, 4, 0, 1, 2] == [*").replace(
        "(second))", "(second)]"
    )
    write(tree, {"a.txt": FILES["a.txt"]})
    with Runner() as runner:
        for keys in ("yy", "yn", "ny", "nn"):
            write(tree / keys, {"reading.py": FILES["reading.py"], "main.py": train})
            monkeypatch.chdir(tree / keys)
            answered("\n".join(keys))
            run = runner.run({path.name: path.read_text() for path in (tree / keys).glob("*.py")})
            assert (run.error, run.sessions, bool(run.queue_ops)) == (None, 1, "n" in keys)


def test_a_later_run_converts_what_was_skipped(tree):
    write(tree, FILES)
    answered("q\n")
    assert (tfmigrate("rewrite", ".").exit_code, kept(tree)) == (0, [False, False])


def test_too_few_answers_write_nothing(tree):
    write(tree, FILES)
    before = snapshot(tree)
    assert (answered("y\n").exit_code, snapshot(tree)) == (2, before)


@pytest.mark.parametrize("interrupts", [False, True])
def test_in_a_terminal(tree, interrupts):
    write(tree, FILES)
    before = snapshot(tree)
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "rewrite", "-i", "."],
        env={**os.environ, "NO_COLOR": ""},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)

    def screen(until):
        text = b""
        while until not in text:
            text += os.read(ours, 65536)
        return text.decode()

    first = screen(b"[q]uit")
    assert all(s in first for s in ("1 of 2", "+++ b/reading.py", "+++ b/train.py", "\x1b[32m+"))
    os.write(ours, b"n\n")
    assert "reading.py" not in screen(b"[q]uit")
    if interrupts:
        process.send_signal(signal.SIGINT)
        screen(b"Interrupted")
        assert (process.wait(), snapshot(tree)) == (130, before)
    else:
        os.write(ours, b"y\n")
        screen(b"tfmigrate undo")
        assert (process.wait(), kept(tree)) == (1, [True, False])
    os.close(ours)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


MARKUP = "</td></table><script>document.title='ran'</script><img src=x>&amp;"


@pytest.fixture
def page(tree):
    gbk = "# coding: gbk\n" + OLD.replace("(raw)\n", f"(raw)  # 读 {MARKUP}\n")
    left = "import tensorflow as tf\ndef f(): tf.contrib.tensor_forest.grow()\n"
    write(tree, {**FILES, "<img src=y>.py": gbk.encode("gbk"), "<i>.py": left})
    before, page = snapshot(tree), tree.parent / "page.html"
    assert tfmigrate("rewrite", "--dry-run", ".", "--report", page).exit_code == 1
    assert snapshot(tree) == before
    return page


def check(source):
    page = Page(source)
    assert page.tags.isdisjoint({"script", "img", "link", "i"})
    ids = {value for name, value in page.attributes if name == "id"}
    assert {value[1:] for name, value in page.attributes if name in ("href", "src")} <= ids
    assert f"    return tf.io.gfile.glob(raw)  # 读 {MARKUP}" in page.texts
    assert {"<i>.py:2", "Left to do by hand", "Pipelines (2)", "Before: reading.py"} <= {
        *page.texts
    }
    assert "tfmigrate: project" in page.texts


def test_the_report_is_self_contained_and_source_stays_text(page):
    check(page.read_text("utf-8"))


def test_the_two_sides_hold_each_files_own_lines(tree, page):
    old = (tree / "train.py").read_text().splitlines()
    tfmigrate("rewrite", ".", "--report", page)
    new = (tree / "train.py").read_text().splitlines()
    table = page.read_text("utf-8").rpartition("Before: train.py")[2]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in table.split("<tr>")]
    for lines, column in ((old, 0), (new, 2)):
        shown = [(r[column], r[column + 1]) for r in rows if len(r) == 4 and r[column]]
        assert len(shown) > 8
        assert all(lines[int(n) - 1] == "".join(Page(f"{c}<p>").texts) for n, c in shown)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_in_a_browser(page, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    check(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode())


@pytest.mark.parametrize("name", ["train.py", "missing/page.html"])
def test_a_bad_place_for_the_report_stops_the_run_first(tree, name):
    write(tree, FILES)
    before = snapshot(tree)
    assert (tfmigrate("rewrite", ".", "--report", name).exit_code, snapshot(tree)) == (2, before)
