"""The directions in which the packages may import."""

import ast
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
OURS = {"codemods", "compat", "migrator", "tests", "tfmigrate_compat"}
LIBRARIES = {
    "codemods": {"tfmigrate", "libcst", "fissix"},
    "migrator": {"tfmigrate", "click", "google", "google_crc32c"},
}
DISK_AND_TERMINAL = {"shutil", "subprocess", "tempfile", "glob", "socket", "argparse", "getpass"}


def imports(package):
    """Each absolute import's file and top-level name."""
    # The probe is copied out, and runs in the user's interpreter.
    files = sorted(p for p in (CHECKOUT / package).rglob("*.py") if p.parent.name != "probe")
    assert files
    for path in files:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path.name, node.module.partition(".")[0]


@pytest.mark.parametrize("package", LIBRARIES)
def test_the_tool_imports_only_downwards_and_never_tensorflow(package):
    allowed = LIBRARIES[package] | sys.stdlib_module_names
    assert [found for found in imports(package) if found[1] not in allowed] == []


def test_codemods_keep_away_from_disk_and_terminal():
    assert [found for found in imports("codemods") if found[1] in DISK_AND_TERMINAL] == []
    calls = [
        (path.name, node.lineno)
        for path in (CHECKOUT / "codemods").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", getattr(node.func, "attr", ""))
        in {"print", "input", "write_text", "write_bytes"}
    ]
    assert calls == []


def test_the_shim_stands_alone():
    forbidden = OURS | {"click", "libcst", "fissix"}
    assert [found for found in imports("compat") if found[1] in forbidden] == []


def test_the_shim_package_holds_no_code_because_forwarders_skip_it():
    body = ast.parse((CHECKOUT / "compat/__init__.py").read_bytes()).body
    assert [type(statement) for statement in body] == [ast.Expr]
