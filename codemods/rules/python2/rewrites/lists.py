"""`range`, `map`, `zip`, `filter` and the methods of `dict` gave lists."""

import ast
import builtins
import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import is_constant, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.flow.mutation import is_changed_in_place
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import is_builtin
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell
from tfmigrate.codemods.syntax.tree import dotted

from ..signs import is_old_method
from ..uses import call_taking, makers_of
from ..verdicts import Python2File
from .methods import is_own_method

# A method has a dot before its name.
_VIEWS = {".keys", ".values", ".items"}
_ITERATORS = {"map", "zip", "filter"}
_TAKE_ALL = {
    "dict", "frozenset", "list", "max", "min", "set", "sorted", "sum", "tuple", ".join",
    "collections.Counter", "collections.OrderedDict", "itertools.product",
}  # fmt: skip
_TAKE_ONE_BY_ONE = {"all", "any", "next", "reduce", "functools.reduce", *_ITERATORS}
_PASS_ON = {"enumerate", "iter", "itertools.izip"}
_PASS_ON_SIZED = {"reversed", "tqdm.tqdm", "tqdm.auto.tqdm"}
_TAKE_RANGES = {
    "numpy.array", "numpy.asarray", "numpy.random.choice", "numpy.random.permutation",
    "random.choice", "random.sample",
}  # fmt: skip
_REDUCERS = frozenset({"all", "any", "max", "min", "sum"})
_READING_METHODS = {"get", "has_key", "keys", "values", "items", "index", "count", "shape"}


def convert(editor: Editor, verdict: Python2File) -> None:
    module = editor.module
    hidden = verdict.provided | (_REDUCERS if verdict.has_own_reducers else frozenset())
    for call in module.tree.nodes(ast.Call):
        place = Place(module, call)
        name = _name_of(place)
        if is_old_method(module, call):
            is_kept = is_for_one_python(module, call, "AttributeError")
            if not is_kept and _is_of_dict(editor, call, verdict):
                _convert_old_method(editor, call)
        elif name in ("range", *_ITERATORS) and call.args and name not in verdict.provided:
            _convert_builtin(editor, call, name, hidden)
        elif _is_view(place) and not (is_own_method(place) or _may_be_lazy(place, hidden)):
            editor.rewrite(call, "{}({})", spell(editor, "builtins:list", call), call)
            editor.report(call, Status.CONVERTED, f"`{name}()` still gives a list.")


def _name_of(call: Place) -> str:
    """The function that the node calls. Of an imported object, such as a dict, the method."""
    method = f".{getattr(getattr(call.node, 'func', None), 'attr', '')}"
    return method if method in _VIEWS else call.called_builtin or call.called_api or method


def _is_view(call: Place) -> bool:
    node = call.node
    return isinstance(node, ast.Call) and _name_of(call) in _VIEWS and not node.args + node.keywords


def _is_of_dict(editor: Editor, call: ast.Call, verdict: Python2File) -> bool:
    """Whether the method is Python 2's, and not the tree's own. Reports one that may be either."""
    facts, method = Facts.of(editor.module), getattr(call.func, "attr", "")
    receiver = facts.at(call).receiver
    may_be_own = method in verdict.provided or facts.values.own_members(facts.at(call.func))
    if not may_be_own or facts.types.of(receiver).kinds == {Kind.DICT}:
        return True
    is_parameter = any(type(origin) is ast.arg for origin in facts.origins(receiver.node))
    if is_parameter and not is_own_method(facts.at(call)):
        message = f"A dict no longer has `{method}`, but this may be the program's own method."
        fix = "If the object can be a dict, write `in`, `.items()`, `.keys()` or `.values()`."
        editor.report(call, Status.CHANGED, message, fix)
    return False


def _convert_old_method(editor: Editor, call: ast.Call) -> None:
    assert isinstance(call.func, ast.Attribute)
    method, parent = call.func.attr, editor.module.tree.parents[call]
    editor.report(call, Status.CONVERTED, f"Replaced `.{method}()`.")
    if method != "has_key":
        editor.rename(call.func, method[len("iter") :])
        is_looped = isinstance(parent, ast.For | ast.comprehension)
        user = _name_of(Place(editor.module, parent))
        is_iterated = is_looped or user in _TAKE_ALL | _PASS_ON | _TAKE_ONE_BY_ONE - {"next"}
        if method.startswith("iter") and not is_iterated:
            editor.rewrite(call, "{}({})", spell(editor, "builtins:iter", call), call)
    elif isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
        editor.rewrite(parent, "{} not in {}", call.args[0], call.func.value)
    else:
        editor.rewrite(call, "{} in {}", call.args[0], call.func.value)


