"""Python 2's files gave and took one kind of string, whatever their mode."""

import ast
import builtins
import re

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from ..string_kinds import MAKE_BYTES, has_byte_patterns, is_bytes_literal, is_text, needs_bytes
from ..uses import call_taking, callee_name, makers_of, method_call_on, names_of, uses_of
from ..verdicts import Python2File
from . import FILES

_PICKLE = r"(?:(?:six\.moves\.)?cPickle|pickle|marshal)"
# The letter that the mode must have, for the libraries that are given a file.
_MODES = {
    re.compile(rf"{_PICKLE}\.(load|dump|Pickler|Unpickler)|numpy\.(load|savez?\w*)"): "b",
    re.compile(r"PIL\.Image\.open|gzip\.GzipFile"): "b",
    re.compile(r"csv\.(reader|writer|DictReader|DictWriter)|(json|yaml)\.(safe_)?dump"): "t",
}
_GFILE = re.compile(r"tf\.(io\.|python\.platform\.)?gfile\.(Open|(Fast)?GFile)")
_ALWAYS_BINARY = {"gzip.open", "gzip.GzipFile", "bz2.BZ2File"}
_TEMPORARY = {"tempfile.TemporaryFile", "tempfile.NamedTemporaryFile"}
_SHIMMED = "The file gives and takes Python 2's strings."
_ITERATING = re.compile(
    r"enumerate|zip|next|list|map|filter|iter|set|tuple|sorted|itertools\.\w+|tqdm\.[\w.]+"
)
_TAKE_ANY_FILE = {"print", "numpy.fromfile"}
_PARSE_TEXT = re.compile(r"exec|eval|compile|(json|yaml|ast)\.\w+")


