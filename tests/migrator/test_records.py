import gzip
import json
import math
import random
import subprocess
import sys
import tracemalloc
import zlib
from importlib.util import find_spec

import pytest

from tests.migrator.tfrecords import example, framed, header
from tests.migrator.trees import CHECKOUT, tfmigrate, write
from tfmigrate.records import framing
from tfmigrate.records.scan import scan

DIGIT = example({"label": [3], "pixels": [bytes(64)]})
PACKERS = {"": bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}


def records(*arguments):
    result = tfmigrate("records", "--format", "json", *arguments)
    return json.loads(result.stdout) | {"exit": result.exit_code}


def faults(report):
    return [(f["rule"], f["line"]) for f in report["findings"] if f["status"] == "fault"]


def test_files_that_tensorflow_wrote():
    report = records(CHECKOUT / "fixtures/data/digits-*.tfrecord*")
    files = [(file["records"], file["compression"]) for file in report["files"]]
    assert files == [(count, kind) for count in (23, 20, 17) for kind in ("", "GZIP")]
    pixels = next(feature for feature in report["features"] if feature["name"] == "pixels")
    assert (report["exit"], pixels["string_bytes"]) == (0, {"min": 64, "max": 64})


@pytest.mark.parametrize("compression", PACKERS)
def test_damage_is_found_at_its_record_wherever_it_is(tree, monkeypatch, compression):
    rng = random.Random(4)
    for _ in range(150):
        monkeypatch.setattr(framing, "_CHUNK", rng.choice([1, 7, 64, 4096]))
        parts = [framed(rng.randbytes(rng.choice([0, 5, 5, 120]))) for _ in range(6)]
        index = rng.randrange(6)
        offset, inner = sum(map(len, parts[:index])), rng.randrange(1, len(parts[index]))
        data = bytearray(b"".join(parts))
        if is_cut := rng.random() < 0.3:
            del data[offset + inner :]
        else:
            data[offset + inner] ^= 1 << rng.randrange(8)
        write(tree, {"a": PACKERS[compression](data)})
        (file,) = scan(["a"]).files
        assert [(damage.index, damage.offset) for damage in file.damage] == [(index, offset)]
        assert file.records == (index if is_cut or inner < 12 else 5)


def test_a_broken_compressed_stream_is_read_as_far_as_it_goes(tree):
    packed = gzip.compress(framed(*[DIGIT] * 50))
    write(tree, {"cut": packed[:-3], "sum": packed[:-8] + bytes(8), "twice": packed * 2})
    found = [(f["records"], f["damaged"]) for f in records("cut", "sum", "twice")["files"]]
    assert found == [(50, 1), (50, 1), (100, 0)]


@pytest.mark.parametrize("length", [0x9C78, 0x088B1F])
def test_a_length_that_looks_like_a_magic_number_is_a_length(tree, length):
    write(tree, {"a": framed(bytes(length))})
    report = records("a")
    assert (report["records"], report["kind"], report["exit"]) == (1, "other", 0)


@pytest.mark.parametrize("compression", PACKERS)
@pytest.mark.parametrize("length", [2**30, 2**62])
def test_a_huge_length_allocates_nothing(tree, compression, length):
    write(tree, {"a": PACKERS[compression](framed(DIGIT) + header(length) + bytes(100))})
    tracemalloc.start()
    (file,) = scan(["a"]).files
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ([damage.index for damage in file.damage], file.records) == ([1], 1)
    assert peak < 10_000_000


def test_features_are_counted(tree):
    rows = [
        {"x": [math.nan, 1.0, -math.nan], "tag": [b"ab"]},
        {"x": [math.inf, 3e38], "tag": None, "late": [1]},
        {"x": [0.0], "tag": [b"abcd"]},
    ]
    write(tree, {"a": framed(*(example(row, {"s": [[1, 2]] * n}) for n, row in enumerate(rows)))})
    report = records("a")
    found = {
        f["name"]: (f["dtype"], *f["length"].values(), f["missing"], f["nan"], f["steps"])
        for f in report["features"]
    }
    assert found == {
        "late": ("int64", 1, 1, 2, 0, None),
        "tag": ("string", 1, 1, 1, 0, None),
        "x": ("float32", 1, 3, 0, 2, None),
        "s": ("int64", 2, 2, 0, 0, {"min": 0, "max": 2}),
    }
    assert (report["kind"], report["exit"]) == ("SequenceExample", 0)


