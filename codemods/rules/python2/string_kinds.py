"""What the source shows of a string: that it is now bytes or text, and which its user needs."""

import ast
import re
from collections.abc import Callable
from typing import cast

from tfmigrate.codemods.analysis.arguments import argument_at, text_of
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.memo import per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.module import Module

from .uses import call_taking, callee_name, makers_of, method_call_on, sure_uses, uses_of

# Python 3 gives bytes from these. A method has a dot before its name.
MAKE_BYTES = re.compile(
    r"\.(tobytes|tostring|SerializeToString|digest)|tf\.compat\.as_bytes|struct\.pack"
    r"|(zlib|bz2)\.(de)?compress|(\w+\.)*c?[pP]ickle\.dumps"
)
MAKE_ENCODED_TEXT = re.compile(
    r"subprocess\.check_output|\.communicate|base64\.\w+|binascii\.(hexlify|b2a_\w+)"
)
# The position of the argument that Python 3 takes only as bytes.
_TAKE_BYTES = {
    r"numpy\.from(buffer|string)|io\.BytesIO|six\.BytesIO|bytearray|memoryview|base64\.\w+"
    r"|hashlib\.(md5|sha\d+)|(zlib|bz2)\.((de)?compress|crc32|adler32)|binascii\.\w+"
    r"|((six\.moves\.)?cPickle|pickle|marshal)\.loads": 0,
    r"struct\.unpack(_from)?|hashlib\.new": 1,
    r"PIL\.Image\.from(bytes|buffer)": 2,
}
PARSERS = {".ParseFromString", ".FromString", ".MergeFromString"}
_TEXT_METHODS = {
    "count", "endswith", "find", "index", "lstrip", "partition", "replace", "rfind", "rindex",
    "rpartition", "rsplit", "rstrip", "split", "startswith", "strip",
}  # fmt: skip
_SEARCHES = {"findall", "finditer", "match", "search", "split", "sub", "subn"}
_KEEP_KIND = {*_TEXT_METHODS, "lower", "upper"}
_TAKE_TEXT = re.compile(r"print|str|ord|\.format|re\.\w+|sys\.std\w+\.write|(tf\.)?logging\.\w+")


def byte_arguments(call: Place) -> list[ast.expr]:
    """The arguments that were a `str`, and must now be bytes."""
    node, name = call.node, callee_name(call)
    assert isinstance(node, ast.Call)
    if name == ".update" or (name in (".put", ".get") and "lmdb" in call.module.import_names):
        makers = makers_of(call.receiver)
        homes = {each.called_method or each.called_api.partition(".")[0] for each in makers}
        is_wanted = homes == {"hashlib" if name == ".update" else "begin"}
        return node.args[: 2 if name == ".put" else 1] if is_wanted else []
    if subject := _subject_of_byte_pattern(call, name):
        return [subject]
    if name == "struct.pack":
        return node.args[1:] if node.args and _has_letter_s(node.args[0]) else []
    if name in ("numpy.fromstring", "bytearray") and (
        argument_at(node, 1 if name == "bytearray" else 3, "sep", "encoding")
    ):
        return []
    indices = (index for names, index in _TAKE_BYTES.items() if re.fullmatch(names, name))
    given = (argument_at(node, index, "buffer", "string", "data") for index in indices)
    return list(filter(None, given))


@per_module
def has_byte_patterns(module: Module) -> bool:
    """Such a file was written for Python 3's bytes as well."""
    calls = (module.tree.call_of(node) for node, name in module.references if name[:3] == "re.")
    return any(call and call.args and is_bytes_literal(call.args[0]) for call in calls)


def _subject_of_byte_pattern(call: Place, name: str) -> ast.expr | None:
    home, _, function = name.partition(".")
    if home not in ("", "re") or function not in _SEARCHES or not has_byte_patterns(call.module):
        return None
    given = [call.receiver] * (not home) + call.arguments
    index = 2 if function.startswith("sub") else 1
    patterns = [
        maker.arguments[0] if maker.called_api == "re.compile" and maker.arguments else maker
        for pattern in given[:1]
        for maker in makers_of(pattern)
    ]
    is_bytes = index < len(given) and all(is_bytes_literal(each.node) for each in patterns)
    return cast(ast.expr, given[index].node) if is_bytes else None


def _has_letter_s(form: ast.expr) -> bool:
    return any("s" in text_of(part).replace("%s", "") for part in ast.walk(form))


def needs_bytes(value: Place) -> bool:
    """Whether every use of the value takes bytes."""
    calls = [(use, call_taking(use)) for use in uses_of(value)]
    return bool(calls) and all(
        call and (callee_name(call) in PARSERS or use.node in byte_arguments(call))
        for use, call in calls
    )


def is_text(value: Place) -> bool:
    """Whether it is text in Python 3, whatever went into it."""
    return all(map(_makes_text, makers_of(value)))


def _makes_text(maker: Place) -> bool:
    match maker.node:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left, ast.Mod() | ast.Mult()):
            return bool(text_of(left))
        case ast.BinOp(left, ast.Add(), right):
            return any(_makes_text(maker.at(side)) for side in (left, right))
        case ast.Call(ast.Attribute(ast.Constant(str()), "join" | "format")):
            return True
        case ast.Name() if isinstance(added := maker.parent, ast.AugAssign):
            return _makes_text(maker.at(added.value))
    return callee_name(maker) in ("str", "repr", "json.dumps")


def is_bytes_literal(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bytes)


def uses_as_text(value: Place) -> list[Place]:
    """Where it surely meets text. With bytes, that raises or is never true."""
    return list(filter(_meets_text, _derived(value, sure_uses)))


def is_used_as_text(value: Place) -> bool:
    """Also where it is cut into words, formatted or printed, which bytes let pass."""
    return any(_meets_text(use) or _is_shown(use) for use in _derived(value, uses_of))


def _derived(value: Place, uses: Callable[[Place], list[Place]]) -> list[Place]:
    """The uses of the value, and of the strings that are cut from it."""
    found, seen = [], {value}
    pending = [value]
    for made in pending:
        for use in uses(made):
            found.append(use)
            cut = _cut_from(use)
            if cut and cut not in seen:
                seen.add(cut)
                pending.append(cut)
    return found


def _cut_from(use: Place) -> Place | None:
    method, call = method_call_on(use), call_taking(use)
    if method and method.called_method in _KEEP_KIND:
        return method
    if isinstance(use.parent, ast.Subscript) and use.parent.value is use.node:
        return use.at(use.parent)
    return call if call and call.called_api in ("os.path.basename", "os.path.dirname") else None


def _meets_text(use: Place) -> bool:
    method = method_call_on(use)
    if method and method.called_method in _TEXT_METHODS:
        return any(text_of(given.node) for given in method.arguments)
    match use.parent:
        case ast.BinOp(left, ast.Add(), right) | ast.Compare(left, _, [right]):
            return is_text(use.at(right if left is use.node else left))
        case ast.AugAssign(ast.Name() as target, ast.Add()):
            held = Facts.of(use.module).values.held(use.at(target))
            return any(_makes_text(maker) for each in held for maker in makers_of(each))
    return False


def _is_shown(use: Place) -> bool:
    method, call = method_call_on(use), call_taking(use)
    if method:
        return method.called_method in ("split", "splitlines")
    outer = use.at(use.parent).parent if isinstance(use.parent, ast.Tuple) else use.parent
    if isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.Mod):
        return bool(text_of(outer.left))
    return bool(call and _TAKE_TEXT.fullmatch(callee_name(call)))
