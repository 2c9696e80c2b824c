"""Decides what becomes of each requirement of one file, whatever its format."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.formats.environment import distributions as table
from tfmigrate.codemods.formats.environment.distributions import canonical
from tfmigrate.codemods.formats.environment.entries import ListEntry
from tfmigrate.codemods.formats.environment.listings import Declaration, Listing
from tfmigrate.codemods.formats.environment.standard_library import STANDARD_MODULES
from tfmigrate.codemods.formats.environment.versions import capped, is_above, is_below, is_capped

RULE_NAME = "requirements"
OLDEST_PYTHON = "3.9"  # For the oldest TensorFlow that migrated code is given.

_OPEN_TO_ANY_NUMPY = "2.20"  # Earlier releases of TensorFlow set a lower ceiling themselves.
# Nobody pins several of these by hand, so a list that does was frozen.
_INDIRECT = {
    *("absl-py", "astor", "certifi", "chardet", "cycler", "decorator", "gast", "grpcio", "idna"),
    *(
        "kiwisolver",
        "markdown",
        "markupsafe",
        "protobuf",
        "pyparsing",
        "pytz",
        "urllib3",
        "werkzeug",
    ),
}
_LIFTED = "Lifted pins that do not install or work beside current TensorFlow: {}."
_DROPPED = "Dropped what current Python and TensorFlow do not need, or cannot install: {}."
_ADDED = "Added {}."
_LATER_NETWORKX = "This code is for networkx 1, but scikit-image or another pin needs a later one."
_TO_PORT_NETWORKX = (
    "Put `list(...)` around `nodes()`, `edges()` and `neighbors()`, and drop `_iter`."
)


def names_tensorflow(entries: Collection[ListEntry]) -> bool:
    return any(entry.applies and canonical(entry.name) == "tensorflow" for entry in entries)


class Revision:
    """Records its edits in the declaration's patch."""

    def __init__(self, declared: Declaration, wanted: Mapping[str, str]) -> None:
        self._declared, self._patch = declared, declared.patch
        self._wanted = {canonical(name): (name, rest) for name, rest in wanted.items()}
        self._findings: list[Finding] = []
        self._alike: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._staying: dict[Listing, dict[str, ListEntry]] = defaultdict(
            dict
        )  # By their new names.
        entries, python = declared.entries, declared.python
        own = [entry.versions for entry in entries if canonical(entry.name) == "tensorflow"]
        floor = table.FLOORS["tensorflow"]
        # The owner has chosen a current TensorFlow, and so the pins that go with it.
        self._is_settled = bool(own) and all(is_capped(v) and not is_below(v, floor) for v in own)
        if own and self._is_settled and all(is_below(v, _OPEN_TO_ANY_NUMPY) for v in own):
            self._wanted.pop("numpy", None)
        self._has_old_python = bool(python and is_below(python.versions, OLDEST_PYTHON))
        self._floors = table.FLOORS
        if self._wanted.get("networkx", ("", ""))[1] == table.NETWORKX_1:
            self._floors = table.FLOORS | {"networkx": table.LAST_NETWORKX_1}
        self._is_old = self._has_old_python or any(map(self._is_below_floor, entries))
        pinned = {entry.name for entry in entries if is_capped(entry.versions)}
        self._is_frozen = len(pinned & _INDIRECT) > 3

    def revise(self) -> None:
        declared = self._declared
        if declared.python and self._has_old_python:
            self._patch.replace(declared.python.span, declared.new_python)
            message = f"Python `{self._text(declared.python)}` became `{declared.new_python}`."
            self._report(declared.python, Status.CHANGED, message)
        for listing in declared.listings:
            entries = [entry for entry in listing.entries if entry.applies]
            keeping_names = {e.name for e in entries if self._name(e, listing) == e.written}
            for entry in entries:
                self._revise(listing, entry, keeping_names)

    def _revise(self, listing: Listing, entry: ListEntry, keeping_names: set[str]) -> None:
        name, staying = self._name(entry, listing), self._staying[listing]
        is_twice = (
            name != entry.written and name and table.normal(name) in {*keeping_names, *staying}
        )
        if not name or is_twice:
            listing.remove(entry)
            is_moved = canonical(entry.name) in self._wanted or entry.name.startswith("keras")
            if not (listing.is_for_conda and is_moved):
                self._note(_DROPPED, entry, entry.written)
            return
        staying[table.normal(name)] = entry
        if entry.has_address:
            return
        wanted = self._wanted.get(canonical(name), ("", ""))[1].partition(";")[0]
        old = entry.written + entry.extras + entry.versions
        if canonical(name) == "tensorflow":
            self._revise_tensorflow(listing, entry, name, old)
        elif name != entry.written:
            listing.change(entry, name, wanted)
            self._report(entry, Status.CONVERTED, f"`{old}` became `{name}{wanted}`.")
        elif self._must_lift(listing, entry):
            listing.change(entry, name, wanted)
            self._note(_LIFTED, entry, old)
            is_networkx_1 = entry.name == "networkx" and is_below(entry.versions, "2")
            if is_networkx_1 and "networkx" in self._wanted and wanted != table.NETWORKX_1:
                self._report(entry, Status.LEFT, _LATER_NETWORKX, _TO_PORT_NETWORKX)
        elif (ceiling := wanted.partition("<")[2]) and not is_below(entry.versions, ceiling):
            self._cap(listing, entry, ceiling, old)

    def _name(self, entry: ListEntry, listing: Listing) -> str:
        """What the entry is called from now on; nothing if it goes."""
        name = entry.name
        if listing.is_for_conda:
            is_ours = canonical(name) in table.ON_TENSORFLOW or name in table.DROPPED_FROM_CONDA
            return (
                "" if (is_ours or name in table.DROPPED) and not self._is_settled else entry.written
            )
        if entry.has_address:
            return entry.written
        if name in table.DROPPED or name.replace("-", "_") in STANDARD_MODULES:
            return ""
        if "tf-keras" in self._wanted and "keras" not in self._wanted and name.startswith("keras"):
            if name in ("keras-applications", "keras-preprocessing"):
                return entry.written if name in self._wanted else ""
            return (
                "tf-keras"
                if name == "keras" and not is_above(entry.versions, "3")
                else entry.written
            )
        return table.RENAMED.get(name, entry.written)

    def _revise_tensorflow(self, listing: Listing, entry: ListEntry, name: str, old: str) -> None:
        versions = table.specifiers("tensorflow")
        if name != entry.written or self._is_below_floor(entry) or not entry.is_valid:
            listing.change(entry, name, versions)
            message = f"`{old}` became `{name}{entry.extras}{versions}`"
            if "gpu" in entry.name:
                message += "; for a GPU on Linux, install `tensorflow[and-cuda]`"
            status = Status.CHANGED if "gpu" in entry.name else Status.CONVERTED
            self._report(entry, status, f"{message}.")

    def _must_lift(self, listing: Listing, entry: ListEntry) -> bool:
        if self._is_settled or not entry.is_valid:
            return not entry.is_valid
        if not (self._is_old and is_capped(entry.versions)):
            return False
        name = canonical(entry.name)
        if listing.is_for_conda and self._has_old_python:  # Its builds are each for one Python.
            return True
        if self._is_frozen and name not in self._wanted:
            return True
        if name in table.FLOORS:
            return self._is_below_floor(entry)
        return name in table.KNOWN

    def _is_below_floor(self, entry: ListEntry) -> bool:
        return is_below(entry.versions, self._floors.get(canonical(entry.name), "0"))

    def _cap(self, listing: Listing, entry: ListEntry, ceiling: str, old: str) -> None:
        name, is_newer = canonical(entry.name), is_above(entry.versions, ceiling)
        if is_newer and name != "numpy":  # The owner has moved on, and only NumPy cannot.
            return
        versions = capped(entry.versions, ceiling)
        listing.change(entry, entry.written, versions)
        message = (
            f"`{old}` became `{entry.written}{entry.extras}{versions}`, "
            f"since release {ceiling} {table.CEILINGS[name][1]}."
        )
        self._report(entry, Status.CHANGED if is_newer else Status.CONVERTED, message)

    def complete(self, elsewhere: Collection[str], is_main: bool) -> None:
        """Adds what is wanted beside each TensorFlow, or, if `is_main`, to the main listing.

        `elsewhere` names what other files bring.
        """
        listings = self._declared.listings
        homes = [each for each in listings if "tensorflow" in map(canonical, self._staying[each])]
        if is_main or names_tensorflow(self._declared.entries):
            on_pip = [each for each in homes if not each.is_for_conda]
            homes = on_pip or [each for each in listings if each.is_main]
        if main := [each for each in homes if each.is_main]:
            homes = main
        for home in homes:
            others = (each for each in listings if each is home or each not in homes)
            named = {*elsewhere, *(canonical(n) for each in others for n in self._staying[each])}
            missing = [wanted for name, wanted in self._wanted.items() if name not in named]
            self._add(home, [wanted for wanted in missing if wanted != ("setuptools", "")])

    def _add(self, listing: Listing, missing: list[tuple[str, str]]) -> None:
        if not missing:
            return
        staying = self._staying[listing]
        own = [entry for name, entry in staying.items() if canonical(name) == "tensorflow"]
        after = max(own or staying.values(), key=lambda entry: entry.span, default=None)
        shown = ", ".join(name + rest for name, rest in missing)
        if listing.add(after, missing):
            self._report(after, Status.CONVERTED, _ADDED.format(shown))
        else:
            message = "These requirements are not in a list to which others could be added."
            self._report(after, Status.LEFT, message, f"Add {shown}.")

    def _text(self, entry: ListEntry) -> str:
        return self._patch.text[slice(*entry.span)]

    def _note(self, message: str, entry: ListEntry, shown: str) -> None:
        self._alike[message].append((self._patch.line(entry.span[0]), shown))

    def _report(self, entry: ListEntry | None, status: Status, message: str, fix: str = "") -> None:
        line = self._patch.line(entry.span[0] if entry else 0)
        self._findings.append(
            Finding(self._patch.source.path, line, RULE_NAME, status, message, fix)
        )

    @property
    def findings(self) -> list[Finding]:
        path, found = self._patch.source.path, list(self._findings)
        for message, notes in self._alike.items():
            listed = ", ".join(shown for _, shown in notes)
            found.append(
                Finding(path, notes[0][0], RULE_NAME, Status.CHANGED, message.format(listed))
            )
        return found