def test_names_in_the_data_stay_text(tree):
    name = "a'\x1b[2J\n"
    write(tree, {"a": framed(example({name: [1]}))})
    assert "\\x1b[2J\\n" in tfmigrate("records", "a").stdout
    assert repr(name) in records("a")["spec"]


def test_too_few_records(tree):
    write(tree, {"a": framed(DIGIT, DIGIT), "empty": b"", "empty.gz": gzip.compress(b"")})
    assert records("a", "empty*", "--batch-size", 2)["exit"] == 0
    short = tfmigrate("records", "a", "--batch-size", 3)
    assert (short.exit_code, "Fewer records (2) than one batch of 3" in short.stdout) == (1, True)
    assert faults(records("empty*")) == [("empty", None)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x*"], "no file matches"),
        (["."], "not a file"),
        (["a", "--against", "none.py"], "no feature spec"),
        (["a", "--against", "broken.py"], "broken.py:1"),
        (["a", "--against", "a"], "neither"),
    ],
)
def test_bad_input_is_an_error(tree, arguments, cause):
    write(tree, {"a": framed(DIGIT), "none.py": "", "broken.py": "def ("})
    result = tfmigrate("records", *arguments)
    assert (result.exit_code, cause in result.stderr) == (2, True)


SCRIPT = """\
import tensorflow as tf
from sizes import SIDE
def read(queue, batch_size):
    _, record = tf.TFRecordReader().read(queue)
    spec = {'label': tf.FixedLenFeature([], tf.int64)}
    spec['pixels'] = tf.FixedLenFeature((), dtype=tf.string)
    if queue.name:
        spec['extra'] = tf.FixedLenFeature([], tf.int64)
    digit = tf.parse_single_example(record, spec)
    image = tf.decode_raw(digit['pixels'], tf.uint8)
    image = tf.reshape(tf.cast(image, tf.float32), [SIDE * SIDE, 1])
    return tf.train.shuffle_batch([image], batch_size, 10, 5)
print read(None, 2)
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("'label'", "'lable'", [("missing", 5)]),
        ("[], tf.int64)}", "[], tf.uint8)}", [("dtype", 5)]),
        ("[], tf.int64)}", "[SIDE], tf.int64)}", [("length", 5)]),
        ("[], tf.int64)}", "[queue.size], tf.int64)}", []),
        ("tf.uint8", "tf.float32", [("raw-size", 10)]),
        ("SIDE * SIDE, 1", "-1, 3", [("raw-size", 10)]),
        ("SIDE * SIDE, 1", "-1, 4", []),
        ("None, 2", "None, 3", [("batch-size", 12)]),
    ],
)
def test_against_a_script_that_imports_its_reader(tree, old, new, expected):
    files = {"train.py": "import inputs", "inputs.py": SCRIPT.replace(old, new)}
    write(tree, {"a": framed(DIGIT, DIGIT), "sizes.py": "SIDE = 8", **files})
    report = records("a", "--against", "train.py")
    assert (faults(report), report["exit"]) == (expected, int(bool(expected)))


PICTURES = """\
import tensorflow as tf
found = tf.parse_single_example(record, {{"picture": tf.FixedLenFeature([], tf.string)}})
rows, columns = tf.cast(found["rows"], tf.int32), tf.to_int32(found["columns"])
picture = {}
"""
RAW = "tf.reshape(tf.decode_raw(found['picture'], tf.{}), {})"


@pytest.mark.parametrize(
    ("decoding", "start", "rule", "words"),
    [
        (RAW.format("uint8", "[rows, columns, 3]"), b"", "raw-size", "fits 4 channels"),
        (RAW.format("uint8", "tf.stack([rows, columns])"), b"", "raw-size", "rows 2, columns 3"),
        (RAW.format("float32", "[rows, columns, 4]"), b"", "raw-size", "fits 1 channel."),
        (RAW.format("uint8", "tf.stack([rows, columns, 4])"), b"", None, ""),
        (RAW.format("uint8", "[rows, columns, -1]"), b"", None, ""),
        (RAW.format("uint8", "[rows, FLAGS.width, 3]"), b"", None, ""),
        ("tf.image.decode_jpeg(found['picture'])", b"", "not-image", "record 0"),
        ("tf.image.decode_jpeg(found['picture'])", b"\x89PNG", None, ""),
        ("tf.io.decode_image(contents=found['picture'])", b"\xff\xd8\xff", None, ""),
    ],
)
def test_each_record_is_held_against_its_decoding(tree, decoding, start, rule, words):
    pictures = [
        example({"picture": [start.ljust(rows * 3 * 4, b"\1")], "rows": [rows], "columns": [3]})
        for rows in (2, 5)
    ]
    write(tree, {"a": framed(*pictures), "a.py": PICTURES.format(decoding)})
    report = records("a", "--against", "a.py")
    assert faults(report) == ([(rule, 4)] if rule else [])
    assert words in " ".join(f["message"] + f["fix"] for f in report["findings"])


def test_a_reader_that_does_not_unpack(tree):
    write(tree, {"a": gzip.compress(framed(DIGIT, DIGIT)), "a.py": SCRIPT})
    assert faults(records("a", "--against", "a.py")) == [("compression", 4)]


JUDGE = """
import json, sys
import tensorflow as tf
def parses(case, script):
    names = {}
    exec(open(f"{case}/{script}").read(), names)
    try:
        for record in tf.data.TFRecordDataset(f"{case}/data"):
            names["parse"](record)
    except tf.errors.InvalidArgumentError:
        return False
    return True
