"""Run the user's script under observation."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from . import file_calls, generators, lockdown, program, raising
from .channel import Channel
from .overlay import Overlay
from .patching import SHIM_NATIVE, after_import


def main(job_file: str) -> None:
    with open(job_file, "rb") as file:
        job = json.load(file)
    channel = Channel(job["events"])
    raising.watch(Channel(job["raised"]).send, job["timeout"])
    loader = program.Loader(job)
    loader.install()
    overlay = Overlay(job["scratch"])
    os.chdir(overlay.folder(job["start"]))
    # The program's modules on PYTHONPATH then lie in the overlay, as its script does.
    sys.path[1:] = [overlay.inside(p) if file_calls.is_users(p) else p for p in sys.path[1:]]
    lockdown.allow_writes_only_in(job["scratch"])
    file_calls.divert(overlay, channel.note)
    generators.fix()

    def observe(_: Any) -> None:
        from .observer import Observer

        Observer(job, channel).install()

    after_import("tensorflow", observe)
    # It may be what imports TensorFlow, and is then still loading when the observer asks for it.
    after_import(SHIM_NATIVE, lambda _: None)
    channel.send("started")
    channel.finish(program.run(loader, job, overlay.inside))
