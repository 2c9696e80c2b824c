from textwrap import dedent

import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree

DATA = "import tensorflow as tf\ndata = tf.data.Dataset.range(3)\n"
COORD = "coord = tf.train.Coordinator()\n"
START = "threads = tf.train.start_queue_runners(sess, coord)\n"


def migrated(code):
    return rewrite(DATA + dedent(code), ["queue-runners"])[0].removeprefix(DATA)


@pytest.mark.parametrize(
    ("extra", "stays"),
    [
        ("", False),
        ("pool = tf.FIFOQueue(9, tf.string)\n", True),
        ("import some_library\n", True),
        ("tf.train.import_meta_graph('model.meta')\n", True),
    ],
)
def test_runners_stay_while_any_queue_may_remain(extra, stays):
    assert ("start_queue_runners" in migrated(extra + START)) is stays


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("while not coord.should_stop(): step()\n", "while True: step()\n"),
        ("while (a or b) and not coord.should_stop() and c: f()\n", "while (a or b) and c: f()\n"),
        ("for i in j:\n    if coord.should_stop(): break\n    f()\n", "for i in j:\n    f()\n"),
        ("try: f()\nfinally: coord.request_stop(); coord.join(threads,)\n", "f()\n"),
        ("if a: coord.request_stop(); coord.join(threads)\n", "if a:\n    pass\n"),
        ("f()\nfor thread in threads:\n    thread.join()\n", "f()\n"),
    ],
)
def test_an_idle_coordinator_goes_with_all_its_calls(old, new):
    assert migrated(COORD + START + old) == new


@pytest.mark.parametrize(
    "code",
    [
        "while not coord.should_stop():\n    if done():\n        coord.request_stop()\n",
        "def work():\n    while not coord.should_stop(): f()\nspawn(work)\ncoord.request_stop()\n",
        "def poll():\n    if coord.should_stop(): exit()\ndef stop():\n    coord.request_stop()\n",
        "if a: f()\nelif coord.should_stop(): g()\n",
        "alive = a and not coord.should_stop()\n",
        "Reader(coord)\n",
        "print(coord.should_stop())\n",
        "poll = coord.should_stop\n",
    ],
)
def test_a_coordinator_with_a_purpose_stays_without_its_idle_join(code):
    assert migrated(COORD + START + code + "coord.join(threads)\n") == COORD + code


@pytest.mark.parametrize(
    ("work", "old", "new"),
    [
        ("coord.request_stop(error)\n", "coord.join(\n    threads,\n)\n", "coord.join()\n"),
        ("coord.register_thread(mine)\n", "coord.join(threads, 5)\n", "coord.join([], 5)\n"),
        (
            "with coord.stop_on_exception(): f()\n",
            "coord.join(threads=threads)\n",
            "coord.join()\n",
        ),
        ("Reader(coord)\n", "pool.join(threads)\n", "pool.join([])\n"),
    ],
)
def test_a_join_stays_if_it_may_wait_or_raise(work, old, new):
    assert migrated(COORD + START + work + old) == COORD + work + new


def test_threads_that_are_used_otherwise_become_an_empty_list():
    assert (
        migrated(COORD + START + "print(len(threads))\n") == "threads = []\nprint(len(threads))\n"
    )


def test_what_another_file_imports_stays():
    files = {"lib.py": DATA + COORD + START, "main.py": "from lib import coord, threads\nthreads\n"}
    files["main.py"] += "coord.should_stop()\n"
    assert rewrite_tree(files, ["queue-runners"])[0]["lib.py"] == DATA + COORD + "threads = []\n"


def test_each_kind_of_start_goes_and_is_reported():
    code = """\
        from tensorflow.python.training import queue_runner_impl
        coord = tf.train.Coordinator()
        threads = []
        for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS):
            threads.extend(runner.create_threads(sess, coord=coord))
        queue_runner_impl.start_queue_runners(sess)
        with tf.contrib.slim.queues.QueueRunners(sess): step()
        coord.join(threads, stop_grace_period_secs=10)
        print(tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS))
    """
    text, result = rewrite(DATA + dedent(code), ["queue-runners"])
    assert text.splitlines()[3:] == ["step()", code.splitlines()[-2].strip()]
    assert [finding.line for finding in result.findings] == [4, 6, 8, 9]


def test_only_comments_about_the_runners_go():
    code = """\
        # Boxes are in pixel coordinates.
        # Start the input threads.
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)  # Measured at 9 ms.
        step()
        coord.join(threads)  # Wait for the threads.
    """
    assert migrated(code) == "# Boxes are in pixel coordinates.\n# Measured at 9 ms.\nstep()\n"
