"""Built-in names and standard modules that Python 3 renamed or dropped."""

import ast
from functools import cache

from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import is_builtin, star_imports
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import move_names, spell
from tfmigrate.codemods.syntax.tree import dotted

from ..verdicts import UNDO, Python2File
from . import FILES, SHIM, STRINGS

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
    "string.maketrans": f"{STRINGS}:maketrans",
    "string.translate": f"{STRINGS}:translate",
    "string.atof": "builtins:float",
    "string.atoi": "builtins:int",
    "StringIO.StringIO": f"{FILES}:StringIO",
    "cStringIO.StringIO": f"{FILES}:StringIO",
    "sys.maxint": "sys:maxsize",
    "time.clock": "time:process_time",
    "urllib2": "urllib.request:",
    **{
        f"collections.{name}": f"collections.abc:{name}"
        for name in ("Callable", "Iterable", "Mapping", "MutableMapping", "Sequence")
    },
}
# These made other integers from a seed.
DRAWS = {
    f"random.{name}" for name in ["Random", "choice", "randint", "randrange", "sample", "shuffle"]
}


@cache
def _moves() -> dict[str, str]:
    from fissix.fixes import fix_imports, fix_urllib

    moves = {old: f"{new}:" for old, new in fix_imports.MAPPING.items() if old != "dbm"}
    for old, homes in fix_urllib.MAPPING.items():
        moves |= {f"{old}.{name}": f"{home}:{name}" for home, names in homes for name in names}
    return moves | _NAMES


def has_moved(module: Module, node: ast.AST) -> bool:
    """Whether the node may be a name that this module changes."""
    return getattr(node, "id", "") in _BUILTINS or module.resolve(node) in _moves()


def convert(editor: Editor, verdict: Python2File, done: set[ast.AST]) -> None:
    """`done` has the calls whose function is already replaced."""
    module = editor.module
    removed = done | _remove_default_encoding(editor)
    _move_imports(editor, verdict)
    stars = [star for star in star_imports(module) if star.split(".")[0] not in verdict.provided]
    places = _BUILTINS | {
        old.rpartition(".")[2]: new
        for old, new in _NAMES.items()
        if old.rpartition(".")[0] in stars
    }
    # `file` and `long` are also everyday variables, perhaps of a module that is not in sight.
    names = places.keys() - verdict.provided - ({"file", "long"} if stars else set())
    for name in module.tree.nodes(ast.Name):
        if name.id not in names or not is_builtin(module, name.id, name):
            continue
        call = module.tree.call_of(name)
        is_kept = is_for_one_python(module, name, "NameError")
        if is_kept or call in removed or (name.id == "file" and not call):
            continue
        is_decoding = name.id == "unicode" and call and len(call.args) + len(call.keywords) > 1
        place = f"{STRINGS}:decode" if is_decoding else places[name.id]
        editor.replace(name, spell(editor, place, name))
        editor.report(name, Status.CONVERTED, f"Replaced `{name.id}`.")


def _remove_default_encoding(editor: Editor) -> set[ast.Call]:
    """Removes `reload(sys)` and `sys.setdefaultencoding(...)`, and returns those calls."""
    module, removed = editor.module, set[ast.Call]()
    for statement in module.tree.nodes(ast.Expr):
        if isinstance(call := statement.value, ast.Call):
            names = [module.resolve(part) or dotted(part) for part in (call.func, *call.args)]
            is_setting = names == ["reload", "sys"] or names[0] == "sys.setdefaultencoding"
            if is_setting and not is_for_one_python(module, call):
                editor.statements.remove(statement)
                message = f"Removed `{names[0]}`: the default encoding is always UTF-8 now."
                editor.report(call, Status.CONVERTED, message)
                removed.add(call)
    return removed


def _move_imports(editor: Editor, verdict: Python2File) -> None:
    def moves(name: str) -> str | None:
        if name.partition(".")[0] in verdict.provided:
            return None
        if name in DRAWS and verdict.is_python2 and (verdict.is_seeded or name == "random.Random"):
            return f"{SHIM}_{name.replace('.', ':')}"
        return _moves().get(name)

    def skip(node: ast.AST) -> bool:
        return is_for_one_python(editor.module, node)

    for node, old in move_names(editor, moves, skip=skip):
        editor.report(node, Status.CONVERTED, f"Replaced `{old}`.")
        if old in DRAWS and not verdict.is_certain:
            message = f"`random` makes the draws of Python 2, because of {verdict.reason}."
            editor.report(node, Status.CHANGED, message, UNDO)
