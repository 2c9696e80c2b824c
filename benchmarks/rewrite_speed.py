"""Time `tfmigrate rewrite` beside `tf_upgrade_v2`, as whole processes, on a tree and on one file.

    python benchmarks/rewrite_speed.py TREE FILE [--peer PATH] [--tfmigrate PATH] [--repeat N]

Each run gets a fresh copy of the Python files, and both tools rewrite it in place. Both get only
the files that the peer can read: it stops at the first one that its parser fails on, and skips
notebooks in a tree. Memory is read from /proc, so this needs Linux.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

# Prints the files that pasta, the peer's parser, accepts.
READABLE = """
import pathlib, sys, warnings, pasta
warnings.simplefilter("ignore")
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    try:
        pasta.dump(pasta.parse(path.read_text()))
        print(path.relative_to(sys.argv[1]))
    except Exception:
        pass
"""


@dataclass(frozen=True)
class Tool:
    name: str
    command: Callable[[Path], list[str]]
    good_exits: tuple[int, ...]


@dataclass(frozen=True)
class Work:
    name: str
    files: dict[str, bytes]
    target: str = "."

    @property
    def lines(self) -> int:
        return sum(data.count(b"\n") for data in self.files.values())


def sources_in(tree: Path) -> dict[str, bytes]:
    paths = filter(Path.is_file, tree.rglob("*.py"))
    return {str(path.relative_to(tree)): path.read_bytes() for path in paths}


def readable_by(peer: str, tree: Path) -> dict[str, bytes]:
    command = [str(Path(peer).with_name("python")), "-c", READABLE, str(tree)]
    names = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: (tree / name).read_bytes() for name in names.splitlines()}


@contextmanager
def started(tool: Tool, work: Work) -> Iterator[subprocess.Popen[bytes]]:
    """The tool running on a fresh copy. A run that failed or changed nothing is no measurement."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        tree = Path(scratch, "tree")
        for name, data in work.files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(data)
        os.sync()
        command = tool.command(tree / work.target)
        # Both tools run from cached bytecode, as they do once pip has installed them.
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        with subprocess.Popen(command, cwd=scratch, env=env, stdout=log, stderr=log) as process:
            yield process
        log.seek(0)
        output = log.read().decode(errors="replace")
        if process.returncode not in tool.good_exits or sources_in(tree) == work.files:
            sys.exit(f"{tool.name} did not rewrite {work.name}:\n{output[-2000:]}")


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


def compare(ours: Tool, peer: Tool | None, work: Work, repeat: int) -> str:
    tools = [ours, peer] if peer else [ours]
    # Watching memory takes time, so it has a run of its own, which also warms the disk cache.
    memory = [peak_megabytes(tool, work) for tool in tools]
    rounds = [[seconds(tool, work) for tool in tools] for _ in range(repeat)]
    times = [statistics.median(column) for column in zip(*rounds, strict=True)]
    cells = [f"{t:.2f} s, {mb:.0f} MB" for t, mb in zip(times, memory, strict=True)]
    cells += [f"{times[1] / times[0]:.1f}x"] if peer else ["", ""]
    return f"| {work.name} | {work.lines:,} | {' | '.join(cells)} |"


def program(name: str) -> str:
    beside_python = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if found := shutil.which(name, path=beside_python):
        return os.path.abspath(found)
    raise argparse.ArgumentTypeError(f"{name} was not found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tree", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--tfmigrate", type=program, default="tfmigrate")
    parser.add_argument("--peer", type=program, default="tf_upgrade_v2")
    parser.add_argument("--repeat", type=int, default=3, help="timed runs; the median is shown")
    parser.add_argument(
        "--scale", type=int, help="also time tfmigrate on this many times the input"
    )
    args = parser.parse_args()

    def peer_command(path: Path) -> list[str]:
        return [args.peer, "--inplace", "--intree" if path.is_dir() else "--infile", str(path)]

    ours = Tool("tfmigrate", lambda path: [args.tfmigrate, "rewrite", str(path)], (0, 1))
    peer = Tool("tf_upgrade_v2", peer_command, (0,))
    tree = Work(args.tree.resolve().name, readable_by(args.peer, args.tree))
    name, text = args.file.name, args.file.read_bytes()

    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, {platform.machine()}, median of {args.repeat} runs")
    print(f"tf_upgrade_v2 can read {len(tree.files)} of {len(sources_in(args.tree))} files\n")
    print("| Input | Lines | tfmigrate | tf_upgrade_v2 | Speed-up |\n|---|---|---|---|---|")
    for work in (tree, Work(name, {name: text}, name)):
        print(compare(ours, peer, work, args.repeat), flush=True)
    if scale := args.scale:
        copies = {f"copy{n}/{path}": tree.files[path] for n in range(scale) for path in tree.files}
        # `from __future__` may only stand at the top.
        lines = text.splitlines(keepends=True)
        body = b"".join(line for line in lines if not line.startswith(b"from __future__"))
        long_file = {name: b"\n".join([text, *[body] * (scale - 1)])}
        for work in (
            Work(f"{tree.name}, {scale} times", copies),
            Work(f"{name}, {scale} times", long_file, name),
        ):
            print(compare(ours, None, work, args.repeat), flush=True)


if __name__ == "__main__":
    main()
