"""Where Python 3 gives or takes only bytes, a `str` is converted on its way."""

import ast
import codecs
import re
from contextlib import suppress

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.guards import is_for_one_python
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.builtin_names import is_builtin
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell
from tfmigrate.codemods.syntax.tree import dotted

from ..signs import has_future
from ..string_kinds import (
    MAKE_BYTES,
    MAKE_ENCODED_TEXT,
    byte_arguments,
    is_bytes_literal,
    is_used_as_text,
    needs_bytes,
    uses_as_text,
)
from ..uses import call_taking, callee_name, makers_of, method_call_on, uses_of
from ..verdicts import Python2File
from . import STRINGS
from .files import Openings
from .methods import is_own_method

_NAMES_A_CODEC = re.compile(r"(?i)encoding|charset|codec")
_MAY_GIVE_BYTES = {".get_attr", ".get_tensor", "tf.train.load_variable"}
_BYTE_CODECS = {"hex", "base64", "zlib", "bz2", "string_escape"}
# By their names, these take the bytes that `encode` now gives.
_TAKE_ENCODED = re.compile(
    r"(?i).*bytes.*|\.(write|send|sendall|put|communicate)|tf\.(?!logging|gfile).*|numpy\..*"
)


def convert(editor: Editor, verdict: Python2File) -> set[ast.AST]:
    """Returns the calls that now open their file through the shim."""
    strings = _Strings(editor, verdict)
    calls = [
        Place(editor.module, call)
        for call in editor.module.tree.nodes(ast.Call)
        if not (is_spread(call) or is_for_one_python(editor.module, call))
    ]
    for call in calls:
        strings.convert_method(call)
    for call in calls if verdict.is_python2 else ():
        strings.convert_result(call)
    for call in calls if verdict.is_python2 else ():
        strings.convert_arguments(call)
    if verdict.is_python2:
        _convert_joined_bytes(editor)
    return strings.openings.shimmed


def _convert_joined_bytes(editor: Editor) -> None:
    """`"".join(map(chr, codes))` made raw bytes, unless the codes are those of characters."""
    module = editor.module
    names = [n for n in module.tree.nodes(ast.Name) if n.id in ("chr", "ord")]
    for name in () if any(name.id == "ord" for name in names) else names:
        calls = (Place(module, outer) for outer in module.tree.ancestors(name))
        is_joined = any(call.called_method == "join" for call in calls)
        if is_joined and is_builtin(module, "chr", name) and not _is_for_both_pythons(module):
            editor.replace(name, spell(editor, f"{STRINGS}:byte", name))
            editor.report(name, Status.CONVERTED, "`chr` still gives one byte.")


def _goes_by_letters(call: Place) -> bool:
    """Whether it cuts a string into words or changes its case, perhaps after a `strip`."""
    if call.called_method == "strip":
        return bool((onward := method_call_on(call)) and _goes_by_letters(onward))
    return call.called_method in ("split", "lower", "upper") and not call.arguments


def _makes_plain_text(maker: Place) -> bool:
    """These lose the shim's class, so their words would differ from those of a file."""
    match maker.node:
        case ast.Call(ast.Attribute(ast.Constant(str(), kind), "join" | "format")) | ast.BinOp(
            ast.Constant(str(), kind), ast.Mod()
        ):
            return kind != "u" and not has_future(maker.module, "unicode_literals")
    return callee_name(maker) in ("re.sub", ".sub")


@per_module
def _is_for_both_pythons(module: Module) -> bool:
    """Its author has thought about bytes, and may want them."""
    return any(name.startswith(("sys.version", "six.PY")) for _, name in module.references)