def _convert_builtin(editor: Editor, call: ast.Call, name: str, hidden: frozenset[str]) -> None:
    place, (function, *sequences) = Place(editor.module, call), call.args
    is_padding = name == "map" and is_constant(function, None) and not is_spread(call)
    if not is_padding and _may_be_lazy(place, hidden):
        return
    kind = _filtered_kind(place, *call.args) if name == "filter" and len(sequences) == 1 else "list"
    variable = _only_parameter(function) if len(sequences) == 1 and not is_spread(call) else None
    is_statement = isinstance(place.parent, ast.Expr)
    editor.report(call, Status.CONVERTED, f"`{name}()` still gives a {kind}.")
    if kind == "string":
        editor.rewrite(call, "{}.join({})", editor.string("", call), call)
    elif variable and isinstance(function, ast.Lambda) and kind == "list" and not is_statement:
        if name == "map":
            editor.rewrite(call, "[{} for {} in {}]", function.body, variable, *sequences)
        else:
            parts = variable, variable, sequences[0], function.body
            editor.rewrite(call, "[{} for {} in {} if {}]", *parts)
    elif is_padding and len(sequences) == 1:
        editor.rewrite(call, "{}({})", spell(editor, "builtins:list", call), *sequences)
    else:
        if is_padding:
            editor.replace(call.func, spell(editor, "itertools:zip_longest", call))
            editor.arguments(call).remove(function)
        editor.rewrite(call, "{}({})", spell(editor, f"builtins:{kind}", call), call)


def _filtered_kind(call: Place, test: ast.expr, items: ast.expr) -> str:
    """What `filter` gave: a string for a string, a tuple for a tuple, and else a list."""
    kinds = Facts.of(call.module).types_of(items).kinds
    tests_letters = (dotted(test) or "").startswith(("str.is", "unicode.is"))
    if kinds == {Kind.TEXT} or (tests_letters and kinds <= {Kind.TEXT, Kind.UNKNOWN}):
        return "string"
    return "tuple" if kinds == {Kind.TUPLE} else "list"


def _only_parameter(function: ast.expr) -> str | None:
    """The parameter of a lambda that a comprehension can replace: no closure in it holds that."""
    match function:
        case ast.Lambda(ast.arguments([], [parameter], None, [], [], None, []), body):
            if not any(isinstance(n, ast.Lambda | ast.GeneratorExp) for n in ast.walk(body)):
                return parameter.arg
    return None


def _may_be_lazy(call: Place, hidden: frozenset[str]) -> bool:
    """Whether the code only iterates over the result, and gets what the list would have given.

    The `hidden` names are not those of Python's own functions here.
    """
    name, value = _name_of(call), call
    is_sized = name not in _ITERATORS
    while (user := _consumer(value)) in _PASS_ON or (is_sized and user in _PASS_ON_SIZED):
        if name == "range":
            return True
        value = value.at(value.parent or value.node)
    if user in hidden:
        return False
    if (name == "range" and user in _TAKE_RANGES) or _is_for_optimizer(value, user):
        return True
    if user in _TAKE_ALL or (is_sized and user in ("len", ".extend", ".update")):
        return True
    match parent := value.parent:
        case ast.Starred():
            return True
        case ast.Assign(targets):
            return all(isinstance(target, ast.Tuple | ast.List) for target in targets)
        case ast.For() | ast.comprehension() if parent.iter is value.node:
            loop = parent if isinstance(parent, ast.For) else call.module.tree.parents[parent]
            sources = list(_sources(call))
            return not (_runs_code(call) or (sources and _may_change(call, loop, sources)))
        case ast.Compare(left, [ast.In() | ast.NotIn()]):
            return left is not value.node and not _runs_code(call)
    return user in _TAKE_ONE_BY_ONE and not _runs_code(call)


def _is_for_optimizer(value: Place, user: str) -> bool:
    """TensorFlow's own make a tuple of the pairs first. Others may go through them twice."""
    call = call_taking(value) if user == ".apply_gradients" else None
    makers = [maker.called_api for maker in makers_of(call.receiver)] if call else [""]
    return all(re.fullmatch(r"tf\.train\.(?!Sync)\w+Optimizer", maker) for maker in makers)