print(json.dumps([[parses(case, s) for s in ("given.py", "pasted.py")] for case in sys.argv[1:]]))
"""
PARSERS = {
    False: "tf.io.parse_single_example(record, features)",
    True: "tf.io.parse_single_sequence_example(record, context_features, sequence_features)",
}


def random_case(rng):
    """Records, and a spec that fits them about half of the time."""
    is_sequence = rng.random() < 0.4
    usual = rng.choice([[1], [1, 2], [1.5, 2.5], [b"a"]])
    dtype = {int: "int64", float: "float32", bytes: "string"}[type(usual[0])]

    def values():
        return rng.choices([usual, usual * 2, dtype, [0.5], None], [12, 1, 1, 1, 1])[0]

    def row():
        entry = {"k": [values(), values()] if is_sequence else values()}
        entry = entry if rng.random() < 0.9 else {}
        return example({"id": [1]}, entry | {"z": [[1]]}) if is_sequence else example(entry)

    read_as = rng.choice([dtype] * 5 + ["int64"])
    length = rng.choice([len(usual)] * 4 + [3])
    default = [b"" if read_as == "string" else 0] * length
    forms = [f"VarLenFeature(tf.{read_as})"]
    forms += [f"FixedLenSequenceFeature([{length}], tf.{read_as}, allow_missing=True)"]
    if is_sequence:
        forms += [f"FixedLenSequenceFeature([{length}], tf.{read_as})"]
    else:
        forms += [f"FixedLenFeature([{length}], tf.{read_as}{d})" for d in ("", f", {default}")]
    variable = "context_features = None\nsequence_features" if is_sequence else "features"
    return [row(), row(), row()], f"{variable} = {{'k': tf.io.{rng.choice(forms)}}}", is_sequence


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")
def test_a_spec_is_at_fault_exactly_where_tensorflow_fails_to_parse(tree):
    rng, predicted, cases = random.Random(5), [], []
    for case in map(str, range(90)):
        rows, spec, is_sequence = random_case(rng)
        program = f"import tensorflow as tf\n%s\ndef parse(record): {PARSERS[is_sequence]}\n"
        write(tree / case, {"data": framed(*rows), "given.py": program % spec})
        report = records(f"{case}/data", "--against", f"{case}/given.py")
        if any(rule == "mixed-dtypes" for rule, _ in faults(report)) or "tf." not in report["spec"]:
            continue
        write(tree / case, {"pasted.py": program % report["spec"]})
        predicted.append([report["exit"] == 0, True])
        cases.append((case, spec, rows))
    command = [sys.executable, "-c", JUDGE, *(case for case, _, _ in cases)]
    actual = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [c for c, a, p in zip(cases, actual, predicted, strict=True) if a != p] == []
    assert 15 < sum(fits for fits, _ in actual) < len(actual) - 15
