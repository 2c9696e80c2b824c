import ast

import pytest

from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.parsing import check_compiles, parse
from tfmigrate.codemods.syntax.source import Source

CURRENT = [
    "def f[T: int, *Ts, **P](x: T = tf.a) -> T:\n    return tf.b",
    "def f[\n    T,  # é\n](x=tf.a): return tf.b",
    "class A[T = int](tf.a):\n    y = tf.b",
    "class A[T]: x, y = tf.a, tf.b",
    "type Pair[T] = tuple[tf.a, tf.b]",
    "type   Größe = tf.a; x = tf.b",
    'x = f"é{d["k"]} {tf.a!r:>{tf.b}}"',
    'x = ("é" f"{f"{tf.a}"}"\n     f"{"\\n".join(tf.b)}" "z").upper()',
    'x = f"{\n    tf.a  # why\n} {(tf.b)=}"',
    'x = f"""\n  é {tf.a}\n  {g(1,\n tf.b)} {{no}}\n"""',
    "x = f'''{tf.a}\n{tf.b}'''",
    "x = f'a \\\n {tf.a} {tf.b}'",
    "x = f'é{tf.a}' f'{[tf.b for _ in y]}'",
    'x = t"{tf.a} and {tf.b:.2f}", t"plain"',
    "try: tf.a\nexcept KeyError, ValueError: tf.b",
    "class error(Exception): pass\ntry: tf.a\nexcept OSError, error: tf.b",
    "'''\nexcept OSError, e:\n'''\ntype A = tf.a | tf.b",
    "try: tf.a\nexcept* KeyError, tf.b: pass",
]


@pytest.mark.parametrize("code", CURRENT)
def test_names_are_located_in_current_syntax(code):
    text = f"import tensorflow as tf\n{code}\n"
    module = Module(Source("main.py", text))
    assert [module.code(reference.node) for reference in module.references] == ["tf.a", "tf.b"]
    check_compiles(text, "main.py")


def test_a_string_keeps_its_own_span():
    module = Module(Source("main.py", 'g(f"é{d["k"]}) (" "z", 1)\n'))
    (string,) = module.tree.nodes(ast.JoinedStr)
    assert module.code(string) == 'f"é{d["k"]}) (" "z"'


@pytest.mark.parametrize(
    "code",
    [
        *("print f'{x}'", "def f[T](", "try: f()\nexcept KeyError, e: pass"),
        "try: f()\nexcept (KeyError,  # (a): b\n  OSError), e: pass  # class e",
        "try: f()\nexcept OSError, (code, text): pass",
    ],
)
def test_python_2_and_broken_code_are_refused(code):
    with pytest.raises(SyntaxError):
        parse(code)


def test_an_error_beside_new_syntax_is_found():
    with pytest.raises(SyntaxError, match="outside function"):
        check_compiles("type A = int\nreturn 1\n", "main.py")
