"""Reads a `setup.cfg`, with the place of each value."""

import re
from dataclasses import dataclass, field

from tfmigrate.codemods.formats.environment.entries import ListEntry, parse_entry
from tfmigrate.codemods.formats.environment.listings import Declaration, LineListing, Listing
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.syntax.module import Span

SETUP_CONFIG = "setup.cfg"
_LINE = re.compile(
    r"(?m)^(?:\[(?P<section>[^\]\n]+)\]|(?:(?P<key>[\w.-]+)[ \t]*[=:]|[ \t])[ \t]*"
    r"(?P<value>[^\s#;](?:\S|[ \t]++(?=[^\s#]))*+)?)"
)


@dataclass
class ConfigValue:
    opening: int  # On the line of its key.
    rows: list[Span] = field(default_factory=list)

    def lead(self, patch: Patch) -> str:
        """The indentation of a further row."""
        last = patch.before(self.rows[-1][0]) if self.rows else ""
        return last if last.isspace() else "    "


def config_values(text: str) -> dict[tuple[str, str], ConfigValue]:
    """By section and key. A section's header has the key ""."""
    values: dict[tuple[str, str], ConfigValue] = {}
    section, value = "", ConfigValue(0)
    for line in _LINE.finditer(text):
        if line["section"] or line["key"]:
            section, value = line["section"] or section, ConfigValue(line.start())
            values[section, (line["key"] or "").replace("-", "_")] = value
        if line["value"]:
            value.rows.append(line.span("value"))
    return values


def read_setup_config(patch: Patch) -> Declaration:
    listings: list[Listing] = []
    python = None
    for (section, key), value in config_values(patch.text).items():
        is_list = section == "options" and key.endswith(("_requires", "_require"))
        if is_list and key == "python_requires":
            for start, end in value.rows[:1]:
                python = ListEntry((start, end), "python", patch.text[start:end])
        elif is_list or section == "options.extras_require":
            listing = LineListing(patch, [], key == "install_requires", value.lead(patch))
            listing.opening = value.opening
            for start, end in value.rows:
                listing.take(parse_entry(patch.text[start:end], start), (start, end))
            listings += [listing] if listing.entries else []
    return Declaration(patch, listings, python, is_package=True)
