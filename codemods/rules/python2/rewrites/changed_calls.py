"""Functions and methods that Python 3 dropped, or that now take or give something else."""

import ast
import codecs
import re
from collections.abc import Callable, Iterator

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import star_imports
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from ..verdicts import Python2File
from . import SHIM
from .methods import is_own_method
from .old_names import DRAWS

_TEXT_ENCODING = re.compile(r"(?i)utf|gb|latin|ascii|iso|cp")
_PICKLES = ("pickle", "cPickle", "six.moves.cPickle")
_GIVE_BYTES = {"encode", "tobytes", "tostring", "SerializeToString", "bytes", "tf.compat.as_bytes"}


def convert(editor: Editor, verdict: Python2File) -> None:
    module, calls = editor.module, _Calls(editor)
    converters = calls.failing | calls.differing if verdict.is_python2 else calls.failing
    for call in module.tree.nodes(ast.Call):
        place = Place(module, call)
        name = next((name for name in _names_of(place, call) if name in converters), "")
        if not name or verdict.provided & {name.partition(".")[0], place.called_builtin}:
            continue
        is_kept = is_for_one_python(module, call) or is_own_method(place)
        if not (is_kept or is_spread(call)) and converters[name](call):
            editor.report(call, Status.CONVERTED, f"`{name.split('.')[-1]}` works as on Python 2.")


def ask_about(editor: Editor, verdict: Python2File) -> None:
    """Asks for the version at each call that runs on both, and gives something else."""
    module = editor.module
    names = {*_Calls(editor).differing, *(DRAWS if verdict.is_seeded else ())}
    for call in module.tree.nodes(ast.Call):
        name = next((name for name in _names_of(Place(module, call), call) if name in names), "")
        if name and name not in verdict.provided and not is_for_one_python(module, call):
            verdict.ask(editor, call, f"`{name}` is unchanged: Python 2's gives other results.")


def _names_of(place: Place, call: ast.Call) -> list[str]:
    """What the call may run. A method has a dot before its name."""
    module = place.module
    if builtin := place.called_builtin:
        stars = reversed(star_imports(module))
        return [*(f"{star}.{builtin}" for star in stars), builtin]
    if not (method := place.called_method):
        return [place.called_api]
    # Either of two modules, as after `try: pickle = cPickle`.
    receiver = getattr(place.receiver.node, "id", "")
    bindings = module.scopes.bindings(receiver, call) if receiver in module.import_names else []
    return [f".{method}", *(f"{module.imported_by(binding)}.{method}" for binding in bindings)]


