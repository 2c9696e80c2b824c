"""Functions and methods that Python 3 dropped, or that now take or give something else."""

import ast
import re
from collections.abc import Callable
from functools import partial

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from ..failing_uses import bytes_used_as_text
from ..uses import makers_of, names_of
from ..verdicts import Python2File
from . import ORDER, SHIM
from .methods import is_own_method
from .old_names import DRAWS

_STRING_METHODS = (
    "count", "find", "ljust", "lower", "lstrip", "replace", "rfind", "rjust", "rstrip", "split",
    "strip", "upper", "zfill",
)  # fmt: skip
_FLAG_POSITIONS = {"compile": 1, "split": 3, "sub": 4, "subn": 4}
_FLAG_POSITIONS |= dict.fromkeys(("findall", "finditer", "match", "search"), 2)
_WORDS, _UNICODE = re.compile(r"(?<!\\)(\\\\)*\\[wWbB]"), re.compile(r"\(\?\w*[uL]\w*\)")
_PICKLES = ("pickle", "cPickle", "six.moves.cPickle")


def convert(editor: Editor, verdict: Python2File) -> None:
    module, calls = editor.module, _Calls(editor, verdict.provided)
    converters = calls.failing | calls.differing if verdict.is_python2 else calls.failing
    for call in module.tree.nodes(ast.Call):
        place = Place(module, call)
        name = next((name for name in names_of(place) if name in converters), "")
        if not name or verdict.provided & {name.partition(".")[0], place.called_builtin}:
            continue
        is_kept = is_for_one_python(module, call) or is_own_method(place)
        if not (is_kept or is_spread(call)) and converters[name](call):
            editor.report(call, Status.CONVERTED, f"`{name.split('.')[-1]}` works as on Python 2.")


def ask_about(editor: Editor, verdict: Python2File) -> None:
    """Asks for the version at each call that runs on both, and gives something else."""
    module = editor.module
    names = {"round", "numpy.divide", "input", *(DRAWS if verdict.is_seeded else ())}
    for use, _ in bytes_used_as_text(module):
        verdict.ask(editor, use, "TensorFlow gives bytes here, which are text on Python 2 only.")
    for call in module.tree.nodes(ast.Call):
        name = next((name for name in names_of(Place(module, call)) if name in names), "")
        if name and name not in verdict.provided and not is_for_one_python(module, call):
            verdict.ask(editor, call, f"`{name}` is unchanged: Python 2's gives other results.")


def _alternatives(flags: ast.expr) -> list[ast.expr]:
    if isinstance(flags, ast.BinOp):
        return [*_alternatives(flags.left), *_alternatives(flags.right)]
    return [flags]


