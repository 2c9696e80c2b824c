"""Time and peak memory of a command, as a whole process on a fresh copy of its input."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tool:
    name: str
    command: Callable[[Path], list[str]]
    good_exits: tuple[int, ...]
    writes: bool = True  # It must leave the input changed.
    after: "Tool | None" = None  # Runs first, and is not measured.


@dataclass(frozen=True)
class Work:
    name: str
    files: dict[str, bytes]
    target: str = "."

    @property
    def lines(self) -> int:
        return sum(data.count(b"\n") for data in self.files.values())


def sources_in(tree: Path, suffixes: tuple[str, ...] = (".py",)) -> dict[str, bytes]:
    paths = (path for path in tree.rglob("*") if path.suffix in suffixes and path.is_file())
    return {str(path.relative_to(tree)): path.read_bytes() for path in paths}


@contextmanager
def started(tool: Tool, work: Work) -> Iterator[subprocess.Popen[bytes]]:
    """The tool running on a fresh copy. A run that failed is no measurement."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        tree = Path(scratch, "tree")
        for name, data in work.files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(data)
        if tool.after:
            subprocess.run(tool.after.command(tree / work.target), capture_output=True)
        os.sync()
        command = tool.command(tree / work.target)
        # Tools run from cached bytecode, as they do once pip has installed them.
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        with subprocess.Popen(command, cwd=scratch, env=env, stdout=log, stderr=log) as process:
            yield process
        log.seek(0)
        output = log.read().decode(errors="replace")
        is_unchanged = all((tree / name).read_bytes() == data for name, data in work.files.items())
        has_failed = process.returncode not in tool.good_exits or "fault in tfmigrate" in output
        if has_failed or is_unchanged == tool.writes:
            sys.exit(f"{tool.name} failed on {work.name}:\n{output[-2000:]}")


def seconds(tool: Tool, work: Work) -> float:
    with started(tool, work) as process:
        start = time.perf_counter()
        process.wait()
        return time.perf_counter() - start


def peak_megabytes(tool: Tool, work: Work) -> float:
    """The sum of each process's own peak: an upper bound, as shared pages count in each."""
    peaks: dict[int, int] = {}
    first_seen: dict[int, float] = {}
    with started(tool, work) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):  # A process can end while it is being read.
                for pid in family(process.pid):
                    status = Path(f"/proc/{pid}/status").read_text()
                    # A child that is about to start another program shows its parent's memory.
                    age = time.monotonic() - first_seen.setdefault(pid, time.monotonic())
                    if pid == process.pid or age > 0.1:
                        peaks[pid] = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.002)
    return sum(peaks.values()) * 1024 / 1e6


def family(pid: int) -> Iterator[int]:
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(int(child))


def program(name: str) -> str:
    beside_python = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if found := shutil.which(name, path=beside_python):
        return os.path.abspath(found)
    raise argparse.ArgumentTypeError(f"{name} was not found")
