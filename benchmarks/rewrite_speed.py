"""Time `tfmigrate rewrite` beside `tf_upgrade_v2`, as whole processes, on trees and single files.

    python benchmarks/rewrite_speed.py PATH... [--peer PATH] [--tfmigrate PATH] [--repeat N]

Each run gets a fresh copy of the Python files, and both tools rewrite it in place. Both get only
the files that the peer can read: it stops at the first one that its parser fails on, and skips
notebooks in a tree. Memory is read from /proc, so this needs Linux.
"""

import argparse
import os
import platform
import statistics
import subprocess
from pathlib import Path

from processes import Tool, Work, peak_megabytes, program, seconds

# Prints the files that compile, and that pasta, the peer's parser, accepts.
READABLE = """
import pathlib, sys, warnings, pasta
warnings.simplefilter("ignore")
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    try:
        pasta.dump(pasta.parse(path.read_text()))
        compile(path.read_text(), path.name, "exec")
        print(path.relative_to(sys.argv[1]))
    except Exception:
        pass
"""


def readable_by(peer: str, tree: Path) -> dict[str, bytes]:
    command = [str(Path(peer).with_name("python")), "-c", READABLE, str(tree)]
    names = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: (tree / name).read_bytes() for name in names.splitlines()}


def compare(ours: Tool, peer: Tool, work: Work, repeat: int) -> str:
    tools = [ours, peer]
    # Watching memory takes time, so it has a run of its own, which also warms the disk cache.
    memory = [peak_megabytes(tool, work) for tool in tools]
    rounds = [[seconds(tool, work) for tool in tools] for _ in range(repeat)]
    times = [statistics.median(column) for column in zip(*rounds, strict=True)]
    cells = [f"{t:.2f} s, {mb:.0f} MB" for t, mb in zip(times, memory, strict=True)]
    cells += [f"{times[1] / times[0]:.1f}x"]
    return f"| {work.name} | {work.lines:,} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--tfmigrate", type=program, default="tfmigrate")
    parser.add_argument("--peer", type=program, default="tf_upgrade_v2")
    parser.add_argument("--repeat", type=int, default=3, help="timed runs; the median is shown")
    args = parser.parse_args()

    def peer_command(path: Path) -> list[str]:
        return [args.peer, "--inplace", "--intree" if path.is_dir() else "--infile", str(path)]

    ours = Tool("tfmigrate", lambda path: [args.tfmigrate, "rewrite", str(path)], (0, 1))
    peer = Tool("tf_upgrade_v2", peer_command, (0,))
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, {platform.machine()}, median of {args.repeat} runs")
    print("| Input | Lines | tfmigrate | tf_upgrade_v2 | Speed-up |\n|---|---|---|---|---|")
    for path in args.paths:
        if path.is_dir():
            work = Work(path.resolve().name, readable_by(args.peer, path))
        else:
            work = Work(path.name, {path.name: path.read_bytes()}, path.name)
        print(compare(ours, peer, work, args.repeat), flush=True)


if __name__ == "__main__":
    main()
