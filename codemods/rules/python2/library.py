"""Built-in names and standard modules that Python 3 renamed, dropped or changed."""

import ast
import codecs
import re
from collections.abc import Collection
from functools import cache, partial

from tfmigrate.codemods.analysis.builtin_names import builtin_called, is_builtin
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.moved_names import move_names, spell
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from . import RULE_NAME, SHIM, fixers
from .programs import Verdict

_BUILTINS = {
    "xrange": "builtins:range",
    "unicode": "builtins:str",
    "basestring": "builtins:str",
    "unichr": "builtins:chr",
    "long": "builtins:int",
    "raw_input": "builtins:input",
    "file": "builtins:open",
    "StandardError": "builtins:Exception",
    "reduce": "functools:reduce",
    "reload": "importlib:reload",
    "intern": "sys:intern",
    "cmp": f"{SHIM}:cmp",
}
_NAMES = {
    "itertools.izip": "builtins:zip",
    "itertools.imap": "builtins:map",
    "itertools.ifilter": "builtins:filter",
    "itertools.izip_longest": "itertools:zip_longest",
    "itertools.ifilterfalse": "itertools:filterfalse",
    "operator.div": f"{SHIM}:div",
    "os.getcwdu": "os:getcwd",
    "string.letters": "string:ascii_letters",
    "string.lowercase": "string:ascii_lowercase",
    "string.uppercase": "string:ascii_uppercase",
    "string.atof": "builtins:float",
    "string.atoi": "builtins:int",
    "sys.maxint": "sys:maxsize",
    "time.clock": "time:process_time",
    "urllib2": "urllib.request:",
    **{
        f"collections.{name}": f"collections.abc:{name}"
        for name in ("Callable", "Iterable", "Mapping", "MutableMapping", "Sequence")
    },
}
# These made other integers from a seed.
_DRAWS = {
    f"random.{name}" for name in ["Random", "choice", "randint", "randrange", "sample", "shuffle"]
}


@cache
def _moves() -> dict[str, str]:
    from fissix.fixes import fix_imports, fix_urllib

    moves = {old: f"{new}:" for old, new in fix_imports.MAPPING.items() if old != "dbm"}
    for old, homes in fix_urllib.MAPPING.items():
        moves |= {f"{old}.{name}": f"{home}:{name}" for home, names in homes for name in names}
    return moves | _NAMES


def convert(editor: Editor, plan: Verdict, done: Collection[ast.AST]) -> None:
    """`done` holds the import statements that are already rewritten."""
    module = editor.module
    removed = _remove_default_encoding(editor)
    _move_imports(editor, plan, done)
    has_unknown_names = any(
        alias.name == "*" and module.import_target(alias).partition(".")[0] not in plan.provided
        for alias in module.tree.nodes(ast.alias)
    )
    for name in module.tree.nodes(ast.Name):
        if name.id in _BUILTINS and name.id not in plan.provided:
            # `file` and `long` are also everyday variables, perhaps of another module.
            is_sure = name.id not in ("file", "long") or not has_unknown_names
            is_kept = is_for_one_python(module, name) or module.tree.statement(name) in removed
            if is_sure and is_builtin(module, name.id, name) and not is_kept:
                _rename_builtin(editor, name)
    for call in module.tree.nodes(ast.Call):
        if not is_for_one_python(module, call) and _convert_call(editor, call, plan):
            function = module.code(call.func).rpartition(".")[2]
            editor.report(RULE_NAME, call, Status.CONVERTED, f"`{function}` works as on Python 2.")


