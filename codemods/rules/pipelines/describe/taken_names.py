"""Which names in the graph change when a pipeline becomes tf.data.

An op takes the first free name of `add`, `add_1` and so on, within its scope and whatever the case.
So each op that leaves the graph, or joins it, renames the later ops of its name.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.arguments import argument_at, text_of
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.lookups import without_number
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

from .context import Context

ANY_SCOPE = "*"
# What the datasets call their ops and constants.
_ADDED = "Const Shape strided_slice range Cast Reshape normalize_element batch_size buffer_size"
_ADDED += " count seed seed2 drop_remainder num_parallel_calls cycle_length block_length"
_ADDED += " padding_value IteratorGetNext"
_OF_READERS = "ReaderRead ReaderReadUpTo parallel_read single_pass_read matching_filenames"
_OF_SYNTAX: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.MatMult: "matmul", ast.USub: "Neg"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.Invert: "LogicalNot"},
    **{ast.Lt: "Less", ast.LtE: "LessEqual", ast.Gt: "Greater", ast.GtE: "GreaterEqual"},
    ast.Subscript: "strided_slice",
}
_BUILD_TEXT = ast.BinOp, ast.JoinedStr, ast.FormattedValue, ast.Tuple, ast.List
# Stems of functions, where their ops have another.
_SYNONYMS = {
    **{"subtract": "sub", "multiply": "mul", "negative": "neg", "where": "select"},
    **{"divide": "div", "truediv": "div", "constant": "const", "converttotensor": "const"},
    **{"packed": "const", "mapfn": "map", "whileloop": "while", "resizeimages": "resize"},
    **{"convertimagedtype": "convertimage", "sparsetensortodense": "sparsetodense"},
    **{"numpyfunction": "pyfunc", "randombrightness": "adjustbrightness"},
    **{"randomcontrast": "adjustcontrast", "controldependencies": "controldependency"},
}
_OPS = re.compile(r"(math\.|image\.|io\.|strings\.|nn\.|random\.|sparse\.|linalg\.)?([a-z]\w*)")
# A step makes one of these only by calling for it.
_OF_MODELS = re.compile(
    r".*(conv\dd|convolution|pool|relu|softmax|norm|dense|dropout|variable|placeholder|flatten|entropy|rnn).*"
    r"|conv|repeat|matmul|biasadd|sigmoid|tanh|gradients|layer|model|loss|group|argmax|init|image|layers"
)


@cache
def stem(name: str) -> str:
    """The same word for an op, its numbered twins and the function that makes them."""
    word = re.sub(r"^reduce|v\d$", "", without_number(name).lower().replace("_", ""))
    return _SYNONYMS.get(word, word)


@cache
def _default_stems() -> frozenset[str]:
    functions = [m[2] for name in catalog.table("public")["fates"] if (m := _OPS.fullmatch(name))]
    stems = map(stem, [*functions, *_OF_SYNTAX.values()])
    return frozenset(word for word in stems if not _OF_MODELS.fullmatch(word))


def default_name(place: Place) -> str:
    """What TensorFlow calls the op that this node makes, if it makes one."""
    node = place.node
    if isinstance(node, ast.Call):
        is_tensorflows = place.called_api.startswith(("tf.", "slim."))
        builtin = {"sum": "add", "abs": "Abs", "pow": "pow"}.get(place.called_builtin, "")
        return place.called_api.rpartition(".")[2] if is_tensorflows else builtin
    operator = node.ops[0] if isinstance(node, ast.Compare) else getattr(node, "op", node)
    return _OF_SYNTAX.get(type(operator), "")


def scopes_around(context: Context, place: Place) -> list[str]:
    """The scopes that the node's own function has open there, from the outermost."""
    scopes: list[str] = []
    for outer in place.module.tree.ancestors(place.node):
        if isinstance(outer, Function):
            break
        for item in reversed(outer.items) if isinstance(outer, ast.With) else ():
            opened = place.at(item.context_expr)
            if opens_scope(opened) and place.node not in ast.walk(opened.node):
                scopes[:0] = _scope_name(context, opened).strip("/").split("/")
    return scopes


