"""Small faults, put into the lines of a migrated program that its training steps depend on."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tfmigrate.codemods.syntax.tree import dotted

KINDS = ("activation", "rate", "update", "name", "feed")
_ACTIVATIONS = {"relu", "leaky_relu", "tanh", "sigmoid"}
_TF = '__import__("tensorflow")'
# Each example of the first fed batch moves on by one place, away from its other parts.
# Where no dense batch is fed, a number such as a dropout rate changes.
_ROLLED = (
    "(lambda feeds, np=__import__('numpy'): {{**feeds, **dict(([(key, value * 0.9)"
    " for key, value in feeds.items() if type(value) is float and value]"
    " + [(key, np.roll(value, 1, 0))"
    " for key, value in feeds.items() if hasattr(key, 'op') and not hasattr(key, 'indices')"
    " and np.ndim(value) and not np.array_equal(value, np.roll(value, 1, 0))])[-1:])}})({})"
)


@dataclass(frozen=True)
class Spoil:
    kind: str
    file: Path
    line: int
    text: str  # The whole file, spoiled.


def spoils_at(kind: str, file: Path, line: int) -> Iterator[Spoil]:
    """Those of this kind in the calls that start on this line."""
    text = file.read_text("utf-8")
    rows = text.encode().splitlines(keepends=True)
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and line in (call.lineno, call.func.end_lineno):
            for node, new in _edits(kind, call):
                start = len(b"".join(rows[: node.lineno - 1])) + node.col_offset
                end = len(b"".join(rows[: node.end_lineno - 1])) + node.end_col_offset
                data = text.encode()
                yield Spoil(kind, file, line, (data[:start] + new.encode() + data[end:]).decode())


def _argument(call: ast.Call, position: int, *names: str) -> ast.expr | None:
    named = next((keyword.value for keyword in call.keywords if keyword.arg in names), None)
    return named or next(iter(call.args[position:]), None)


def _edits(kind: str, call: ast.Call) -> Iterator[tuple[ast.expr, str]]:
    called = getattr(call.func, "attr", getattr(call.func, "id", ""))
    match kind:
        case "activation":
            for node in (call.func, *(keyword.value for keyword in call.keywords)):
                if dotted(node) and getattr(node, "attr", "") in _ACTIVATIONS:
                    yield node, f"(lambda x, *_, **named: {_TF}.nn.elu(x, named.get('name')))"
        case "rate" if rate := _argument(call, 0, "learning_rate"):
            if "optimizer" in called.lower():
                yield rate, f"({ast.unparse(rate)}) * 1.1"
        case "update" if called == "apply_gradients" and call.args:
            yield call.args[0], _without_last_update(ast.unparse(call.args[0]))
        case "update" if called == "minimize":
            chosen = [k for k in call.keywords if k.arg == "var_list"]
            gradients = ast.Call(ast.Name("o.compute_gradients"), call.args[:1], chosen)
            step = _argument(call, 1, "global_step")
            pairs = _without_last_update(ast.unparse(gradients))
            applied = f"o.apply_gradients({pairs}, {ast.unparse(step) if step else None})"
            yield call, f"(lambda o: {applied})({ast.unparse(call.func.value)})"
        case "name":
            name = _argument(call, 0 if called == "get_variable" else 99, "name", "scope")
            if name and called not in ("minimize", "apply_gradients"):
                yield name, f"({ast.unparse(name)}) + '_new'"
            elif called == "Variable":
                keywords = [*call.keywords, ast.keyword("name", ast.Constant("renamed"))]
                yield call, ast.unparse(ast.Call(call.func, call.args, keywords))
        case "feed" if called == "run" and (feeds := _argument(call, 1, "feed_dict")):
            yield feeds, _ROLLED.format(ast.unparse(feeds))


def _without_last_update(pairs: str) -> str:
    """The last variable keeps its slots, and gets a gradient of zero."""
    zero = f"{_TF}.zeros_like(p[-1][1])"
    return f"(lambda p: [*p[:-1], ({zero}, p[-1][1])])([p for p in {pairs} if p[0] is not None])"
