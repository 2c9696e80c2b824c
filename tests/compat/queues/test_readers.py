import gzip
import random

import pytest
import tensorflow as tf

from tfmigrate.compat import queues, records

from .both import assert_same, drain, files, old_graph, v1


def producer_of(q, folder, contents):
    paths = [folder / f"{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return q.string_input_producer(list(map(str, paths)), 1, shuffle=False)


@pytest.fixture(autouse=True, params=["whole", "in blocks"])
def way_of_reading(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(records, "_TINY_BYTES", -1)


def test_compressed_records_and_their_offsets():
    options = v1.io.TFRecordOptions(v1.io.TFRecordCompressionType.GZIP)
    values = assert_same(
        lambda q: q.TFRecordReader(options=options).read_up_to(files(q, "*.tfrecord.gz"), 10)
    )
    assert [len(keys) for keys, _ in values] == [10, 10, 3, 10, 10, 10, 7]


def test_text_lines_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", 16)
    choose = random.Random(1)
    contents = [b"", b"h\n\r", b"h\n2\r3\r\r\n\n\xef\xbb\xbf\xff", b"h\n" + b"x" * 30, b"\n" * 17]
    contents += [bytes(choose.choices(b"ab\r\n\0", k=size)) for size in (9, 15, 16, 33, 150)]
    values = assert_same(lambda q: q.TextLineReader(1).read(producer_of(q, tmp_path, contents)))
    assert values[0].value == b"2\r3\r"


def test_reading_lines_logs_no_error(tmp_path, capfd):
    lines = b"".join(b"%d\n" % number for number in range(100))
    values = assert_same(lambda q: q.TextLineReader().read(producer_of(q, tmp_path, [lines])))
    assert len(values) == 100
    assert "RefCount" not in capfd.readouterr().err


def test_bare_lines_in_an_eager_program(tmp_path):
    (tmp_path / "a").write_bytes(b"head\r\n2\r3\r\n\nlast")
    paths = tf.data.Dataset.from_tensors(str(tmp_path / "a"))
    lines = paths.flat_map(lambda path: records.lines(path, 1))
    assert list(lines.as_numpy_iterator()) == [b"2\r3", b"", b"last"]


def test_a_dataset_of_names_gives_the_records_of_each_file(tmp_path):
    for name, content in {"a": b"head\r\n2\r3\r\n\nlast", "b": b"", "c": b"h\nxy\n"}.items():
        (tmp_path / name).write_bytes(content)
    paths = tf.data.Dataset.from_tensor_slices([str(tmp_path / name) for name in "abc"]).repeat(1)
    assert list(records.lines(paths, 1).as_numpy_iterator()) == [b"2\r3", b"", b"last", b"xy"]
    fives = [b"head\r", b"\n2\r3\r", b"\n\nlas", b"h\nxy\n"]
    assert list(records.fixed_length(paths, 5).as_numpy_iterator()) == fives
    spaced = records.fixed_length(paths, 2, header=1, footer=1, hop=6)
    assert list(spaced.as_numpy_iterator()) == [b"ea", b"\r3", b"as", b"\nx"]


def test_record_keys_start_again_in_each_file():
    assert_same(lambda q: q.TFRecordReader().read(files(q, "digits-*.tfrecord")))


@pytest.mark.parametrize("sizes", [(5, 2, 3, None), (6, 0, 1, 2), (2, 3, 0, 45)])
def test_fixed_length_records_across_blocks(tmp_path, monkeypatch, sizes):
    monkeypatch.setattr(records, "BLOCK_BYTES", 32)
    contents = [bytes(range(size)) for size in (5, 10, 14, 32, 100)]
    assert_same(
        lambda q: q.FixedLengthRecordReader(*sizes).read(producer_of(q, tmp_path, contents))
    )


@pytest.mark.parametrize("hop", [None, 100])
def test_compressed_fixed_length_records_with_a_partial_tail(hop):
    def build(q):
        reader = q.FixedLengthRecordReader(66, 4, 2, hop, encoding="GZIP")
        return reader.read(files(q, "*.bin.gz"))

    assert_same(build)


def test_a_large_compressed_file_is_unpacked_gradually(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", 32)

    def build(q):
        names = producer_of(q, tmp_path, [gzip.compress(bytes(range(203)))])
        return q.FixedLengthRecordReader(5, 1, 2, encoding="GZIP").read(names)

    assert len(assert_same(build)) == 40


def test_whole_files():
    def build(q):
        reader = q.WholeFileReader()
        return reader.read(files(q, "images/*")), reader.read_up_to(files(q, "masks/*"), 3)

    assert len(assert_same(build)) == 12


def test_two_readers_split_the_files_and_two_reads_the_records():
    with old_graph(), v1.Session() as session:
        queue = files(queues, "digits-?.csv")
        first, second = queues.TextLineReader(1), queues.TextLineReader(1)
        reads = [first.read(queue), second.read(queue), first.read(queue)]
        assert [session.run(read.value).split(b",")[0] for read in reads] == [b"0", b"23", b"1"]
        assert len(drain(session, reads[0])) + len(drain(session, reads[1])) == 57


def test_a_missing_file_is_named():
    with old_graph(), v1.Session() as session:
        read = queues.TextLineReader().read(queues.string_input_producer(["missing.csv"]))
        with pytest.raises(tf.errors.NotFoundError, match="missing.csv"):
            session.run(read)