def _move_imports(editor: Editor, plan: Verdict, done: Collection[ast.AST]) -> None:
    module = editor.module

    def moves(name: str) -> str | None:
        if name.partition(".")[0] in plan.provided:
            return None
        if name in _DRAWS and not plan.doubt and (plan.is_seeded or name == "random.Random"):
            return f"{SHIM}_{name.replace('.', ':')}"
        return _moves().get(name)

    def skip(node: ast.AST) -> bool:
        return node in done or is_for_one_python(module, node)

    for node, old in move_names(editor, moves, plan.is_star_imported, skip):
        editor.report(RULE_NAME, node, Status.CONVERTED, f"Replaced `{old}`.")
        if old in _DRAWS and not plan.is_certain:
            message = f"`random` makes the draws of Python 2, because of {plan.reason}."
            fix = f"If you ran it on Python 3, undo and rewrite with `--ignore {RULE_NAME}`."
            editor.report(RULE_NAME, node, Status.CHANGED, message, fix)
        if "StringIO" in old:
            message = "`io.StringIO` holds text only; Python 2's held bytes as well."
            editor.report(RULE_NAME, node, Status.CHANGED, message, "Use `io.BytesIO` for bytes.")


def _remove_default_encoding(editor: Editor) -> set[ast.stmt]:
    module, removed = editor.module, set[ast.stmt]()
    for statement in module.tree.nodes(ast.Expr):
        call = statement.value
        if isinstance(call, ast.Call) and not is_for_one_python(module, call):
            is_reload = module.code(call) == "reload(sys)"
            if is_reload or module.resolve(call.func) == "sys.setdefaultencoding":
                editor.remove(statement)
                removed.add(statement)
    return removed


def _rename_builtin(editor: Editor, name: ast.Name) -> None:
    call = editor.module.tree.call_of(name)
    place = _BUILTINS[name.id]
    if name.id == "unicode" and call and len(call.args) > 1:
        place = f"{SHIM}:decode"
    elif name.id == "file" and not call:
        return
    editor.replace(name, spell(editor, place, name))
    editor.report(RULE_NAME, name, Status.CONVERTED, f"Replaced `{name.id}`.")


def _convert_call(editor: Editor, call: ast.Call, plan: Verdict) -> bool:
    module = editor.module
    builtin, api = builtin_called(module, call), module.api(call.func)
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    if builtin in ("execfile", "apply") and builtin not in plan.provided:
        editor.replace(call, partial(fixers.convert_expression, name=builtin))
    elif method == "next" and not (call.args or call.keywords or api):
        editor.replace(call, partial(fixers.convert_expression, name="next"))
    elif method == "decode" and not api and _names_encoding(call):
        _call_decode(editor, call)
    elif builtin == "sorted" or method == "sort":
        return _sort_by_key(editor, call, int(builtin == "sorted"), api)
    elif api in ("pickle.load", "pickle.dump", "cPickle.load", "cPickle.dump"):
        return _pickle(editor, call, api.endswith("load"))
    elif api == "numpy.load" and _reads_objects(module, call):
        editor.replace(call, lambda text: f"{text[:-1].rstrip(', ')}, encoding='latin1')")
    elif re.fullmatch(r"csv\.(?:reader|writer|DictReader|DictWriter)|json\.dump", api):
        return _as_text(editor, call, is_csv=api.startswith("csv"))
    elif api == "tf.train.BytesList":
        return _encode_values(editor, call)
    elif plan.doubt:
        return False
    elif builtin == "round" and builtin not in plan.provided:
        editor.replace(call.func, spell(editor, f"{SHIM}:round", call))
    elif api == "numpy.divide" and len(call.args) == 2 and not call.keywords:
        editor.replace(call.func, spell(editor, f"{SHIM}:divide", call))
    else:
        if builtin == "input":
            message = "`input` now returns text; Python 2 evaluated it."
            editor.report(RULE_NAME, call, Status.LEFT, message, "Convert it, as `int(input())`.")
        return False
    return True


def _names_encoding(call: ast.Call) -> bool:
    match call.args:
        case [ast.Constant(value=str(name)), *_] if re.match(
            r"(?i)utf|gb|latin|ascii|iso|cp", name
        ):
            try:
                return bool(codecs.lookup(name))
            except LookupError:
                return False
    return False