class _Calls:
    """Each converter returns whether it made a change that it has not reported itself."""

    def __init__(self, editor: Editor, provided: frozenset[str]) -> None:
        self._provided = provided
        self._editor, self._facts = editor, Facts.of(editor.module)
        # These fail on Python 3.
        self.failing: dict[str, Callable[[ast.Call], bool]] = {
            "apply": self._apply,
            "execfile": self._execfile,
            ".next": self._next,
            **dict.fromkeys(("sorted", ".sort"), self._sort),
            **dict.fromkeys((f"string.{name}" for name in _STRING_METHODS), self._string_method),
            "string.join": self._join,
            "numpy.load": self._load_array,
            **{
                f"{home}.{name}": self._load_pickle
                for home in _PICKLES
                for name in ("load", "loads", "Unpickler")
            },
        }
        # These run, and give something else.
        self.differing: dict[str, Callable[[ast.Call], bool]] = {
            "round": lambda call: self._call_shim(call, "round"),
            "numpy.divide": self._divide,
            "hash": self._hash,
            **{f"re.{name}": partial(self._ascii, at) for name, at in _FLAG_POSITIONS.items()},
            "input": self._input,
        }

    def _apply(self, call: ast.Call) -> bool:
        template = {1: "{}()", 2: "{}(*{})", 3: "{}(*{}, **{})"}.get(len(call.args))
        if template and not call.keywords:
            self._editor.rewrite(call, template, *call.args)
        return bool(template and not call.keywords)

    def _execfile(self, call: ast.Call) -> bool:
        if call.args:
            path, *namespaces = call.args
            mode, kind = (self._editor.string(text, call) for text in ("rb", "exec"))
            template = "exec(compile(open({}, {}).read(), {}, {})" + ", {}" * len(namespaces) + ")"
            self._editor.rewrite(call, template, path, mode, path, kind, *namespaces)
        return bool(call.args)

    def _string_method(self, call: ast.Call) -> bool:
        if is_plain := bool(call.args and not call.keywords):
            name = self._facts.module.api(call.func).removeprefix("string.")
            others = ", ".join("{}" for _ in call.args[1:])
            self._editor.rewrite(call, f"{{}}.{name}({others})", *call.args)
        return is_plain

    def _join(self, call: ast.Call) -> bool:
        if call.args:
            separator = argument_at(call, 1, "sep") or self._editor.string(" ", call)
            self._editor.rewrite(call, "{}.join({})", separator, call.args[0])
        return bool(call.args)

    def _next(self, call: ast.Call) -> bool:
        """The tree's classes that have `next` get `__next__` too, so any of them may come here."""
        receiver = self._facts.at(call).receiver
        keeps_method = any(
            origin.called_builtin == "super"
            or origin.called_api.startswith(("tarfile.", "progress."))
            or self._is_of_other_file(origin)
            for origin in makers_of(receiver)
        )
        if call.args or call.keywords or keeps_method:
            return False
        function = spell(self._editor, "builtins:next", call)
        self._editor.rewrite(call, "{}({})", function, receiver.node)
        return True

    def _is_of_other_file(self, origin: Place) -> bool:
        """An object of another file's class has its `next`, and perhaps no `__next__`."""
        module, _, name = origin.called_api.rpartition(".")
        return module.partition(".")[0] in self._provided and name[:1].isupper()

    def _sort(self, call: ast.Call) -> bool:
        editor, facts = self._editor, self._facts
        index = int(isinstance(call.func, ast.Name))
        if (compare := argument_at(call, index, "cmp")) is None:
            return False
        # An array's `sort` takes an axis there.
        if compare in call.args and not index and not facts.values.functions(facts.at(compare)):
            return False
        if argument_at(call, index + 1, "key"):
            message = "Python 3 sorts by `key` alone, and this call also has `cmp`."
            editor.report(call, Status.LEFT, message, "Join both with `functools.cmp_to_key`.")
            return False
        editor.arguments(call).label(compare, "key")
        if not isinstance(compare, ast.Constant):
            editor.rewrite(compare, "{}({})", spell(editor, "functools:cmp_to_key", call), compare)
        return True

    def _load_pickle(self, call: ast.Call) -> bool:
        """The pickles that Python 2 wrote hold `str` of any bytes."""
        if is_plain := len(call.args) + len(call.keywords) == 1:
            self._add_text(call, "encoding", "latin1")
            if getattr(call.func, "attr", getattr(call.func, "id", "")) != "Unpickler":
                mend = spell(self._editor, f"{SHIM}_pickles:mended", call)
                self._editor.rewrite(call, "{}({})", mend, call)
        return is_plain

    def _load_array(self, call: ast.Call) -> bool:
        """An array that is unwrapped by `item` holds a pickle, which Python 2 may have written."""
        is_unwrapped = getattr(self._facts.at(call).parent, "attr", "") == "item"
        if needs_encoding := is_unwrapped and not argument_at(call, 4, "encoding"):
            self._add_text(call, "encoding", "latin1")
        return needs_encoding

    def _divide(self, call: ast.Call) -> bool:
        return len(call.args) == 2 and not call.keywords and self._call_shim(call, "divide")

    def _ascii(self, position: int, call: ast.Call) -> bool:
        """Only `re.UNICODE` made other letters than ASCII's into those of a word."""
        pattern, flags = (
            self._constant(argument_at(call, 0, "pattern")),
            argument_at(call, position, "flags"),
        )
        if not isinstance(pattern, str) or not _WORDS.search(pattern) or _UNICODE.search(pattern):
            return False
        named = [self._facts.module.api(part) for part in _alternatives(flags)] if flags else []
        if not all(name.startswith("re.") and name[3] not in "UAL" for name in named):
            return False
        only_ascii = spell(self._editor, "re:ASCII", call)
        if flags:
            self._editor.rewrite(flags, "{} | {}", flags, only_ascii)
        else:
            self._editor.arguments(call).add(only_ascii, "flags")
        return True

    def _constant(self, node: ast.expr | None) -> object:
        return self._facts.constants.of(self._facts.at(node)) if node else None

    def _hash(self, call: ast.Call) -> bool:
        """Only a hash that becomes data must be the same in every run."""
        is_data = getattr(self._facts.at(call).body, "name", "") != "__hash__"
        if is_data:
            self._editor.replace(call.func, spell(self._editor, f"{ORDER}:hash", call))
        return is_data

    def _input(self, call: ast.Call) -> bool:
        message = "`input` now returns text; Python 2 evaluated it."
        self._editor.report(call, Status.LEFT, message, "Convert it, as `int(input())`.")
        return False

    def _call_shim(self, call: ast.Call, function: str) -> bool:
        self._editor.replace(call.func, spell(self._editor, f"{SHIM}:{function}", call))
        return True

    def _add_text(self, call: ast.Call, keyword: str | None, text: str) -> None:
        self._editor.arguments(call).add(self._editor.string(text, call), keyword)
