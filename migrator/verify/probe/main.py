"""Run the user's script under observation."""

from __future__ import annotations

import json
import linecache
import os
import random
import runpy
import sys
import traceback
import types
from importlib.machinery import SourceFileLoader
from typing import Any

from . import file_calls, lockdown
from .channel import Channel
from .overlay import Overlay
from .patching import after_import, replace

SEED = 1


def main(job_file: str) -> None:
    with open(job_file, encoding="utf-8") as file:
        job = json.load(file)
    channel = Channel(job["events"])
    if job["sources"]:
        _substitute(job["sources"])
    overlay = Overlay(job["scratch"])
    os.chdir(overlay.folder(os.getcwd()))
    lockdown.allow_writes_only_in(job["scratch"])
    file_calls.divert(overlay, channel)
    # Seeds that the program draws, and lists that it shuffles, are then equal on both sides.
    random.seed(SEED)
    after_import("numpy.random", lambda module: module.seed(SEED))

    def observe(_: Any) -> None:
        from .observer import Observer

        Observer(job, channel).install()

    after_import("tensorflow", observe)
    script, *arguments = job["program"]
    module = arguments.pop(0) if script == "-m" else None
    script = script if module else overlay.inside(script)
    sys.argv = [script, *arguments]
    sys.path[:1] = [*job["path"], os.getcwd() if module else os.path.dirname(script)]
    channel.send("started")
    channel.finish(_run(script, module))


def _substitute(sources: dict[str, str]) -> None:
    """Load the stored text for these modules, by whichever path they are imported."""

    def get_code(real: Any, loader: Any, name: str) -> Any:
        stored = sources.get(os.path.realpath(loader.path))
        if stored is None:
            return real(loader, name)
        return loader.source_to_code(loader.get_data(stored), loader.path)

    def read_lines(real: Any, filename: str, *args: Any, **keywords: Any) -> Any:
        """AutoGraph compiles functions again from their source."""
        return real(sources.get(os.path.realpath(filename), filename), *args, **keywords)

    replace(SourceFileLoader, "get_code", get_code)
    replace(linecache, "updatecache", read_lines)


def _run(script: str, name: str | None) -> str | None:
    """What went wrong, if anything did."""
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = script
    try:
        if name:
            runpy.run_module(name, run_name="__main__", alter_sys=True)
        else:
            code: Any = SourceFileLoader("__main__", script).get_code("__main__")
            exec(code, vars(module))
    except SystemExit as end:
        return f"it exited with {end.code!r}" if end.code else None
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if file_calls.is_users(frame.filename)]
        place = f"{os.path.relpath(own[-1].filename)}:{own[-1].lineno}: " if own else ""
        return f"{place}{type(error).__name__}: {error}"
    return None
