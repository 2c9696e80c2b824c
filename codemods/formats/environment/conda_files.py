"""Reads an `environment.yml` in block style, which is how conda and people write it.

TensorFlow and all that is added go to pip, since conda's channels lack tf-keras or tf-slim.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tfmigrate.codemods.formats.environment.entries import ListEntry, parse_entry
from tfmigrate.codemods.formats.environment.listings import Declaration, LineListing, Wanted
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.formats.environment.pip_lists import OTHER_INDEX, included_by
from tfmigrate.codemods.formats.environment.versions import from_other_notation

_BLOCK = re.compile(r"(?m)^dependencies[ \t]*:[ \t]*(?:#.*)?$((?:\n(?:[ \t#-].*|$))*)")
_ITEM = re.compile(
    r"""(?m)^(?P<indent> *)(?P<whole>(?P<dash>- ++)(?P<quote>["']?)"""
    r"(?P<text>(?:\S|[ \t]++(?=[^\s#]))+?)(?P=quote))(?=[ \t]*+$|[ \t]++#)"
)
_PACKAGE = re.compile(r"(?:[\w./-]+::)?(?P<head>(?P<name>[\w.-]+)\s*(?P<versions>.*))")


@dataclass(eq=False)
class _NewPipListing(LineListing):
    """That of a file without one."""

    heading: Sequence[str] = ()

    def add(self, after: ListEntry | None, wanted: Sequence[Wanted]) -> bool:
        self.patch.add_lines(self.opening or 0, self.heading)
        return super().add(after, wanted)


def read_conda_file(patch: Patch) -> Declaration:
    block = _BLOCK.search(patch.text)
    items = list(_ITEM.finditer(patch.text, *block.span(1))) if block else []
    if not (block and items):
        return Declaration(patch, [])
    indent = items[0]["indent"]
    conda = LineListing(patch, lead=indent + items[0]["dash"], is_for_conda=True)
    pip = LineListing(patch, is_main=True, lead=f"{indent}  - ")
    declared = Declaration(patch, [conda], new_python="python=3.12")
    for item in items:
        text, start = item["text"], item.start("text")
        if item["indent"] != indent:
            pip.lead = item["indent"] + item["dash"]
            pip.take(parse_entry(text, start), item.span("whole"))
            declared.includes += included_by(patch.source.path, text.replace("file:", ""))
            declared.has_own_index |= bool(OTHER_INDEX.match(text))
        elif re.fullmatch(r"pip *:", text):
            pip.opening = start
        elif package := _PACKAGE.fullmatch(text):
            span = start + package.start("head"), start + len(text)
            entry = ListEntry(span, package["name"], from_other_notation(package["versions"]))
            if entry.name == "python":
                declared.python = entry
            else:
                conda.take(entry, item.span("whole"))
    if pip.opening is None:
        # Without a pin, conda takes a Python that is too new for TensorFlow.
        lacking = [] if declared.python else [declared.new_python]
        lacking += [] if any(entry.name == "pip" for entry in conda.entries) else ["pip"]
        heading = [conda.lead + line for line in [*lacking, "pip:"]]
        pip = _NewPipListing(patch, [], True, pip.lead, items[-1].end(), heading=heading)
    declared.listings.append(pip)
    return declared
