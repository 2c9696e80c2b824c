import json
import random
import re
from itertools import islice
from textwrap import indent

import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.formats.notebooks.notebook import Notebook
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source

RULES = ["notebooks", "numpy", "python-2", "scipy"]
NP = "import numpy as np"


def notebook(*cells, kernel="python3", **layout):
    outputs = [{"output_type": "stream", "text": ['"source": np.int é\n']}]
    content = {
        "cells": [
            {"cell_type": "markdown", "source": ["np.int"]},
            *(
                {"cell_type": "code", "outputs": outputs, "source": c.splitlines(True)}
                for c in cells
            ),
        ],
        "metadata": {"kernelspec": {"name": kernel}},
        "nbformat": 4,
    }
    return json.dumps(content, **{"indent": 1, "ensure_ascii": False} | layout) + "\n"


def rewritten(text, rules=RULES):
    texts, result = rewrite_tree({"main.ipynb": text}, rules)
    return texts["main.ipynb"], result


def cells_of(text):
    return ["".join(cell["source"]) for cell in json.loads(text)["cells"][1:]]


@pytest.mark.parametrize("layout", [{}, {"indent": None}, {"indent": "\t", "ensure_ascii": True}])
def test_only_the_changed_characters_differ(layout):
    before = notebook(NP, "", "\nx = np.int('é')\ny = 1\n\n", **layout)
    assert rewritten(before)[0] == before.replace("x = np.int", "x = int")


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\nfrom __future__ import division\nX",
        "%%time\nX",
        "for i in y:\n    !echo np.int $i \\\n      {i}\n    X",
        "files = !ls np.int\nnp.int?\nls data\nX",
        "a = (1\n% X)\nb = '''\n!X\n'''".replace("!X", "!np.int"),
        "await f(X)",
        "a = 1\r\nX\r\n",
    ],
)
def test_magics_survive(cell):
    before = notebook(NP, cell.replace("X", "np.float"), "%%bash\nnp.int (")
    text, result = rewritten(before)
    assert text == before.replace("np.float", "float")
    assert {finding.status for finding in result.findings} == {Status.CONVERTED}


def test_a_cell_magic_is_not_left_without_a_body():
    before = notebook("import sys", "%%time\nreload(sys)", kernel="python2")
    assert cells_of(rewritten(before)[0])[1] == "%%time\npass"


def test_an_import_lands_in_the_cell_of_the_others():
    text, _ = rewritten(notebook("import scipy", "scipy.misc.imread(p)"))
    imports = "import scipy\nfrom tfmigrate_compat import scipy_misc"
    assert cells_of(text) == [imports, "scipy_misc.imread(p)"]


def test_a_python_2_notebook_is_converted_once():
    text, _ = rewritten(notebook("n = 7", "print n / 2\nr = xrange(n)", kernel="python2"))
    first, second = cells_of(text)
    assert first.endswith("Python 3 kernel.\nn = 7")
    assert second == "print(n // 2)\nr = range(n)"
    assert json.loads(text)["metadata"] == {"kernelspec": {"name": "python2"}}


def test_a_broken_cell_is_named_and_the_others_are_done():
    before = notebook(NP, "a = 1\nb = ) np.int", "np.float")
    text, result = rewritten(before)
    assert cells_of(text) == [NP, "a = 1\nb = ) np.int", "float"]
    places = [(f.message[:15], before.split("\n")[f.line - 1].strip()) for f in result.findings]
    assert places == [("cell 3, line 2:", '"b = ) np.int"'), ("cell 4, line 1:", '"np.float"')]


@pytest.mark.parametrize("magic", ["%tensorflow_version 1.x", "%time s = tf.Session()"])
def test_a_magic_that_needs_work_is_reported(magic):
    (finding,) = rewritten(notebook(magic))[1].findings
    assert (finding.status, finding.message[:6]) == (Status.LEFT, "cell 2")


def test_format_3_and_sources_in_one_string():
    cells = [{"cell_type": "code", "input": f"{NP}\nnp.int"}]
    before = json.dumps({"worksheets": [{"cells": cells}], "nbformat": 3})
    assert rewritten(before)[0] == before.replace("np.int", "int")


def test_other_languages_and_ignored_notebooks_are_left():
    before = notebook(NP, "np.int")
    assert rewritten(before.replace('"name"', '"language": "R", "name"'))[1].findings == []
    assert rewritten(before, ["numpy"])[0] == before


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [', '{"cells": [1]}'])
def test_a_damaged_notebook_is_named(text):
    (finding,) = rewrite_sources({"main.ipynb": text}).findings
    assert finding.status is Status.ERROR


def test_cells_survive_moving_adding_and_deleting_statements():
    rng = random.Random(0)
    for _ in range(200):
        names = iter(range(100))
        cells = [
            "\n".join(f"# c{n}\nv{n} = {n}" for n in islice(names, rng.randint(2, 3)))
            for _ in range(5)
        ]
        book = Notebook(Source("a.ipynb", notebook(*cells)))
        module = Module(book.join(lambda source: source, []))
        editor, body = Editor(module), module.tree.root.body
        moved, target, deleted, above, below = rng.sample(range(len(body)), 5)
        code = editor.preview().statement(body[moved])
        editor.statements.take_away(body[moved])
        if rng.random() < 0.5:
            code = f"def f():\n{indent(code, '  ')}"
        editor.statements.before(body[target], code)
        editor.statements.remove(body[deleted], stale=re.compile("cell|c"))
        editor.statements.before(body[above], "first = 0")
        editor.statements.after(body[below], "last = 0")
        source = editor.result()
        new = cells_of(book.text_with(source))
        assert "\n".join(new).split() == source.text.replace("# (end of cell)", "").split()[1:]
        homes = {n: i for i, cell in enumerate(cells) for n in range(15) if f"v{n} =" in cell}
        # Of two neighbours that change places, either may be taken for the one that moved.
        for n in homes.keys() - {moved, deleted, target, target - 1, target - 2}:
            assert f"# c{n}\n" in new[homes[n]] and f"v{n} =" in new[homes[n]]
            assert n != above or "first" in new[homes[n]]
            assert n != below or "last" in new[homes[n]]


def test_a_comment_that_an_edit_displaces_stays_in_its_cell():
    cells = ["d = {}", "d.has_key(  # Why.\n1)", "# Next.\nx = 1\n# Last."]
    text, _ = rewritten(notebook(*cells, kernel="python2"))
    assert cells_of(text)[1:] == ["# Why.\n1 in d", cells[2]]


def test_a_pipeline_is_converted_across_cells():
    before = notebook(
        "import tensorflow as tf",
        "names = tf.train.string_input_producer(['a.csv'])\n"
        "_, line = tf.TextLineReader().read(names)",
        "%matplotlib inline\n# Two columns.\nx, y = tf.decode_csv(line, [[0.], [0.]])",
        "xs, ys = tf.train.batch([x, y], 4)",
        "sess = tf.Session()\ntf.train.start_queue_runners(sess)\nsess.run(xs * ys)",
    )
    text, result = rewritten(before, None)
    cells = cells_of(text)
    assert [pipeline.outcome for pipeline in result.pipelines] == ["plain"]
    assert "end of cell" not in text
    assert "TextLineDataset" in "".join(cells[1:4])
    assert ("".join(cells).count("%matplotlib inline"), cells[4][-17:]) == (1, "sess.run(xs * ys)")
