import pytest

from tests.codemods.rewriting import rewrite, rewrite_tree
from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status

START = """\
import tensorflow as tf
flags = tf.app.flags
flags.DEFINE_integer('width', 6, '')
flags.DEFINE_float('rate', 0.1, '')
FLAGS = flags.FLAGS
"""


@pytest.mark.parametrize(
    "code",
    [
        "FLAGS._parse_flags()",
        "print(FLAGS.__flags)",
        "FLAGS.__dict__['__flags']",
        "FLAGS.depth = 2",
        "a = 1; (FLAGS\n    .depth) = 2",
        "options = flags.FLAGS\noptions._parse_flags()",
        "getattr(FLAGS, '__flags')",
        "setattr(FLAGS, name, 1)",
        "flags._global_parser.print_help()",
        "print(FLAGS.__flags, x.shape[0].value, size.value)",
        "print(FLAGS.__flags)  # Not FLAGS(argv).",
        "STEPS = 1e4\nflags.DEFINE_integer(\n    'steps',  # Many.\n    (STEPS), '')",
        "def f(opt):\n    opt.area = opt.width * opt.rate",
        "import numpy as np\nflags.DEFINE_integer('size', np.inf, '')",
        "flags.DEFINE_string('gpu', 0, '')",
        "flags.DEFINE_string('log_dir', 'logs', '')",
    ],
)
def test_a_program_that_needs_the_old_flags_gets_them(code):
    text, _ = rewrite(f"{START}{code}\ntf.app.run()\n", ["flags"])
    assert "\nflags = old_flags\n" in text
    assert text.endswith(f"{code}\nold_flags.run()\n")


@pytest.mark.parametrize(
    "code",
    [
        "FLAGS.width = 7",
        "# FLAGS._parse_flags()",
        "help = 'Use FLAGS.__flags, or'\n'''\nFLAGS.depth = 2\n'''",
        "class A:\n    def _parse_flags(self): return self.__flags\nA()._parse_flags()",
        "flags.DEFINE_integer('steps', int(1e4), '')",
        "table = FLAGS.__flags\n\n\n\n\nprint([table[name].value for name in sorted(table)])",
        *(f"print(FLAGS.__flags, {use})" for use in ("FLAGS(argv)", "FLAGS['a']", "'a' in FLAGS")),
        "print(FLAGS.__flags)\nflags.DEFINE_integer('size', 1, '', 0)",
        "self.area = self.width * self.rate",
        "for name, flag in FLAGS.__flags.items():\n    print(name, flag.value)",
        "print(FLAGS.__flags)\nflags.mark_flag_as_required('width')",
        "print(FLAGS.__flags, FLAGS.flag_values_dict())",
    ],
)
def test_other_programs_keep_absl(code):
    result = rewrite(f"{START}{code}\n", ["flags"])[1]
    assert (result.changed, result.findings) == ({}, [])


def test_all_files_that_share_the_flags_change_together():
    files = {
        "lib.py": START,
        "train.py": "import lib\nlib.FLAGS.depth = 2\n",
        "test.py": "import lib\nfrom tensorflow import flags\nflags.FLAGS.width\n",
        "unrelated.py": START,
    }
    assert list(rewrite_tree(files, ["flags"])[1].changed) == ["lib.py", "test.py"]
    partial = rewrite_sources(files, ["flags"], read_only={"test.py"})
    assert (partial.changed, [f.status for f in partial.findings]) == ({}, [Status.LEFT])


@pytest.mark.parametrize("code", ["FLAGS._parse_flags()", "FLAGS.depth = 2"])
def test_a_program_that_needs_both_kinds_is_reported(code):
    result = rewrite(f"{START}flags.DEFINE_list('a', [], '')\n{code}\n", ["flags"])[1]
    assert [(f.line, f.status) for f in result.findings] == [(7, Status.LEFT)]


def test_a_program_without_definitions_needs_the_old_flags_only_for_what_it_reads():
    code = "import tensorflow as tf, elsewhere\nFLAGS = tf.flags.FLAGS\nFLAGS.depth = 2\n"
    assert rewrite(code, ["flags"])[0] == code
    assert "old_flags.FLAGS" in rewrite(f"{code}print(FLAGS.depth)\n", ["flags"])[0]


@pytest.mark.parametrize(
    "other",
    [
        "from lib import FLAGS\nprint({k: v.value for k, v in FLAGS.__flags.items()})",
        "import lib, show\nshow.table(lib.FLAGS.__flags)",
        "import lib\nprint(lib.FLAGS.__dict__['__flags'].get('width').default)",
    ],
)
def test_flag_objects_that_another_file_reads_keep_absl(other):
    show = "def table(flags):\n    for name in sorted(flags):\n        print(flags[name].value)\n"
    files = {"lib.py": START, "main.py": other, "show.py": show}
    assert rewrite_tree(files, ["flags"])[1].changed == {}


@pytest.mark.parametrize(
    ("start", "first"),
    [(START, ""), ("from absl import flags\n", "import absl.app  # noqa: E402, F401\n")],
)
def test_beside_absls_own_kinds_a_flag_takes_over_its_name(start, first):
    code = "flags.DEFINE_string('log_dir', 'a', ''{})\nflags.DEFINE_enum('b', 'c', ['c'], '')\n"
    text, _ = rewrite(start + code.format(""), ["flags"])
    assert text == start + first + code.format(", allow_override=True")


def test_a_verbosity_beside_absls_own_kinds_is_reported():
    code = f"{START}flags.DEFINE_list('a', [], '')\nflags.DEFINE_integer('verbosity', 7, '')\n"
    result = rewrite(code, ["flags"])[1]
    assert (result.changed, [f.status for f in result.findings]) == ({}, [Status.LEFT])
