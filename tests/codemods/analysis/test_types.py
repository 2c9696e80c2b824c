import pytest

from tfmigrate.codemods.analysis.types.domain import FLOAT, Kind, Types
from tfmigrate.codemods.analysis.types.inference import Premises

from .probing import probed, probed_alone


def types_of(text, *premises):
    *before, last = text.split("\n")
    facts, place = probed_alone(
        "\n".join([*before, last if "probe" in text else f"probe({last})"]), *premises
    )
    return facts.types.of(place)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("sorted(x)[1:] + [y]", Kind.LIST),
        ("tf.decode_csv(x, y)[:2]", Kind.LIST),
        ("tf.decode_csv(x, y)[2]", Kind.TENSOR),
        ("tf.parse_single_example(x, {'a': tf.VarLenFeature(y)})['a']", Kind.SPARSE),
        ("key, value = reader.read(queue)\nvalue", Kind.TENSOR),
        ("4 / 2", Kind.FLOAT),
        ("'%d' % 0.5", Kind.TEXT),
        ("x = 0\nwhile c:\n  x = x + 1\nx", Kind.INTEGER),
        ("d = tf.data.Dataset.range(3)\nfor f in fs:\n  d = d.map(f)\nd", Kind.DATASET),
        ("tf.data.Dataset.range(3).make_one_shot_iterator()", Kind.ITERATOR),
        ("_, height, width = x.get_shape()[1:]\nwidth", Kind.DIMENSION),
        ("class Box: pass\nBox()", Kind.OBJECT),
        ("unknown()", Kind.UNKNOWN),
        ("from numpy import *\nmax(1, 2)", Kind.UNKNOWN),
    ],
)
def test_kinds(text, kind):
    assert types_of(text).kinds == {kind}


@pytest.mark.parametrize(
    ("text", "is_floating"),
    [
        ("unknown * 0.5", True),
        ("tf.reshape(tf.cast(x, tf.float32), s)[0]", True),
        ("x.astype('float32')", True),
        ("def half(): return 0.5\nhalf()", True),
        ("np.zeros(3)", True),
        ("np.zeros(3, kind)", False),
        ("np.zeros(3, **options)", False),
        ("np.mean(x, dtype=int)", False),
        ("x = 0.5\nif c:\n  x = 1\nx", False),
        ("xs = [0.5]\nfill(xs)\nxs[0]", False),
        ("@rounded\ndef half(): return 0.5\nhalf()", False),
        ("def f(rate=0.5):\n  probe(rate)", False),
        ("class A:\n  def f(self):\n    self.x = 0.5\n    self.g()\n    probe(self.x)", False),
        ("from settings import *\nif c:\n  rate = 0.5\nrate", False),
    ],
)
def test_floats_are_never_guessed(text, is_floating):
    assert types_of(text).is_floating == is_floating


@pytest.mark.parametrize(
    ("text", "is_integral"),
    [
        ("len(x) / 2", True),
        ("for i, x in enumerate(y):\n  probe(i)", True),
        ("for i, x in enumerate(y):\n  probe(x)", False),
        ("sizes = x.get_shape().as_list()\nsizes[1]", True),
        ("sizes = x.get_shape().as_list()\nsizes[1] *= 0.5\nsizes[1]", False),
        ("2 ** len(x)", False),
        ("round(2)", False),
        ("n = 0\nfor x in y:\n  n += x\nn", False),
    ],
)
def test_integers_on_python_2(text, is_integral):
    assert types_of(text, Premises(is_python2=True)).is_integral == is_integral


@pytest.mark.parametrize(
    ("text", "rank", "exact_rank", "dtype"),
    [
        ("np.zeros((2, 3), np.uint8)[0]", 1, 1, "uint8"),
        ("np.frombuffer(x, 'int8')[:, None]", 2, 2, "int8"),
        ("a, b = session.run([x, tf.zeros([2, 3])])\nb", 2, None, "floating"),
        ("x = np.ones(1, 'float32')\nwhile c:\n  x = x[None]\nx", 8, None, "float32"),
    ],
)
def test_ranks_and_element_types(text, rank, exact_rank, dtype):
    types = types_of(text)
    assert (types.rank, types.exact_rank, types.dtype) == (rank, exact_rank, dtype)


def test_other_files_count_in_a_project_or_as_premises():
    text = "from lib import RATE\nprobe(RATE)"
    facts, place = probed({"main.py": text, "lib.py": "RATE = 0.5"})
    assert facts.types.of(place).is_floating
    assert not types_of(text).is_floating
    assert types_of(text, Premises({"lib.RATE": Types([FLOAT])})).is_floating
