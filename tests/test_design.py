"""The layers of docs/architecture.md, and what each may not do."""

import ast
import sys
from collections import Counter
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
INSTALLED = {
    "codemods": "tfmigrate.codemods",
    "compat": "tfmigrate.compat",
    "migrator": "tfmigrate",
}
LIBRARIES = {
    "codemods": {"libcst", "fissix", "packaging"},
    "migrator": {"click", "google", "google_crc32c", "libcst"},
}
LAYERS = [
    "engine",
    "rules",
    "formats",
    "analysis",
    "syntax",
    "findings",
]  # Each imports later ones.
TOPICS = sorted(path.parent.name for path in CHECKOUT.glob("codemods/rules/*/__init__.py"))
DISK_AND_TERMINAL = {"shutil", "subprocess", "tempfile", "glob", "socket", "argparse", "getpass"}


@cache
def sources(folder):
    """Each file's name in the checkout, and its syntax tree."""
    # The probe is copied out, and runs in the user's interpreter.
    paths = sorted(p for p in (CHECKOUT / folder).rglob("*.py") if "probe" not in p.parts[-3:])
    assert paths
    return {p.relative_to(CHECKOUT).as_posix(): ast.parse(p.read_bytes()) for p in paths}


def nodes(folder, kind):
    for file, tree in sources(folder).items():
        yield from ((file, node) for node in ast.walk(tree) if isinstance(node, kind))


def imports(folder):
    """Each file, with the whole dotted name of each item that it imports."""
    for file, node in nodes(folder, ast.Import | ast.ImportFrom):
        top, *packages, _ = file.split("/")
        start = ""
        if isinstance(node, ast.ImportFrom):
            written = "." * node.level + (node.module or "")
            start = resolve_name(written, ".".join([INSTALLED[top], *packages])) + "."
        yield from ((file, start + alias.name) for alias in node.names)


def importing(folder, *forbidden):
    prefixes = tuple(f"{name}." for name in forbidden)
    return [(file, name) for file, name in imports(folder) if f"{name}.".startswith(prefixes)]


@pytest.mark.parametrize("package", LIBRARIES)
def test_the_tool_imports_only_its_libraries_and_never_tensorflow(package):
    allowed = {"tfmigrate", *LIBRARIES[package], *sys.stdlib_module_names}
    assert [found for found in imports(package) if found[1].split(".")[0] not in allowed] == []


def test_codemods_hold_the_layers_and_nothing_else():
    present = {file.split("/")[1].removesuffix(".py") for file in sources("codemods")}
    assert present == {"__init__", *LAYERS}


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_layer_imports_only_those_below_it(layer):
    below = [f"tfmigrate.codemods.{name}" for name in LAYERS[LAYERS.index(layer) :]]
    folder = f"codemods/{layer}"
    assert set(importing(folder, "tfmigrate")) == set(importing(folder, *below))


@pytest.mark.parametrize("topic", TOPICS)
def test_a_topic_imports_no_other(topic):
    others = (f"tfmigrate.codemods.rules.{other}" for other in TOPICS if other != topic)
    assert importing(f"codemods/rules/{topic}", *others) == []


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("migrator/reading", "writing reporting commands plan"),
        ("migrator/writing", "reporting commands"),
    ],
)
def test_the_command_imports_only_downwards(folder, forbidden):
    assert importing(folder, *(f"tfmigrate.{name}" for name in forbidden.split())) == []


def test_only_the_syntax_layer_uses_a_parser_other_than_ast():
    found = importing("codemods", "libcst", "fissix.pgen2", "fissix.refactor", "tokenize")
    assert [item for item in found if not item[0].startswith("codemods/syntax/")] == []


# What gives a file's text, or a place in it.
TEXT = {"text", "lines", "line_starts", "line_at", "span", "col_offset", "end_col_offset"}
LINE_FUNCTIONS = {"line_span", "lead_start", "comment_start", "owns_its_lines", "header_span"}
BELOW_THE_EDITOR = ["splicing", "tokens", "commas", "alignment", "comments", "parsing"]
BELOW_THE_EDITOR += ["plain_calls"]


def test_no_rule_reads_the_text_of_a_file():
    attributes = nodes("codemods/rules", ast.Attribute)
    read = [
        (file, node.lineno, node.attr)
        for file, node in attributes
        if node.attr in LINE_FUNCTIONS or (node.attr in TEXT and not is_own_field(node))
    ]
    hidden = (f"tfmigrate.codemods.syntax.{name}" for name in BELOW_THE_EDITOR)
    functions = (f"tfmigrate.codemods.syntax.layout.{name}" for name in LINE_FUNCTIONS)
    assert [*read, *importing("codemods/rules", *hidden, *functions)] == []


def is_own_field(attribute):
    """New code may be kept as `self.lines`, but no file's text gets there."""
    return attribute.attr == "lines" and ast.unparse(attribute.value).split(".")[-1] != "module"


def test_a_rule_only_copies_code_and_never_tests_it():
    """`module.code(node)` and `place.code` go into new code or a message, and nowhere else."""

    def is_code(node):
        node = node.func if isinstance(node, ast.Call) else node
        return getattr(node, "attr", getattr(node, "id", "")) in ("code", "inline")

    def tested(node):
        match node:
            case ast.Compare(left, _, others):
                return [left, *others]
            case ast.Attribute(value) | ast.Subscript(value):
                return [value]
            case ast.Call(ast.Attribute(attr="search" | "match" | "fullmatch" | "findall" | "sub")):
                return node.args
        return []

    found = [
        (file, node.lineno)
        for file, node in nodes("codemods/rules", ast.expr)
        if any(is_code(part) and not isinstance(part, ast.Name) for part in tested(node))
    ]
    assert found == []


def test_no_code_is_marked_with_a_null_character():
    constants = nodes("codemods", ast.Constant)
    assert [f for f, node in constants if isinstance(node.value, str) and "\0" in node.value] == []


def test_a_public_class_has_a_name_of_its_own():
    classes = [*nodes("codemods", ast.ClassDef), *nodes("migrator", ast.ClassDef)]
    names = Counter(node.name for _, node in classes if not node.name.startswith("_"))
    assert [(file, node.name) for file, node in classes if names[node.name] > 1] == []


def test_codemods_keep_away_from_disk_and_terminal():
    assert importing("codemods", *DISK_AND_TERMINAL) == []
    calls = [
        (file, call.lineno)
        for file, call in nodes("codemods", ast.Call)
        if getattr(call.func, "id", getattr(call.func, "attr", ""))
        in {"print", "input", "write_text", "write_bytes"}
    ]
    assert calls == []


def test_the_shim_stands_alone():
    absolute = {
        node.module if isinstance(node, ast.ImportFrom) else alias.name
        for _, node in nodes("compat", ast.Import | ast.ImportFrom)
        for alias in node.names
        if not getattr(node, "level", 0)
    }
    ours = {"tfmigrate", "tfmigrate_compat", "tests", "click", "libcst", "fissix", *INSTALLED}
    assert ours.isdisjoint(name.split(".")[0] for name in absolute)


def test_the_shim_package_holds_no_code_because_forwarders_skip_it():
    body = ast.parse((CHECKOUT / "compat/__init__.py").read_bytes()).body
    assert [type(statement) for statement in body] == [ast.Expr]
