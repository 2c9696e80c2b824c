"""The versions of TensorFlow, Keras and Python that a project's own files ask for."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from posixpath import basename
from typing import NamedTuple

from tfmigrate.codemods.analysis.programs.evidence import Evidence, Weight
from tfmigrate.codemods.findings import Decision, Dialect, Finding, Status
from tfmigrate.codemods.formats.environment.declarations import reader_of
from tfmigrate.codemods.formats.environment.distributions import (
    ABOVE_CEILING,
    canonical,
    specifiers,
)
from tfmigrate.codemods.formats.environment.revision import OLDEST_PYTHON, RULE_NAME
from tfmigrate.codemods.formats.environment.setup_script import SETUP_SCRIPT
from tfmigrate.codemods.formats.environment.versions import from_other_notation, is_above, is_below
from tfmigrate.codemods.syntax.module import Module

_IMAGES = re.compile(r"(?:^|/)(?:Dockerfile(?:[.-](?!py$)[\w.-]+)?|runtime\.txt)$")
_ANY_PIN = r"""(?ix) (?:^|(?<=[\s"'\[,:/=]))
    (?P<name> NAMES )
    (?:\[[\w,-]*\])?
    (?: ["']? [ \t]* = [ \t]* (?:\{.{0,200}?version[ \t]*=[ \t]*)? (?=["'<>~]) ["']? )?  # A key.
    (?P<versions> (?: [ \t]* ,? [ \t]* [<>=!~^]=* [ \t]* \d[\w.*]* )+ | (?<=["'])\d[\w.*]*
        | [:-]\d\.[\d.]+ )"""
_OURS = r"""tensorflow(?:[-_](?:gpu|cpu))? | keras(?:-gpu)?
    | python(?:_requires|_version)? | requires-python"""
_PIN, _PILLOW_PIN, _NETWORKX_PIN = (
    re.compile(_ANY_PIN.replace("NAMES", names)) for names in (_OURS, "pillow", "networkx")
)

_KERAS_RELEASES = [  # The newest first.
    f"2.{minor}.{patch}"
    for minor, last in ((3, 1), (2, 5), (1, 6), (0, 9))
    for patch in range(last, -1, -1)
]


class Pin(NamedTuple):
    line: int
    is_python: bool
    versions: str  # In pip's notation.
    written: str

    @property
    def is_keras(self) -> bool:
        return self.written.lower().startswith("keras")

    def evidence(self, path: str) -> Evidence | None:
        """A floor says little: newer versions may have been used since."""
        if self.is_keras:
            return self._of_keras(
                Evidence(Dialect.TF1, Weight.HINT, f"`{self.written}`", path, self.line)
            )
        old, new = (Dialect.PY2, Dialect.PY3) if self.is_python else (Dialect.TF1, Dialect.TF2)
        first_new = "3" if self.is_python else "2"
        if is_below(self.versions, first_new):
            return Evidence(old, Weight.SIGN, f"`{self.written}`", path, self.line)
        if is_above(self.versions, first_new):
            return Evidence(new, Weight.SIGN, f"`{self.written}`", path, self.line)
        has_floor = not self.is_python and ">" in self.versions
        return (
            Evidence(old, Weight.HINT, f"`{self.written}`", path, self.line) if has_floor else None
        )

    def _of_keras(self, hint: Evidence) -> Evidence | None:
        """Keras 2.3 ran on either TensorFlow, older ones on TF1, and later ones on TF2."""
        if is_above(self.versions, "2.4"):
            return hint._replace(dialect=Dialect.TF2, weight=Weight.SIGN)
        if not is_below(self.versions, "2.4"):
            return hint if ">" in self.versions else None
        version = next((v for v in _KERAS_RELEASES if not is_below(self.versions, v)), "2.0.0")
        is_old = is_below(self.versions, "2.3")
        return hint._replace(weight=Weight.SIGN if is_old else Weight.HINT, keras=version)


def holds_pins(path: str) -> bool:
    """Whether the file may pin versions. A setup script does too, but is read as code."""
    return basename(path) != SETUP_SCRIPT and bool(reader_of(path) or _IMAGES.search(path))


def pins_in(lines: Iterable[tuple[int, str]], pattern: re.Pattern[str] = _PIN) -> Iterator[Pin]:
    """Finds them as pip, conda, Pipenv, Poetry and Docker write them."""
    for number, line in lines:
        for found in pattern.finditer(line.partition("#")[0].partition(";")[0]):
            versions = from_other_notation(found["versions"])
            is_python = "python" in found["name"].lower()
            yield Pin(number, is_python, versions, re.sub("[\"']", "", found[0]))


def pins_of_text(text: str) -> list[Pin]:
    return list(pins_in(enumerate(text.split("\n"), 1)))


def pins_of_script(module: Module) -> list[Pin]:
    """A scan: the strings of a setup script that are one requirement, or its `python_requires`."""
    found: list[Pin] = []
    for node in module.tree.nodes(ast.Constant) if basename(module.path) == SETUP_SCRIPT else ():
        if isinstance(text := node.value, str):
            if getattr(module.tree.parents[node], "arg", "") == "python_requires":
                text = f"python{text}"
            rows = (row.strip() for row in text.split("\n"))
            found += pins_in((module.line(node), row) for row in rows if _PIN.match(row))
    return found


def by_folder(pins: Mapping[str, Iterable[Pin]], code: Iterable[str]) -> dict[str, list[Evidence]]:
    """The evidence for the code in each folder. A notebook's own pins stand under its path."""
    with_code = _folders_of(code)
    found: dict[str, list[Evidence]] = defaultdict(list)
    for path in sorted(pins):
        home = path if path.endswith(".ipynb") else _nearest(path, with_code)
        found[home] += filter(None, (pin.evidence(path) for pin in pins[path]))
    return dict(found)


def old_pillow(texts: Mapping[str, str], code: Iterable[str]) -> dict[str, str]:
    """See `Background.old_pillow`. TensorFlow 1.14 came half a year before Pillow 7."""
    with_code, own, by_date = _folders_of(code), {}, {}
    for path in sorted(p for p in texts if holds_pins(p) or basename(p) == SETUP_SCRIPT):
        home = _nearest(path, with_code)
        for pin in pins_in(enumerate(texts[path].split("\n")), _PILLOW_PIN):
            if is_below(pin.versions, "7") or is_above(pin.versions, "7"):
                own[home] = f"`{pin.written}` in {path}" * is_below(pin.versions, "7")
        for pin in pins_of_text(texts[path]):
            if not pin.is_python and is_below(pin.versions, "1.15"):
                by_date[home] = f"`{pin.written}` in {path}"
    return by_date | own


def pins_networkx_1(texts: Mapping[str, str]) -> bool:
    """Whether a file asks for networkx 1, and none for a later one or for what needs that."""
    holders = (text for p, text in texts.items() if holds_pins(p) or basename(p) == SETUP_SCRIPT)
    lines = [line.partition("#")[0] for text in holders for line in text.split("\n")]
    named = {canonical(word) for line in lines for word in re.findall(r"[\w-]+", line)}
    if not named.isdisjoint(ABOVE_CEILING["networkx"]):
        return False
    found = [pin.versions for pin in pins_in(enumerate(lines), _NETWORKX_PIN)]
    return any(is_below(v, "2") for v in found) and not any(is_above(v, "2") for v in found)


def serving_current_code(paths: Iterable[str], decisions: Collection[Decision]) -> set[str]:
    """Those of these files whose folder has TF2 code and nothing older. Their pins are not ours."""
    new = _folders_of(d.path for d in decisions if d.dialect is Dialect.TF2)
    old = _folders_of(d.path for d in decisions if d.dialect in (Dialect.TF1, Dialect.PY2))
    known, current = new | old, new - old
    return {path for path in paths if _nearest(path, known) in current}


def _folders_of(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in folders_above(path)}


def _nearest(path: str, folders: set[str]) -> str:
    return next((folder for folder in folders_above(path) if folder in folders), "")


def folders_above(path: str) -> list[str]:
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]


def stale_pins(path: str, pins: Iterable[Pin]) -> list[Finding]:
    """Those that would install what the migrated code cannot run on."""
    findings = []
    for pin in pins:
        if not pin.is_keras and is_below(pin.versions, OLDEST_PYTHON if pin.is_python else "2"):
            message = f"`{pin.written}` rules out the versions that the migrated code needs."
            wanted = "python>=3.11" if pin.is_python else f"tensorflow{specifiers('tensorflow')}"
            fix = f"Change it to `{wanted}`, and lift the pins that are as old."
            findings.append(Finding(path, pin.line, RULE_NAME, Status.LEFT, message, fix))
    return findings
