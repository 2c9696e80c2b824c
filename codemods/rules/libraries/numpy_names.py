"""Replaces what NumPy has removed."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.builtin_names import is_builtin
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.moved_names import files_naming, spell, star_imported
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from .places import Places

NAME = "numpy"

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
_GONE = {
    **dict.fromkeys(("fv", "pv", "pmt", "ppmt", "ipmt", "irr", "npv"), "Use numpy-financial."),
    **dict.fromkeys(("recfromcsv", "recfromtxt", "ndfromtxt"), "Use `np.genfromtxt`."),
    "find_common_type": "Use `np.result_type`.",
    "issubsctype": "Use `np.issubdtype`.",
    "sctypes": "List the types that are meant.",
    "RankWarning": "Use `np.exceptions.RankWarning`.",
}
PLACES = Places(frozenset({"numpy"}), MOVES, {f"numpy.{name}": fix for name, fix in _GONE.items()})
_CHANGED_CALLS = re.compile(r"copy ?= ?False|threshold ?= ?\S*nan")


def _is_wanted(name: str) -> bool:
    return name in ("numpy.fromstring", "numpy.*") or PLACES.concerns(name)


class _Surroundings(NamedTuple):
    is_star_imported: bool
    # Where a `tostring` ends that can be the tree's own method, and whether it surely is.
    own_tostrings: dict[int, bool]


def _survey(project: Project) -> dict[str, _Surroundings]:
    files = files_naming(project, _is_wanted)
    for path, outline in project.outlines.items():
        signs = ("numpy.array", "numpy.set_printoptions")
        if "tostring" in outline.attributes or (
            not outline.uses.isdisjoint(signs) and _CHANGED_CALLS.search(project.sources[path].text)
        ):
            files[path] = star_imported(project, path)
    is_defined = any("tostring" in outline.members for outline in project.outlines.values())
    facts = Facts(project)
    return {
        path: _Surroundings(
            is_starred, dict(_own_tostrings(facts, project.module(path))) if is_defined else {}
        )
        for path, is_starred in files.items()
    }


def _own_tostrings(facts: Facts, module: Module) -> Iterator[tuple[int, bool]]:
    for node in module.tree.nodes(ast.Attribute):
        if node.attr == "tostring" and facts.values.own_members(Place(module, node)):
            receiver = Place(module, node.value)
            if facts.types.of(receiver).kinds != {Kind.ARRAY}:
                yield module.span(node)[1], facts.values.is_own_object(receiver)


def _run(editor: Editor, surroundings: _Surroundings) -> None:
    module = editor.module
    PLACES.convert(editor, NAME, surroundings.is_star_imported)
    stars = [module.import_target(a) for a in module.tree.nodes(ast.alias) if a.name == "*"]
    for name in module.tree.nodes(ast.Name) if "numpy.*" in stars else ():
        # Another star import may give a name that is also an everyday word.
        is_numpy = name.id in _RENAMED and (len(stars) == 1 or name.id not in ("product", "mat"))
        if is_numpy and is_builtin(module, name.id, name):
            editor.replace(name, spell(editor, MOVES[f"numpy.{name.id}"], name))
    for call in module.tree.nodes(ast.Call):
        if getattr(call.func, "attr", None) == "tostring" and not call.args:
            _convert_tostring(editor, call, surroundings.own_tostrings)
        elif message := _convert_call(editor, call):
            editor.report(NAME, call, Status.CONVERTED, message)


def _convert_tostring(editor: Editor, call: ast.Call, own: dict[int, bool]) -> None:
    end = editor.module.span(call.func)[1]
    if end not in own:
        editor.replace((end - len("tostring"), end), "tobytes")
        editor.report(NAME, call, Status.CONVERTED, "`tostring` became `tobytes`.")
    elif not own[end]:
        message = "Arrays have lost `tostring`, but this may be the program's own method."
        editor.report(NAME, call, Status.LEFT, message, "On an array, write `tobytes`.")


def _convert_call(editor: Editor, call: ast.Call) -> str | None:
    module = editor.module
    function = module.resolve(call.func)
    keywords = {keyword.arg: keyword for keyword in call.keywords}
    if function == "numpy.fromstring" and "sep" not in keywords and len(call.args) < 4:
        editor.replace(call.func, spell(editor, "numpy:frombuffer", call))
        if "string" in keywords:
            editor.replace(keywords["string"], lambda text: "buffer" + text.removeprefix("string"))
        editor.replace(call, lambda text: f"{text}.copy()")
        return "`fromstring` became `frombuffer`, with a copy so that the array stays writable."
    if function == "numpy.array" and module.code(keywords.get("copy", call)).endswith("False"):
        if keywords.keys() - {"copy", "dtype", "order"} or not call.args:
            message = "`copy=False` now raises where a copy is needed."
            editor.report(NAME, call, Status.LEFT, message, "Write `copy=None`.")
            return None
        editor.replace(call.func, spell(editor, "numpy:asarray", call))
        arguments: list[ast.AST] = [*call.args, *call.keywords]
        previous = arguments[arguments.index(keywords["copy"]) - 1]
        comma = module.text.index(",", module.span(previous)[1])
        editor.replace((comma, module.span(keywords["copy"])[1]), "")
        return "`array(copy=False)` became `asarray`, which still copies only if it must."
    if function == "numpy.set_printoptions" and "threshold" in keywords:
        threshold = keywords["threshold"].value
        if module.code(threshold).strip("'\"").endswith("nan"):
            editor.replace(threshold, spell(editor, "sys:maxsize", call))
            return "A threshold of NaN became `sys.maxsize`."
    return None


RULE = FileRule(
    name=NAME,
    phase=Phase.OLD_NAMES,
    summary="Replace names and calls that NumPy has removed.",
    explanation=(
        "`np.int`, `np.float`, `np.NaN` and the like get their present names. `tostring` and "
        "binary `fromstring` become `tobytes` and `frombuffer`; the array stays writable."
    ),
    before="import numpy as np\n\nraw = np.zeros(4, np.int).tostring()\n",
    after="import numpy as np\n\nraw = np.zeros(4, int).tobytes()\n",
    run=_run,
    survey=_survey,
)
