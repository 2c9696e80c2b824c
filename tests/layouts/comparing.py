"""What two layouts of one program must have in common: trees and reports."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass

from .kinds import PLANTED_NAME, PLANTED_WORDS
from .tokens import parse_python3

_PLACE = re.compile(r"([\w./-]+\.py):(\d+)")
_LAYOUT = re.compile(r"""#.*\n|[\s\\(),'"]""")  # Of the code that a message quotes.


def tree_of(text):
    """The `ast`, without planted strings or the spacing of docstrings. None if it has none."""
    if (root := parse_python3(text)) is None:
        return None
    blocks = [root]
    while blocks:
        node = blocks.pop()
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            if statements := getattr(node, field, None):
                statements[:] = filter(_remains, statements)
                blocks += statements
                if not statements and node is not root:
                    statements.append(ast.Pass())
    return root


def _remains(statement):
    """Whether more than planted words is left of the statement, from which it removes them."""
    if isinstance(statement, ast.Assign):
        return not getattr(statement.targets[0], "id", "").startswith(PLANTED_NAME)
    if isinstance(statement, ast.Expr) and isinstance(getattr(statement.value, "value", 0), str):
        statement.value.value = " ".join(PLANTED_WORDS.sub("", statement.value.value).split())
        return bool(statement.value.value)
    return True


@dataclass
class Report:
    """A finding or a pipeline."""

    shown: str
    wording: str  # Without line numbers, or the layout of quoted code.
    places: list  # The statements on its own line, and on each line that it mentions.


def reports_of(result, statements):
    """`statements` holds, by path and line, those that stand there."""

    def report(item, text):
        places = [(item.path, item.line), *_PLACE.findall(text)]
        wording = re.sub(r"\b(lines? )\d+", r"\1N", _PLACE.sub(r"\1:N", text))
        return Report(
            f"{item.path}:{item.line} {text}",
            f"{item.path} {_LAYOUT.sub('', wording)}",
            [statements_at(path, int(line)) for path, line in places],
        )

    def statements_at(path, line):
        if path not in statements:
            return {line}
        return statements[path][line] | ({"the whole file"} if line == 1 else set())

    return [
        *(report(p, f"{p.kind} {p.outcome}: {p.reason} {p.fix}") for p in result.pipelines),
        *(report(f, f"{f.rule} {f.status}: {f.message} {f.fix}") for f in result.findings),
    ]


def unmatched(reports, others):
    """Those with no twin. Two on one line may be reported once, so twins are not counted."""
    places = defaultdict(list)
    for other in others:
        places[other.wording].append(other.places)
    return [
        report.shown
        for report in reports
        if not any(all(map(set.intersection, report.places, p)) for p in places[report.wording])
    ]