class _Strings:
    def __init__(self, editor: Editor, verdict: Python2File) -> None:
        self._editor, self._verdict = editor, verdict
        self._facts, self.openings = Facts.of(editor.module), Openings(editor, verdict)
        self._shimmed: set[ast.AST] = set()  # These give one of the shim's strings.

    def convert_method(self, call: Place) -> None:
        node, method = call.node, call.called_method
        assert isinstance(node, ast.Call)
        if method == "decode":
            is_needed = bool(self._codec(call))
        elif method == "encode":
            is_needed = self._gave_text(call)
        else:
            is_needed = method == "translate" and self._translates_bytes(call)
        if is_needed and not is_own_method(call):
            function = spell(self._editor, f"{STRINGS}:{method}", node)
            self._editor.arguments(node).pass_receiver_to(function)
            self._done(node, f"`{method}` works as on Python 2.")

    def _codec(self, call: Place) -> str:
        """The codec of `encode` or `decode`, "?" if it is computed. Other methods have none."""
        assert isinstance(call.node, ast.Call)
        given = argument_at(call.node, 0, "encoding")
        name = self._facts.constants.of(call.at(given)) if given else None
        if not isinstance(name, str):
            return "?" if given and _NAMES_A_CODEC.search(dotted(given) or "") else ""
        with suppress(LookupError):
            return codecs.lookup(name).name
        return "string_escape" if name.replace("-", "_") == "string_escape" else ""

    def _gave_text(self, call: Place) -> bool:
        codec = self._codec(call)
        if codec in _BYTE_CODECS or not (codec and self._verdict.is_python2):
            return codec in _BYTE_CODECS
        if _is_for_both_pythons(call.module):
            return is_used_as_text(call)
        takers = list(map(call_taking, uses_of(call)))
        names = (t and (callee_name(t) or dotted(vars(t.node)["func"])) or "" for t in takers)
        return not (needs_bytes(call) or all(map(_TAKE_ENCODED.fullmatch, names)))

    def _translates_bytes(self, call: Place) -> bool:
        """A table from `string.maketrans`, or None, is no mapping as text needs it."""
        tables = list(makers_of(call.arguments[0])) if call.arguments else []
        return len(call.arguments) <= 2 and any(
            table.called_api == "string.maketrans" or getattr(table.node, "value", 0) is None
            for table in tables
        )

    def convert_result(self, call: Place) -> None:
        node, name = call.node, callee_name(call)
        assert isinstance(node, ast.Call)
        if name == "bytes" and len(node.args) == 1 and "bytes" not in self._verdict.provided:
            if not (node.keywords or self._gives_bytes(call.at(node.args[0]))):
                self._editor.replace(node.func, spell(self._editor, f"{STRINGS}:string", node))
                self._done(node, "`bytes` is still another name for `str`.")
        elif name == ".join" and self._joins_both_kinds(call):
            self._wrap(
                call.receiver.node, "Binary" if is_bytes_literal(call.receiver.node) else "Text"
            )
            self._done(node, "`join` still takes any strings.")
        elif _goes_by_letters(call) and any(map(_makes_plain_text, makers_of(call.receiver))):
            self._wrap(call.receiver.node, "restored")
            self._done(node, f"`{name[1:]}` still knows only ASCII's letters and spaces.")
        elif self._lost_its_text(call, name) and not is_own_method(call):
            self._wrap(node, "native")
            self._done(node, f"`{name.rpartition('.')[2]}` still gives a `str`.")

    def _joins_both_kinds(self, call: Place) -> bool:
        separator = call.receiver.node
        if len(call.arguments) != 1 or not isinstance(separator, ast.Constant):
            return False
        parts = [part for maker in makers_of(call.arguments[0]) for part in self._parts(maker)]
        if is_bytes_literal(separator):
            return not (parts and all(map(self._gives_bytes, parts)))
        return any(self._gives_bytes(part) or self._is_sized_read(part) for part in parts)

    def _parts(self, maker: Place) -> list[Place]:
        """The items that the source shows a list to get."""
        node = maker.node
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            return [maker.at(node.elt)]
        calls = filter(None, map(method_call_on, uses_of(maker)))
        added = [given for c in calls if c.called_method == "append" for given in c.arguments]
        return [*map(maker.at, getattr(node, "elts", ())), *added]

    def _is_sized_read(self, value: Place) -> bool:
        return any(maker.called_method == "read" and maker.arguments for maker in makers_of(value))

    def _lost_its_text(self, call: Place, name: str) -> bool:
        if MAKE_ENCODED_TEXT.fullmatch(name):
            return not (isinstance(call.parent, ast.Expr) or needs_bytes(call))
        if name in (".read", ".readline", ".readlines"):
            is_bytes = self._reads_bytes(call) or self._reads_foreign_stream(call)
            return is_bytes and (name != ".read" or is_used_as_text(call))
        if name in _MAY_GIVE_BYTES:
            return bool(uses_as_text(call))
        return bool(MAKE_BYTES.fullmatch(name)) and is_used_as_text(call)

    def _reads_bytes(self, call: Place) -> bool:
        return all(maker.node in self.openings.binary for maker in makers_of(call.receiver))

    def _reads_foreign_stream(self, call: Place) -> bool:
        """A pipe, a download or the member of an archive."""
        streams = [
            getattr(maker.node, "attr", "") or callee_name(maker).rpartition(".")[2]
            for maker in makers_of(call.receiver)
        ]
        is_own = any(maker.module.resolve(maker.node) for maker in makers_of(call.receiver))
        return not is_own and set(streams) <= {"stdout", "urlopen", "ZipFile", "extractfile"}

    def convert_arguments(self, call: Place) -> None:
        for given in byte_arguments(call):
            # A slice must count bytes too.
            while isinstance(given, ast.Subscript) and isinstance(given.slice, ast.Slice):
                given = given.value
            kinds = self._facts.types_of(given).kinds
            if kinds & {Kind.TEXT, Kind.UNKNOWN} and not self._gives_bytes(call.at(given)):
                self._wrap(given, "binary")
                message = f"`{callee_name(call).rpartition('.')[2]}` gets the string's bytes."
                self._editor.report(given, Status.CONVERTED, message)

    def _gives_bytes(self, value: Place) -> bool:
        return all(
            maker.node not in self._shimmed
            and (
                is_bytes_literal(maker.node)
                or MAKE_BYTES.fullmatch(name := callee_name(maker))
                or MAKE_ENCODED_TEXT.fullmatch(name)
                or name in (".encode", "bytearray", "bytes")
                or (name == ".read" and self._reads_bytes(maker))
            )
            for maker in makers_of(value)
        )

    def _wrap(self, node: ast.AST, function: str) -> None:
        self._editor.rewrite(
            node, "{}({})", spell(self._editor, f"{STRINGS}:{function}", node), node
        )

    def _done(self, node: ast.AST, message: str) -> None:
        self._shimmed.add(node)
        self._editor.report(node, Status.CONVERTED, message)
