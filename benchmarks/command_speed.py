"""Time each command that reads source, on each input and on several times that input.

    python benchmarks/command_speed.py PATH... [--scale N] [--tfmigrate PATH]

A folder grows by copies of itself, a Python file by copies of its text, and a notebook by copies
of its cells. Every figure is of a whole process on a fresh copy; memory needs Linux.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from processes import Tool, Work, peak_megabytes, program, seconds, sources_in


def tools(tfmigrate: str) -> Iterator[Tool]:
    def tool(*words: str, **more: object) -> Tool:
        return Tool(" ".join(words), lambda path: [tfmigrate, *words, str(path)], (0, 1, 2), **more)

    yield (rewrite := tool("rewrite"))
    yield tool("rewrite", "--dry-run", writes=False)
    yield tool("rewrite", "--dry-run", "--format", "json", writes=False)
    yield tool("rewrite", "--report", "report.html")
    yield tool("rewrite", "--out", "copy", writes=False)
    yield tool("check", writes=False)
    yield tool("undo", writes=False, after=rewrite)


def grown(work: Work, scale: int) -> Work:
    if work.target == ".":
        files = {f"copy{n}/{path}": data for n in range(scale) for path, data in work.files.items()}
        return Work(work.name, files)
    data = work.files[work.target]
    if work.target.endswith(".ipynb"):
        notebook = json.loads(data)
        data = json.dumps({**notebook, "cells": notebook["cells"] * scale}, indent=1).encode()
    else:
        # `from __future__` may only stand at the top.
        lines = data.splitlines(keepends=True)
        body = b"".join(line for line in lines if not line.startswith(b"from __future__"))
        data = b"\n".join([data, *[body] * (scale - 1)])
    return Work(work.name, {work.target: data}, work.target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--tfmigrate", type=program, default="tfmigrate")
    parser.add_argument("--scale", type=int, default=10)
    parser.add_argument("--only", help="one command, as the table names it")
    args = parser.parse_args()
    print(f"| Input | Command | Once | {args.scale} times | Time | Memory |\n" + "|---" * 6 + "|")
    for path in args.paths:
        if path.is_dir():
            work = Work(path.resolve().name, sources_in(path, (".py", ".ipynb")))
        else:
            work = Work(path.name, {path.name: path.read_bytes()}, path.name)
        for tool in tools(args.tfmigrate):
            if args.only in (None, tool.name):
                sizes = work, grown(work, args.scale)
                (mb, time), (big_mb, big_time) = [
                    (peak_megabytes(tool, size), seconds(tool, size)) for size in sizes
                ]
                print(
                    f"| {work.name} | `{tool.name}` | {time:.2f} s, {mb:.0f} MB "
                    f"| {big_time:.2f} s, {big_mb:.0f} MB "
                    f"| {big_time / time:.1f}x | {big_mb / mb:.1f}x |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