def _call_decode(editor: Editor, call: ast.Call) -> None:
    """The value was `str`, which is now either bytes or text that is already decoded."""
    module = editor.module
    helper = spell(editor, f"{SHIM}:decode", call)
    end, first = module.span(call.func)[1], module.span(call.args[0])[0]
    dot = module.text.rindex(".", 0, end)
    editor.replace((dot, module.text.index("(", end, first) + 1), ", ")
    editor.replace(call, lambda text: f"{helper}({text}")


def _sort_by_key(editor: Editor, call: ast.Call, place: int, api: str) -> bool:
    named = {keyword.arg: keyword for keyword in call.keywords}
    positional = call.args[place] if len(call.args) == place + 1 else None
    if api or "key" in named or not ("cmp" in named or isinstance(positional, ast.Lambda)):
        return False
    wrap = spell(editor, "functools:cmp_to_key", call)
    editor.replace(
        positional or named["cmp"], lambda text: f"key={wrap}({re.sub(r'^cmp *= *', '', text)})"
    )
    return True


def _reads_objects(module: Module, call: ast.Call) -> bool:
    """Such an array holds a pickle, which Python 2 may have written."""
    has_encoding = any(keyword.arg in ("encoding", None) for keyword in call.keywords)
    is_unwrapped = getattr(module.tree.parents[call], "attr", "") == "item"
    return is_unwrapped and len(call.args) == 1 and not has_encoding


def _pickle(editor: Editor, call: ast.Call, is_load: bool) -> bool:
    """Pickles need binary files, and those that Python 2 wrote hold `str` of any bytes."""
    module = editor.module
    if len(call.args) < 2 - is_load:
        return False
    changed = False
    if opening := _opening(module, call.args[0 if is_load else 1]):
        match opening.args:
            case [path] if not opening.keywords:
                editor.replace(path, lambda text: f"{text}, 'rb'")
                changed = True
            case [_, ast.Constant(value=str(mode)) as node] if "b" not in mode:
                editor.replace(node, module.code(node).replace(mode, mode.rstrip("tU") + "b"))
                changed = True
    if is_load and len(call.args) == 1 and not call.keywords:
        editor.replace(call, lambda text: f"{text[:-1].rstrip(', ')}, encoding='latin1')")
        message = (
            "Strings in a pickle that Python 2 wrote are read as Latin-1, which suits arrays and "
            "ASCII text."
        )
        editor.report(RULE_NAME, call, Status.CHANGED, message, "For UTF-8 text, name that.")
    return changed


def _as_text(editor: Editor, call: ast.Call, is_csv: bool) -> bool:
    """Python 2 asked for binary files here; Python 3 refuses them."""
    files = call.args[:1] if is_csv else call.args[1:2]
    match _opening(editor.module, files[0]) if files else None:
        case ast.Call(args=[_, ast.Constant(value=str(mode)) as node]) if "b" in mode:
            text = editor.module.code(node).replace("b", "")
            editor.replace(node, f"{text}, newline=''" if is_csv else text)
            return True
    return False


def _opening(module: Module, file: ast.expr) -> ast.Call | None:
    """The call of `open` that gave this file."""
    origin = Facts.of(module).values.origin(Place(module, file))
    value = origin and origin.node
    if origin and isinstance(item := origin.parent, ast.withitem):
        value = item.context_expr
    is_open = value is not None and builtin_called(module, value) in ("open", "file")
    return value if is_open and isinstance(value, ast.Call) else None


def _encode_values(editor: Editor, call: ast.Call) -> bool:
    lists = [k.value for k in call.keywords if isinstance(k.value, ast.List)]
    texts = [
        item
        for values in lists
        for item in values.elts
        if not re.search(r"bytes|tostring|encode|^b['\"]", editor.module.code(item))
    ]
    for item in texts:
        tf = editor.imports.tf(call)
        editor.replace(item, partial("{}.compat.as_bytes({})".format, tf))
    return bool(texts)
