"""Swaps IPython's own syntax for Python that stands in its place, line for line, and back."""

import builtins
import keyword
import re

from tfmigrate.codemods.analysis.programs.import_graph import importable

# Cell magics whose body is Python that runs in the notebook's own namespace.
PYTHON_BODY = re.compile(r"\s*%%(?:time|timeit|capture|prun)\b.*\n?")

_MAGIC = re.compile(
    r"(?P<lead>[ \t]*(?:[\w.,\[\]() ]+=[ \t]*(?=[%!]))?)"
    r"(?P<magic>[%!?].*|[\w.*]+\?\??[ \t]*$"
    r"|(?:pip|conda|cd|ls|cat|mkdir|rm|cp|mv|matplotlib|pylab|run|load_ext)[ \t]+[\w./~-].*)",
    re.M,
)
_STAND_IN = re.compile(r"(?:from [\w.]+ import \* +# )?_ipython_(\d+)\([\w, ]*\)")
_RUN = re.compile(r"""%?run(?: +-\w+)* +(?:"([^"]+)"|'([^']+)'|(\S+))""")
_CONTINUED = "\n# (the magic continues)"
_TOKENS = re.compile(
    r"""#[^\n]*|"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}"""
    r"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|\\\n|[][(){}\n]""",
    re.S,
)
_NOT_VARIABLES = {"tf", "np", "slim", "xrange", *keyword.kwlist, *dir(builtins)}


def hide(code: str, magics: list[str]) -> str:
    """The code with a call in place of each magic. The magics are appended to `magics`."""
    pieces, position = [], 0
    while position < len(code):
        match = _MAGIC.match(code, position)
        if match and not re.match(r"\w+[ \t]+(?:in|is|if|and|or|not)\b", match["magic"]):
            end = match.end()
            while code[end - 1] == "\\" and end < len(code):
                end = f"{code}\n".index("\n", end + 1)
            magic = code[match.start("magic") : end]
            stand_in = f"_ipython_{len(magics)}({', '.join(_variables(magic))})"
            pieces.append(match["lead"] + stand_in + _CONTINUED * magic.count("\n"))
            magics.append(magic)
        else:
            end = _end_of_statement(code, position)
            pieces.append(code[position:end])
        position = end
    return "".join(pieces)


def show(code: str, magics: list[str]) -> str:
    code = re.sub(r"\n?[ \t]*# \(the magic continues\)", "", code)
    return _STAND_IN.sub(lambda match: magics[int(match[1])], code)


def run_target(magic: str) -> str:
    """The file that a `%run` names, or nothing."""
    found = _RUN.match(magic)
    return found[found.lastindex or 0] if found else ""


def runs_as_imports(code: str, magics: list[str]) -> str:
    """`%run` brings a file's names as a star import does, and so rules can follow them."""

    def imported(stand_in: re.Match[str]) -> str:
        path = importable(run_target(magics[int(stand_in[1])])).removesuffix(".py")
        parts = [part for part in path.split("/") if part not in (".", "..")]
        is_module = parts and all(p.isidentifier() and not keyword.iskeyword(p) for p in parts)
        return f"from {'.'.join(parts)} import *  # {stand_in[0]}" if is_module else stand_in[0]

    return re.sub(f"(?m)^{_STAND_IN.pattern}$", imported, code)


def _end_of_statement(code: str, start: int) -> int:
    """A `%` that starts a line inside brackets or a string is no magic."""
    depth = 0
    for token in _TOKENS.finditer(code, start):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(code)


def _variables(magic: str) -> list[str]:
    """What the magic may read, so that no rule takes these variables for unused."""
    if re.match(r"%(?:time|timeit|prun)\b", magic):
        names = re.findall(r"(?<![\w.%'\"-])[^\W\d]\w*", magic)
    else:
        names = re.findall(r"[${]([^\W\d]\w*)", magic)
    return [name for name in dict.fromkeys(names) if name not in _NOT_VARIABLES]