class _Calls:
    """Each converter returns whether it made a change that it has not reported itself."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._facts = editor, Facts.of(editor.module)
        self._reopened: set[ast.AST] = set()
        pickling: dict[str, Callable[[ast.Call], bool]] = {
            **dict.fromkeys(("load", "loads", "Unpickler"), self._load_pickle),
            "dump": lambda call: self._reopen(call, 1, "b"),
            "Pickler": lambda call: self._reopen(call, 0, "b"),
        }
        # These fail on Python 3.
        self.failing: dict[str, Callable[[ast.Call], bool]] = {
            "apply": self._apply,
            "execfile": self._execfile,
            ".next": self._next,
            ".decode": self._decode,
            **dict.fromkeys(("sorted", ".sort"), self._sort),
            **{
                f"{home}.{name}": converter
                for home in _PICKLES
                for name, converter in pickling.items()
            },
            **{
                f"csv.{name}": self._csv
                for name in ("reader", "writer", "DictReader", "DictWriter")
            },
            "json.dump": lambda call: self._reopen(call, 1, ""),
            "numpy.load": self._load_array,
            "tf.train.BytesList": self._encode_values,
        }
        # These run, and give something else.
        self.differing: dict[str, Callable[[ast.Call], bool]] = {
            "round": lambda call: self._call_shim(call, "round"),
            "numpy.divide": self._divide,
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
            origin.called_builtin == "super" or origin.called_api.startswith("tarfile.")
            for origin in self._makers(receiver.node)
        )
        if call.args or call.keywords or keeps_method:
            return False
        function = spell(self._editor, "builtins:next", call)
        self._editor.rewrite(call, "{}({})", function, receiver.node)
        return True

    def _decode(self, call: ast.Call) -> bool:
        """The value was `str`, which is now either bytes or text that is already decoded."""
        encoding = self._constant(argument_at(call, 0, "encoding"))
        if not isinstance(encoding, str) or not _TEXT_ENCODING.match(encoding):
            return False
        try:
            codecs.lookup(encoding)
        except LookupError:
            return False
        self._editor.arguments(call).pass_receiver_to(spell(self._editor, f"{SHIM}:decode", call))
        return True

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
        """Pickles need binary files, and those that Python 2 wrote hold `str` of any bytes."""
        if len(call.args) + len(call.keywords) == 1:
            self._add_text(call, "encoding", "latin1")
            message = (
                "Strings in a pickle that Python 2 wrote are read as Latin-1, which suits arrays "
                "and ASCII text."
            )
            self._editor.report(call, Status.CHANGED, message, "For UTF-8 text, name that.")
        return self._reopen(call, 0, "b")

    def _load_array(self, call: ast.Call) -> bool:
        """An array that is unwrapped by `item` holds a pickle, which Python 2 may have written."""
        is_unwrapped = getattr(self._facts.at(call).parent, "attr", "") == "item"
        if needs_encoding := is_unwrapped and not argument_at(call, 4, "encoding"):
            self._add_text(call, "encoding", "latin1")
        return needs_encoding

    def _csv(self, call: ast.Call) -> bool:
        return self._reopen(call, 0, "", keeps_newlines=True)

    def _reopen(self, call: ast.Call, index: int, kind: str, keeps_newlines: bool = False) -> bool:
        """Has the file that an argument holds opened as binary, with the kind "b", or as text."""
        editor, file = self._editor, argument_at(call, index, "file", "fp", "f")
        known = len(self._reopened)
        makers = list(self._makers(file)) if file else []
        read = [maker.receiver.node for maker in makers if maker.called_method == "read"]
        for opening in (*makers, *(maker for whole in read for maker in self._makers(whole))):
            node = opening.node
            if opening.called_builtin not in ("open", "file") or node in self._reopened:
                continue
            assert isinstance(node, ast.Call)
            given = argument_at(node, 1, "mode")
            mode = self._constant(given) if given else None if is_spread(node) else "r"
            if isinstance(mode, str) and ("b" in mode) != bool(kind):
                self._reopened.add(node)
                new = "".join(letter for letter in mode if letter not in "btU") or "r"
                if given:
                    editor.replace(given, editor.string(new + kind, given))
                else:
                    self._add_text(node, "mode" if node.keywords else None, new + kind)
                if keeps_newlines:
                    self._add_text(node, "newline", "")
        return len(self._reopened) > known

    def _encode_values(self, call: ast.Call) -> bool:
        values = argument_at(call, None, "value")
        items = values.elts if isinstance(values, ast.List | ast.Tuple) else []
        texts = [item for item in items if not all(map(_gives_bytes, self._makers(item)))]
        for item in texts:
            self._editor.rewrite(
                item, "{}.compat.as_bytes({})", self._editor.imports.tf(call), item
            )
        return bool(texts)

    def _divide(self, call: ast.Call) -> bool:
        return len(call.args) == 2 and not call.keywords and self._call_shim(call, "divide")

    def _input(self, call: ast.Call) -> bool:
        message = "`input` now returns text; Python 2 evaluated it."
        self._editor.report(call, Status.LEFT, message, "Convert it, as `int(input())`.")
        return False

    def _call_shim(self, call: ast.Call, function: str) -> bool:
        self._editor.replace(call.func, spell(self._editor, f"{SHIM}:{function}", call))
        return True

    def _add_text(self, call: ast.Call, keyword: str | None, text: str) -> None:
        self._editor.arguments(call).add(self._editor.string(text, call), keyword)

    def _constant(self, node: ast.expr | None) -> object:
        return self._facts.constants.of(self._facts.at(node)) if node else None

    def _makers(self, node: ast.AST) -> Iterator[Place]:
        """The origins of a value, with what a `with` statement opens in place of its target."""
        for origin in self._facts.values.origins(self._facts.at(node)):
            item = origin.parent
            yield origin.at(item.context_expr) if isinstance(item, ast.withitem) else origin


def _gives_bytes(origin: Place) -> bool:
    called = origin.called_method or origin.called_builtin or origin.called_api
    is_literal = isinstance(origin.node, ast.Constant) and isinstance(origin.node.value, bytes)
    return is_literal or called in _GIVE_BYTES or isinstance(origin.node, ast.Starred)
