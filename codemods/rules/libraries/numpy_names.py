"""Replaces what NumPy has removed."""

import ast
from collections.abc import Callable, Iterator

from tfmigrate.codemods.analysis.arguments import argument_at, bind, is_constant, is_spread
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.builtin_names import builtin_called, is_builtin, star_imports
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell

from .methods import DroppedMethod, Owners, convert_methods, method_owners
from .successors import Successors

# Each target exists in NumPy 1.26, which TensorFlow 2.15 needs, and in NumPy 2.
_RENAMED = {
    "AxisError": "exceptions.AxisError", "ComplexWarning": "exceptions.ComplexWarning",
    "VisibleDeprecationWarning": "exceptions.VisibleDeprecationWarning",
    "Inf": "inf", "Infinity": "inf", "PINF": "inf", "infty": "inf", "NAN": "nan", "NaN": "nan",
    "alltrue": "all", "sometrue": "any", "product": "prod", "cumproduct": "cumprod",
    "round_": "round", "mat": "asmatrix", "typeDict": "sctypeDict", "bool8": "bool_",
    "float_": "float64", "complex_": "complex128", "cfloat": "complex128",
    "singlecomplex": "complex64", "longfloat": "longdouble", "int0": "intp", "uint0": "uintp",
    "string_": "bytes_", "unicode_": "str_",
}  # fmt: skip
_BUILTINS = {
    "int": "int", "float": "float", "bool": "bool", "object": "object", "str": "str",
    "complex": "complex", "unicode": "str", "alen": "len", "issubclass_": "issubclass",
}  # fmt: skip
MOVES = {
    **{f"numpy.{old}": f"numpy:{new}" for old, new in _RENAMED.items()},
    **{f"numpy.{old}": f"builtins:{new}" for old, new in _BUILTINS.items()},
    **{f"numpy.{name}": f"{name}:" for name in ("math", "sys", "warnings")},
    **{
        f"numpy.{name}": f"tfmigrate_compat.numpy1:{name}"
        for name in ("NINF", "asfarray", "asscalar", "cast", "in1d", "msort", "trapz")
    },
    "numpy.loads": "pickle:loads",
    "numpy.row_stack": "numpy:vstack",
}
_BACK = "numpy.bool"  # NumPy 2 has it again, as its own scalar type.
_GONE = {
    **dict.fromkeys(("fv", "pv", "pmt", "ppmt", "ipmt", "irr", "npv"), "Use numpy-financial."),
    **dict.fromkeys(("recfromcsv", "recfromtxt", "ndfromtxt"), "Use `np.genfromtxt`."),
    "find_common_type": "Use `np.result_type`.",
    "issubsctype": "Use `np.issubdtype`.",
    "sctypes": "List the types that are meant.",
    "RankWarning": "Use `np.exceptions.RankWarning`.",
}
SUCCESSORS = Successors(MOVES, {f"numpy.{name}": fix for name, fix in _GONE.items()})
_METHODS = {
    "tostring": DroppedMethod("tobytes", ("numpy", "array", "cv2", "PIL"), needs_import=False)
}
_Conversion = Callable[[Editor, ast.Call, ast.expr], None]


def _survey(project: Project) -> dict[str, Owners]:
    files = project.files_naming(
        lambda name: name != _BACK and (name == "numpy.*" or SUCCESSORS.concerns(name))
    )
    if unsure := project.files_naming(_BACK.__eq__):
        is_old = any(each.dialect is Dialect.TF1 for each in Dialects(project).rulings.values())
        files += unsure if is_old else []
    files += [path for path, found in project.scanned(_has_changed_calls).items() if found]
    return {path: Owners() for path in files} | method_owners(project, _METHODS)


def _run(editor: Editor, owners: Owners) -> None:
    SUCCESSORS.convert(editor)
    convert_methods(editor, _METHODS, owners)
    _rename_starred(editor)
    for convert, call, argument in _changed_calls(editor.module):
        convert(editor, call, argument)


