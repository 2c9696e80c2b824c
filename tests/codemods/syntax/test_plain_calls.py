import random

from tfmigrate.codemods.syntax.commas import edit_call
from tfmigrate.codemods.syntax.parsing import is_python3
from tfmigrate.codemods.syntax.plain_calls import edit_plain_call

VALUES = ["a", "'é, )'", "g(b,\n  c)", "(d)", "lambda e, f: 0", "*h", "(i for i in j)", "(k, l)"]
GAPS = [", ", ", ", ",\n  ", ",\n\t", ",", ",  # Why.\n  "]


def test_a_plain_call_is_edited_as_libcst_does():
    choose, plain = random.Random(0), 0
    for _ in range(1000):
        count, keywords = choose.randint(0, 3), choose.randint(0, 1)
        values = choose.choices(VALUES, k=count)
        items = [*values, *[choose.choice(["m=1", "m = 1", "**m"])] * keywords]
        inside = "".join(choose.choice(GAPS) * bool(n) + item for n, item in enumerate(items))
        opening, closing = choose.choice(["", "", "\n  "]), choose.choice(["", "", "", "\n"])
        code = f"{choose.choice(['x.f', 'x[0].y.f', '(x + 1).f'])}({opening}{inside}{closing})"
        order = choose.sample(range(len(items)), len(items))[choose.random() < 0.3 :]
        free = [n for n, item in enumerate(items) if not item.startswith("*")]
        labels = {n: choose.choice([None, "n"]) for n in free if choose.random() < 0.3}
        added = [(choose.randint(0, len(order)), "o", "2")] * choose.randint(0, 2)
        changes = code, order, labels, added, choose.choice([None, None, "p.q"])
        if (edited := edit_plain_call(*changes)) and is_python3(edited):
            assert edited == edit_call(*changes, ())
            plain += 1
    assert plain > 100
