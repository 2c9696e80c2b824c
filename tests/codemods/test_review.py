from tfmigrate.codemods.engine.review import pipeline_changes
from tfmigrate.codemods.engine.rewrite import rewrite_sources

HELPER = "import tensorflow as tf\ndef batches(x):\n    return tf.train.batch([x], 4)\n"
READ = "_, x = tf.WholeFileReader().read(tf.train.string_input_producer(['a']))\n"
TEXTS = {
    "lib.py": HELPER,
    "main.py": "import tensorflow as tf\nimport lib\n"
    + f"{READ}a = lib.batches(x)\n{READ}b = lib.batches(x)\n{READ}c = tf.train.batch([x], 4)\n"
    + "tf.train.start_queue_runners()\n",
}


def test_pipelines_that_share_a_helper_are_one_change_across_its_files():
    shared, alone = pipeline_changes(rewrite_sources(TEXTS))
    assert shared.ids == {("main.py", 3, 0), ("main.py", 5, 0)}
    assert list(shared.after) == ["lib.py", "main.py"]
    assert alone.ids == {("main.py", 7, 0)}
    assert list(alone.after) == ["main.py"]
    assert alone.after["main.py"].count("string_input_producer") == 2


def test_a_file_of_many_pipelines_is_reviewed_in_ten_changes_that_hold_them_all():
    one = f"def f{{}}():\n    {READ}    return tf.train.batch([x], 4)\n"
    text = "import tensorflow as tf\n" + "".join(map(one.format, range(20)))
    changes = pipeline_changes(rewrite_sources({"main.py": text}))
    assert [len(change.ids) for change in changes] == [2] * 10
    assert len(frozenset().union(*(change.ids for change in changes))) == 20
    assert {change.after["main.py"].count("string_input_producer") for change in changes} == {18}


def test_a_skipped_pipeline_keeps_its_queue_and_the_runners():
    result = rewrite_sources(TEXTS, skipped={("main.py", 7, 0)})
    text = result.changed["main.py"].text
    assert [p.outcome for p in result.pipelines] == ["plain", "plain", "kept"]
    assert text.count("tf.compat.v1.train.string_input_producer") == 1
    assert "start_queue_runners" in text
    assert "queues" not in text


def test_a_report_converts_a_large_file_once():
    one = f"def f{{}}():\n    {READ}    return tf.train.batch([x], 4)\n"
    text = "import tensorflow as tf\n" + "".join(map(one.format, range(3))) + "# filler\n" * 20_000
    changes = pipeline_changes(rewrite_sources({"main.py": text}), are_asked=False)
    assert [len(change.ids) for change in changes] == [3]