def _rename_starred(editor: Editor) -> None:
    """The names that `from numpy import *` no longer brings."""
    module, stars = editor.module, star_imports(editor.module)
    for name in module.tree.nodes(ast.Name) if "numpy" in stars else ():
        # Another star import may give a name that is also an everyday word.
        is_numpy = name.id in _RENAMED and (len(stars) == 1 or name.id not in ("product", "mat"))
        if is_numpy and is_builtin(module, name.id, name):
            editor.replace(name, spell(editor, MOVES[f"numpy.{name.id}"], name))
            editor.report(name, Status.CONVERTED, f"Replaced `numpy.{name.id}`.")


def _has_changed_calls(module: Module) -> bool:
    return any(_changed_calls(module))


def _changed_calls(module: Module) -> Iterator[tuple[_Conversion, ast.Call, ast.expr]]:
    """Each call that NumPy now refuses, with its conversion and the argument that matters."""
    for node, function in module.references:
        if not function.startswith("numpy.") or not (call := module.tree.call_of(node)):
            continue
        if function == "numpy.fromstring":
            data, separator = argument_at(call, 0, "string"), argument_at(call, 3, "sep")
            if data and (not separator or is_constant(separator, "")):
                yield _read_buffer, call, data
        elif function == "numpy.array" and call.keywords:
            if (copy := argument_at(call, None, "copy")) and is_constant(copy, False):
                yield _copy_if_needed, call, copy
        elif function == "numpy.set_printoptions":
            threshold = argument_at(call, 1, "threshold")
            if threshold and _is_nan(module, threshold):
                yield _print_all, call, threshold


def _is_nan(module: Module, node: ast.expr) -> bool:
    if builtin_called(module, node) == "float":
        node = next(iter(vars(node)["args"]), node)
    name = node.value if isinstance(node, ast.Constant) else module.library_name(node)
    return str(name).lower() in ("nan", "numpy.nan", "math.nan")


def _read_buffer(editor: Editor, call: ast.Call, data: ast.expr) -> None:
    editor.replace(call.func, spell(editor, "numpy:frombuffer", call))
    if separator := argument_at(call, 3, "sep"):
        editor.arguments(call).remove(separator)
    if isinstance(keyword := editor.module.tree.parents[data], ast.keyword):
        editor.rename(keyword, "buffer")
    editor.rewrite(call, "{}.copy()", call)
    message = "`fromstring` became `frombuffer`, with a copy so that the array stays writable."
    editor.report(call, Status.CONVERTED, message)


def _copy_if_needed(editor: Editor, call: ast.Call, copy: ast.expr) -> None:
    if not call.args or is_spread(call) or not bind(call, ["", "dtype", "copy", "order"]):
        message = "`copy=False` now raises where a copy is needed."
        editor.report(call, Status.LEFT, message, "Write `copy=None`.")
        return
    editor.replace(call.func, spell(editor, "numpy:asarray", call))
    editor.arguments(call).remove(copy)
    message = "`array(copy=False)` became `asarray`, which still copies only if it must."
    editor.report(call, Status.CONVERTED, message)


def _print_all(editor: Editor, call: ast.Call, threshold: ast.expr) -> None:
    # As an unused part, it goes together with any edit inside it, such as that of `np.NaN`.
    editor.rewrite(threshold, "{}", spell(editor, "sys:maxsize", call), threshold)
    editor.report(call, Status.CONVERTED, "A threshold of NaN became `sys.maxsize`.")


RULE = FileRule(
    name="numpy",
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Replace names and calls that NumPy has removed.",
    explanation=(
        "`np.int`, `np.float`, `np.NaN` and the like get their present names. `tostring` and "
        "binary `fromstring` become `tobytes` and `frombuffer`; the array stays writable."
    ),
    before="import numpy as np\n\nraw = np.zeros(4, np.int).tostring()\n",
    after="import numpy as np\n\nraw = np.zeros(4, int).tobytes()\n",
    run=_run,
    scan=_has_changed_calls,
    survey=_survey,
)
