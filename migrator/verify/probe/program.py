"""Run a script, a module or a notebook, with the stored text in place of what was rewritten."""

from __future__ import annotations
import __future__

import ast
import linecache
import os
import pkgutil
import runpy
import sys
import types
from collections.abc import Callable
from typing import Any

from . import hashing, raising
from .file_calls import unobserved
from .patching import replace

_FUTURE_FLAGS = sum(
    getattr(__future__, name).compiler_flag
    for name in ("division", "absolute_import", "print_function", "unicode_literals")
)


class Loader:
    """Compiles the program's own modules, by whichever path they are imported."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._sources: dict[str, str] = job["sources"]
        self._orders_sets = job["orders_sets"]

    def install(self) -> None:
        hashing.install()
        replace(linecache, "updatecache", self._read_lines)
        if sys.version_info[0] == 2:  # noqa: UP036
            _install_on_python2(self)
            return
        from importlib.machinery import SourceFileLoader

        def get_code(real: Any, loader: Any, name: str) -> Any:
            if name.startswith("tfmigrate_compat.") and sys.version_info < (3, 9):  # noqa: UP036
                # The shim's annotations are too new to be evaluated.
                flag = __future__.annotations.compiler_flag
                return compile(loader.get_data(loader.path), loader.path, "exec", flag, True)
            return self.code(loader.path) if self.takes(loader.path) else real(loader, name)

        replace(SourceFileLoader, "get_code", get_code)

    def takes(self, path: str) -> bool:
        return raising.is_own(path) or self._stored(path) != path

    def code(self, path: str) -> Any:
        with open(self._stored(path), "rb") as file:
            return self.compiled(file.read(), path)

    def compiled(self, source: Any, filename: str, flags: int = 0) -> Any:
        tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST, True)
        raising.watch_handlers(tree)
        if self._orders_sets:
            hashing.order_sets(tree)
        return compile(tree, filename, "exec", flags, True)

    def _stored(self, path: str) -> str:
        return (
            self._sources.get(unobserved(os.path.realpath, path), path) if self._sources else path
        )

    def _read_lines(self, real: Any, filename: str, *args: Any, **keywords: Any) -> Any:
        """For tracebacks, and for AutoGraph, which compiles functions again from their source."""
        return real(self._stored(filename), *args, **keywords)


def _install_on_python2(loader: Loader) -> None:
    old: Any = pkgutil

    def source_of(found: Any) -> str:
        is_package = os.path.isdir(found.filename)
        return os.path.join(found.filename, "__init__.py") if is_package else str(found.filename)

    def is_taken(found: Any) -> bool:
        path = source_of(found)
        return path.endswith(".py") and os.path.isfile(path) and loader.takes(path)

    def get_code(real: Any, found: Any, *name: str) -> Any:
        return loader.code(source_of(found)) if is_taken(found) else real(found, *name)

    def load_module(real: Any, found: Any, name: str) -> Any:
        if not is_taken(found):
            return real(found, name)
        code = found.get_code()
        module = sys.modules.setdefault(name, types.ModuleType(name))
        module.__file__ = source_of(found)
        if module.__file__ != found.filename:
            module.__path__ = [found.filename]
        try:
            exec(code, vars(module))
        except BaseException:
            _kept.append(sys.modules.pop(name, None))
            raise
        return sys.modules[name]

    class Finder:
        def find_module(self, name: str, path: Any = None) -> Any:
            try:
                file, filename, kind = old.imp.find_module(name.rpartition(".")[2], path)
            except ImportError:
                return None
            found = old.ImpLoader(name, file, filename, kind)
            return found if filename and is_taken(found) else None

    replace(old.ImpLoader, "get_code", get_code)
    replace(old.ImpLoader, "load_module", load_module)
    finder: Any = Finder()
    sys.meta_path.append(finder)


# Python 2 empties a module that nothing refers to, even while its functions are in use.
_kept: list[Any] = []


def run(loader: Loader, job: dict[str, Any], inside: Callable[[str], str]) -> str | None:
    """What went wrong, if anything did. `inside` gives a path's place in the overlay."""
    first, *arguments = job["program"]
    given = arguments.pop(0) if first in ("-m", "-c") else None
    script = first if given is not None else inside(first)
    sys.argv = [script, *arguments]
    sys.path[:1] = [*job["path"], os.path.dirname(os.path.abspath(script))]
    _kept.append(sys.modules["__main__"])
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        if first == "-m":
            runpy.run_module(str(given), run_name="__main__", alter_sys=True)
        elif first == "-c":
            _run_pieces(loader, [(os.path.abspath("-c"), given)], vars(module))
        elif job["cells"] is not None:
            vars(module)["display"] = print
            _run_pieces(
                loader, [(f"{script}, cell {n}", text) for n, text in job["cells"]], vars(module)
            )
        else:
            module.__file__ = script
            exec(loader.code(script), vars(module))
    except SystemExit as end:
        if end.code:
            raising.report(end, "exit")
            return f"it exited with {end.code!r}"
    except BaseException as error:
        return raising.report(error, "fatal")
    return None


def _run_pieces(loader: Loader, pieces: list[Any], variables: dict[str, Any]) -> None:
    """Each has a name for tracebacks, and code that lies in no file."""
    flags = 0
    for name, text in pieces:
        linecache.cache[name] = len(text), None, text.splitlines(True), name
        code = loader.compiled(text, name, flags)
        flags |= code.co_flags & _FUTURE_FLAGS
        exec(code, variables)
