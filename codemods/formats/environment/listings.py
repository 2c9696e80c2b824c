"""The shapes in which files list requirements, each with its way to change, drop and add one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfmigrate.codemods.formats.environment.entries import ListEntry
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.syntax.module import Span

Wanted = tuple[str, str]  # A name, and its specifiers and marker.


@dataclass(eq=False)
class Listing:
    """Entries that can only be changed where they stand."""

    patch: Patch
    entries: list[ListEntry] = field(default_factory=list)
    is_main: bool = False  # It is always installed, unlike an extra.
    is_for_conda: bool = field(default=False, kw_only=True)

    def change(self, entry: ListEntry, name: str, versions: str) -> None:
        self.patch.replace(entry.span, name + entry.extras + versions)

    def remove(self, entry: ListEntry) -> None:
        """A marker that never holds does it."""
        text, end = self.patch.text, entry.span[1]
        never = "python_version < " + ('"3"' if text[entry.span[0] - 1] == "'" else "'3'")
        has_marker = text[end:].lstrip(" ").startswith(";")
        self.patch.insert(text.index(";", end) if has_marker else end, f"; {never}")
        if has_marker:
            self.patch.replace((text.index(";", end), text.index(";", end) + 1), " and")

    def add(self, after: ListEntry | None, wanted: Sequence[Wanted]) -> bool:
        """`after` is one that stays, if any does. False if there is no place for more."""
        return False


@dataclass(eq=False)
class LineListing(Listing):
    """One to a line, as in a requirements file, setup.cfg or YAML."""

    lead: str = ""  # What starts a new line.
    opening: int | None = None  # On the line below which the entries stand.
    lines: dict[ListEntry, Span] = field(default_factory=dict)  # All of each but its comment.

    def take(self, entry: ListEntry | None, whole: Span) -> None:
        if entry:
            self.entries.append(entry)
            self.lines[entry] = whole

    def remove(self, entry: ListEntry) -> None:
        self.patch.remove(self.lines[entry])

    def add(self, after: ListEntry | None, wanted: Sequence[Wanted]) -> bool:
        lines = [self.lead + name + versions for name, versions in wanted]
        place = self.lines[after][1] if after else self.opening
        if place is None:
            self.patch.insert(0, "".join(f"{line}\n" for line in lines))
        else:
            self.patch.add_lines(place, lines)
        return True


@dataclass(eq=False)
class ArrayListing(Listing):
    """Strings between brackets, in Python or TOML."""

    opening: int = 0  # Behind the bracket.
    strings: dict[ListEntry, Span] = field(default_factory=dict)  # With their quotes.

    def take(self, entry: ListEntry | None, whole: Span) -> None:
        if entry:
            self.entries.append(entry)
            self.strings[entry] = whole

    def remove(self, entry: ListEntry) -> None:
        self.patch.remove_item(self.strings[entry])

    def add(self, after: ListEntry | None, wanted: Sequence[Wanted]) -> bool:
        quote = self.patch.text[self.strings[after][1] - 1] if after else '"'
        other = "'" if quote == '"' else '"'
        items = [quote + (name + rest).replace(quote, other) + quote for name, rest in wanted]
        if after:
            self.patch.add_items(self.strings[after], items)
        else:
            is_empty = self.patch.text[self.opening] == "]"
            self.patch.insert(self.opening, ", ".join(items) + ("" if is_empty else ", "))
        return True


@dataclass
class Declaration:
    """What one file asks for."""

    patch: Patch
    listings: list[Listing]
    python: ListEntry | None = None  # Its span is that of the versions.
    new_python: str = ">=3.11"  # What takes the place of versions that are too old.
    is_package: bool = False  # It describes a package, and not a whole environment.
    includes: list[str] = field(default_factory=list)  # The paths of lists that it pulls in.
    is_locked: bool = False  # By hashes.
    has_own_index: bool = False  # Its names may mean other packages than on PyPI.

    @property
    def entries(self) -> list[ListEntry]:
        return [entry for listing in self.listings for entry in listing.entries if entry.applies]