def _consumer(value: Place) -> str:
    """The function that gets the value as its iterable, unless that is the tree's own."""
    if not isinstance(value.parent, ast.Call) or value.node not in value.parent.args:
        return ""
    call, arguments = value.at(value.parent), value.parent.args
    name = _name_of(call)
    takes_several = name in (*_TAKE_ONE_BY_ONE, "itertools.izip", "itertools.product")
    is_first = arguments[0] is value.node and (len(arguments) == 1 or name not in ("min", "max"))
    is_own = call.called_method and Facts.of(call.module).values.own_members(
        call.at(value.parent.func)
    )
    return name if (takes_several or is_first) and not is_own else ""


def _runs_code(call: Place) -> bool:
    """Whether it runs a generator, or more than built-in functions, so that its timing counts."""
    if _name_of(call) in _ITERATORS and any(map(_runs_generator, call.arguments)):
        return True
    if _name_of(call) not in ("map", "filter"):
        return False
    function = vars(call.node)["args"][0]
    if isinstance(function, ast.Lambda):
        inner = (node.func for node in ast.walk(function) if isinstance(node, ast.Call))
        return not all(_is_pythons(call.at(each)) for each in inner)
    return not (is_constant(function, None) or _is_pythons(call.at(function)))


def _runs_generator(items: Place) -> bool:
    values, tree = Facts.of(items.module).values, items.module.tree
    generators = set(map(items.module.scopes.of, tree.nodes(ast.Yield)))
    calls = (o for o in values.origins(items) if type(o.node) is ast.Call) if generators else ()
    return any(callee.node in generators for call in calls for callee in values.callees(call))


def _is_pythons(function: Place) -> bool:
    """Whether it is a built-in function, or a method of a built-in class such as `str.strip`."""
    name = (dotted(function.node) or "").partition(".")[0]
    return hasattr(builtins, name) and is_builtin(function.module, name, function.node)


def _sources(call: Place) -> Iterator[ast.AST]:
    """The expressions whose objects a lazy result goes on reading."""
    name = _name_of(call)
    if _is_view(call):
        yield call.receiver.node
    elif name in _ITERATORS or name in _PASS_ON:
        yield from (s for given in vars(call.node)["args"] for s in _sources(call.at(given)))
    elif isinstance(call.node, ast.Starred):
        yield call.node.value
    elif isinstance(call.node, ast.Lambda):
        names = (node for node in ast.walk(call.node) if isinstance(node, ast.Name))
        yield from (n for n in names if call.module.scopes.owner(n.id, n) is not call.node)
    elif isinstance(call.node, ast.Name | ast.Attribute | ast.Subscript):
        yield call.node


def _may_change(call: Place, loop: ast.AST, sources: list[ast.AST]) -> bool:
    """Whether the loop may change one of these objects: itself, or through what it calls."""
    module, inside = call.module, set(ast.walk(call.node))
    wanted, kinds = set(map(ast.unparse, sources)), set(map(type, sources))
    is_on_self = any((dotted(source) or "").startswith("self.") for source in sources)
    calls_own_code = False
    for node in ast.walk(loop):
        if isinstance(node, ast.Call) and node not in inside:
            calls_own_code |= not (_is_pythons(call.at(node.func)) or module.resolve(node.func))
            if is_on_self and (dotted(node.func) or "").rpartition(".")[0] == "self":
                return True
        elif type(node) in kinds and node not in inside:
            is_source = ast.unparse(node) in wanted
            if is_source and not _only_reads(call.at(node)):
                return True
    symbols, scopes = Facts.of(module).values.symbols, module.scopes
    return calls_own_code and any(
        isinstance(other.node, ast.Name)
        and other.body is not call.body
        and scopes.owner(source.id, other.node) is scopes.owner(source.id, source)
        and is_changed_in_place(module, other.node)
        for source in sources
        if isinstance(source, ast.Name)
        for other in symbols.named(module.path, source.id)
    )


def _only_reads(mention: Place) -> bool:
    """Whether the mention neither changes its object nor hands it on."""
    match use := mention.parent:
        case ast.Subscript(whole, _, context):
            return whole is not mention.node or isinstance(context, ast.Load)
        case ast.Attribute(_, name):
            return name in _READING_METHODS
        case ast.Call(function):
            return _is_pythons(mention.at(function))
        case ast.Assign(_, value):
            return value is not mention.node
    return isinstance(use, ast.Compare | ast.BinOp | ast.For | ast.comprehension)
