import codecs
import random

import pytest

from tests.migrator.trees import NEW, OLD, report, snapshot, tfmigrate, write
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.errors import FileProblem
from tfmigrate.reading import source_file

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "gbk": lambda text: f"# coding: gbk\n# 读取数据\n{text}".encode("gbk"),
    "gbk-cr": lambda text: f"# coding: gbk\n# 读取\n{text}".replace("\n", "\r").encode("gbk"),
    "latin-1": lambda text: f"#!/bin/python\n# coding=latin-1\n# é\x85\n{text}".encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "form-feed": lambda text: f"\f\n# a\u2028b\n{text}".encode(),
    "long-first-line": lambda text: f"# {'é' * 9001}\n#{'é' * 9000}\n{text}".encode(),
    "odd-long-first-line": lambda text: f"#{'é' * 9000}\n{text}".encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_only_the_renamed_characters_change(tree, save):
    write(tree, {"a.py": save(OLD)})
    (tree / "a.py").chmod(0o751)
    assert tfmigrate("rewrite", ".").exit_code == 0
    assert (tree / "a.py").read_bytes() == save(NEW)
    assert (tree / "a.py").stat().st_mode & 0o777 == 0o751
    once = snapshot(tree)
    assert tfmigrate("rewrite", ".").exit_code == 0
    assert snapshot(tree) == once


def test_mixed_line_ends_stay_with_their_lines():
    rng = random.Random(1)
    for _ in range(200):
        ends = [rng.choice(["\n", "\r\n", "\r"]) for _ in range(rng.randint(1, 30))]
        file = source_file.decode("".join(f"x{i}{end}" for i, end in enumerate(ends)).encode())
        lines = [
            (i, text)
            for i in range(len(ends))
            for text in rng.choice([[f"x{i}"], [f"y{i}"], [], [f"new{i}", f"x{i}"]])
        ]
        source = Source("a.py", "".join(f"{t}\n" for _, t in lines), tuple(i + 1 for i, _ in lines))
        assert file.encode(source) == "".join(t + ends[i] for i, t in lines).encode()


@pytest.mark.parametrize(
    ("content", "cause", "line"),
    [
        (f"{OLD}# 读取\n".encode("gbk"), "not valid in its encoding, utf-8", 6),
        (f"# 读取\n{OLD}".encode("gbk"), "encoding", 1),
        (f"# coding: ascii\n{OLD}# é\n".encode(), "not valid in its encoding, ascii", 7),
        (f"# coding: klingon\n{OLD}".encode(), "unknown encoding: klingon", 1),
        (f"# coding: hex\n{OLD}".encode(), "not a text encoding", 1),
        (OLD.encode("utf-16"), "UTF-16", 1),
        (b"\x7fELF\0\0\x01", "binary", 1),
        (f"{OLD}def (:\n".encode(), "parse", 6),
        (f"x = {'[' * 5000}{']' * 5000}\n{OLD}".encode(), "nest", 1),
        (b"#" * (source_file.MAX_SOURCE_BYTES + 1), "too large", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_others_are_done(tree, content, cause, line):
    write(tree, {"bad.py": content, "good.py": OLD})
    result = report(".")
    (error,) = [f for f in result["findings"] if f["status"] == "error"]
    assert (error["path"], error["line"], result["exit_code"]) == ("bad.py", line, 2)
    assert cause in error["message"]
    assert (tree / "bad.py").read_bytes() == content
    assert (tree / "good.py").read_text() == NEW


def test_a_file_whose_other_bytes_would_change_is_left(tree):
    content = b"# coding: cp932\n# \x87\x90\n" + OLD.encode()  # Python would write 81 e0.
    write(tree, {"a.py": content})
    result = tfmigrate("rewrite", ".")
    assert (result.exit_code, (tree / "a.py").read_bytes()) == (2, content)
    assert "cp932" in result.stderr


def test_a_result_that_the_encoding_cannot_hold_is_refused():
    file = source_file.decode(b"# coding: ascii\n")
    with pytest.raises(FileProblem, match="ascii"):
        file.encode(Source("a.py", "# coding: ascii\n# é\n"))


def test_a_sum_of_300_terms_is_rewritten(tree):
    old = "import tensorflow as tf\ndef f(x):\n    return " + " + ".join(["tf.gfile.Glob(x)"] * 300)
    write(tree, {"a.py": old})
    assert tfmigrate("rewrite", ".").exit_code == 0
    assert (tree / "a.py").read_text() == old.replace("tf.gfile.Glob", "tf.io.gfile.glob")