class Openings:
    """Converts the calls that open files, and then knows which of them give real bytes."""

    def __init__(self, editor: Editor, verdict: Python2File) -> None:
        self._editor, self._verdict = editor, verdict
        self.shimmed: set[ast.AST] = set()
        self.binary: set[ast.AST] = set()
        for call in editor.module.tree.nodes(ast.Call):
            place = Place(editor.module, call)
            name = callee_name(place)
            is_plain = name in ("open", "file") and name not in verdict.provided
            is_opening = is_plain or name in _ALWAYS_BINARY or _GFILE.fullmatch(name)
            if is_opening and not (is_spread(call) or is_for_one_python(editor.module, call)):
                self._convert(place, call, name)
            elif name in _TEMPORARY and verdict.is_python2 and not argument_at(call, 0, "mode"):
                self._wrap_temporary(place)

    def _wrap_temporary(self, opening: Place) -> None:
        if self._wanted(uses_of(opening), "w", is_binary=True) in ("t", "shim"):
            editor, call = self._editor, opening.node
            editor.rewrite(call, "{}({})", spell(editor, f"{FILES}:File", call), call)
            editor.report(call, Status.CONVERTED, _SHIMMED)

    def _convert(self, opening: Place, call: ast.Call, name: str) -> None:
        given = argument_at(call, 1, "mode")
        mode = Facts.of(opening.module).constants.of(opening.at(given)) if given else "r"
        if not isinstance(mode, str) or argument_at(call, None, "encoding", "errors", "newline"):
            return
        uses, is_fixed = uses_of(opening), name in _ALWAYS_BINARY
        is_binary = is_fixed or "b" in mode
        wanted = self._wanted(uses, mode, is_binary)
        if wanted == "t" and is_fixed:
            wanted = "shim"
        if wanted == "shim" and name not in ("open", "file") and not _suits_shim(name, call, mode):
            wanted = ""
        if wanted == "shim" and self._verdict.is_python2:
            self._open_by_shim(call, name)
        elif wanted in ("b", "t") and is_binary != (wanted == "b"):
            is_csv = any(taker.startswith("csv.") for taker in map(_taker, uses))
            self._reopen(call, given, mode, wanted, is_csv and name in ("open", "file"))
        if wanted == "b" or (is_binary and not wanted):
            self.binary.add(call)

    def _wanted(self, uses: list[Place], mode: str, is_binary: bool) -> str:
        """The letter that the mode needs, "shim" if neither will do, or nothing if it may stay."""
        takers = {_taker(use, self._verdict.provided) for use in uses} - {""}
        for pattern, letter in _MODES.items():
            if any(map(pattern.fullmatch, takers)):
                return letter
        calls = [(call.called_method, call) for call in filter(None, map(method_call_on, uses))]
        is_handed_on = "." in takers or any(isinstance(use.parent, ast.Return) for use in uses)
        if "r" not in mode and "U" not in mode:
            written = [v for method, c in calls if method.startswith("write") for v in c.arguments]
            if is_handed_on or not (all(map(is_text, written)) or all(map(_is_bytes, written))):
                return "shim"
            if "print" in takers:
                return "t" if all(map(is_text, written)) else "shim"
            return ("t" if is_text(written[0]) else "b") if written else ""
        reads = [call for method, call in calls if method == "read"]
        has_lines = any(map(_is_read_by_line, uses))
        if reads and not has_lines and all(map(needs_bytes, reads)):
            return "b"
        others = (t for t in takers - _TAKE_ANY_FILE - {"."} if not _ITERATING.fullmatch(t))
        if any(others) or "U" in mode or (is_binary and has_byte_patterns(self._editor.module)):
            return ""
        is_parsed = all(_PARSE_TEXT.fullmatch(_taker(u)) for read in reads for u in uses_of(read))
        return "shim" if has_lines or not (is_binary or is_parsed) else ""

    def _open_by_shim(self, call: ast.Call, name: str) -> None:
        editor = self._editor
        editor.replace(call.func, spell(editor, f"{FILES}:open", call))
        if name not in ("open", "file"):
            editor.arguments(call).add(editor.module.code(call.func), "using")
        self.shimmed.add(call)
        editor.report(call, Status.CONVERTED, _SHIMMED)

    def _reopen(
        self, call: ast.Call, given: ast.expr | None, mode: str, wanted: str, is_csv: bool
    ) -> None:
        editor = self._editor
        plain = "".join(letter for letter in mode if letter not in "btU") or "r"
        new = editor.string(plain + wanted.strip("t"), call)
        if given:
            editor.replace(given, new)
        else:
            editor.arguments(call).add(new, "mode" if call.keywords else None)
        if is_csv:
            editor.arguments(call).add(editor.string("", call), "newline")
        kind = "binary" if wanted == "b" else "text"
        editor.report(call, Status.CONVERTED, f"The file now opens as {kind}, as its use needs.")


def _suits_shim(name: str, call: ast.Call, mode: str) -> bool:
    """TensorFlow's files are written with either kind as they are."""
    is_simple = len(call.args) in (1, 2) and all(k.arg == "mode" for k in call.keywords)
    return is_simple and ("r" in mode or name in _ALWAYS_BINARY)


def _taker(use: Place, provided: frozenset[str] = frozenset()) -> str:
    """The library's function that is given the value, or a dot for any other."""
    call = call_taking(use)
    if call is None:
        is_printed_to = getattr(getattr(use.parent, "left", None), "id", "") == "print"
        return "print" if is_printed_to else ""  # `print >>file`.
    known = (name for name in names_of(call) if any(known.fullmatch(name) for known in _MODES))
    name = next(known, call.called_api)
    root = name.partition(".")[0]
    if name and root and root not in provided:
        return name
    return call.called_builtin if hasattr(builtins, call.called_builtin) else "."


def _is_read_by_line(use: Place) -> bool:
    method = method_call_on(use)
    if method:
        return method.called_method in ("readline", "readlines", "xreadlines", "next")
    is_looped = isinstance(use.parent, ast.For | ast.comprehension)
    return is_looped or bool(_ITERATING.fullmatch(_taker(use)))


def _is_bytes(value: Place) -> bool:
    return all(
        is_bytes_literal(maker.node)
        or maker.called_method == "encode"
        or MAKE_BYTES.fullmatch(callee_name(maker))
        for maker in makers_of(value)
    )
