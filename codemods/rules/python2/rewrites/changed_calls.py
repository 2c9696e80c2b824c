"""Functions and methods that Python 3 dropped, or that now take or give something else."""

import ast
from collections.abc import Callable

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from ..uses import makers_of, names_of
from ..verdicts import Python2File
from . import ORDER, SHIM
from .methods import is_own_method
from .old_names import DRAWS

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
    names = {*_Calls(editor, verdict.provided).differing, *(DRAWS if verdict.is_seeded else ())}
    for call in module.tree.nodes(ast.Call):
        name = next((name for name in names_of(Place(module, call)) if name in names), "")
        if name and name not in verdict.provided and not is_for_one_python(module, call):
            verdict.ask(editor, call, f"`{name}` is unchanged: Python 2's gives other results.")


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