def opens_scope(call: Place) -> bool:
    return call.called_api.endswith(("name_scope", "variable_scope"))


def _scope_name(context: Context, opened: Place) -> str:
    assert isinstance(opened.node, ast.Call)
    given = argument_at(opened.node, 0, "name", "name_or_scope")
    name = context.constants.of(opened.at(given)) if given else None
    default = text_of(argument_at(opened.node, 1, "default_name"))
    return name if isinstance(name, str) else default or ANY_SCOPE


class TakenNames:
    """Those of one piece of a pipeline, and of the tf.data code that replaces it."""

    def __init__(
        self, context: Context, at: Place, names: Iterable[str], running: Sequence[Place] = ()
    ) -> None:
        self._context, self._at = context, at
        reached = context.effects.reached(running)
        self.nodes = {node: code for code in reached for node in ast.walk(code.node)}
        places = [code.at(node) for node, code in self.nodes.items()]
        given = [name for place in places for name in _given_names(place)]
        made = [*map(default_name, places), *(p for n in given for p in pieces_of(context, n))]
        self.of_queues = {stem(part) for name in names for part in name.split("/")} - {""}
        self.of_queues |= set(map(stem, _OF_READERS.split()))
        self.of_steps = set(map(stem, made)) - {""}
        self.added = set(map(stem, _ADDED.split()))
        # A decoder of slim's makes its ops without a scope.
        self.has_unseen_steps = Effect.UNKNOWN in context.effects.of_running(running) or any(
            code.at(node).called_method == "decode" for node, code in self.nodes.items()
        )

    def has(self, name: str) -> bool:
        word = stem(name)
        return word in self.of_queues or word in self.of_steps or word in self.added

    def may_have(self, name: str) -> bool:
        """Also what the steps can have taken inside the functions that they call."""
        return self.has(name) or (bool(self.nodes) and stem(name) in _default_stems())

    def beside(self, scopes: Sequence[str]) -> list[str]:
        """Those parts of an op's name that can be in one scope with the pipeline's ops."""
        return [
            name
            for outer, name in zip(["", *scopes], scopes, strict=False)
            if outer in ("", ANY_SCOPE) or self._is_inside(outer)
        ]

    def _is_inside(self, scope: str) -> bool:
        return ANY_SCOPE in self._open_scopes or without_number(scope) in self._open_scopes

    @cached_property
    def _open_scopes(self) -> set[str]:
        """Those around the pipeline, and around any call that leads to it."""
        sites, seen, scopes = [self._at], set[ast.AST](), set[str]()
        for site in sites:
            scopes.update(map(without_number, scopes_around(self._context, site)))
            if isinstance(site.body, Function) and site.body not in seen:
                seen.add(site.body)
                callers = self._context.values.callers(site.at(site.body))
                sites += callers.calls + callers.others
        return scopes


def _given_names(call: Place) -> list[Place]:
    if not isinstance(call.node, ast.Call):
        return []
    position = 0 if opens_scope(call) else 1 if call.called_api == "tf.identity" else None
    return list(map(call.at, filter(None, [argument_at(call.node, position, "name")])))


def pieces_of(context: Context, name: Place) -> list[str]:
    """The string that the name is, or else all that it can be made of."""
    if isinstance(whole := context.constants.of(name), str):
        return [whole]
    pending, seen = [name], set[Place]()
    pieces = []
    for origin in (o for part in pending for o in context.values.new_origins(part, seen)):
        pieces += re.split(r"%[sd]|\{\w*\}", text_of(origin.node))
        if isinstance(origin.node, _BUILD_TEXT) or origin.called_method in ("format", "join"):
            pending += map(origin.at, children(origin.node))
            pending += [origin.receiver] if origin.called_method else []
    return list(filter(None, pieces))
