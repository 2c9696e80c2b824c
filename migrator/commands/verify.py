"""`tfmigrate verify`."""

import os
import re
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tfmigrate.commands.options import require_report_place
from tfmigrate.errors import CommandError
from tfmigrate.layout import real
from tfmigrate.reporting.terminal import show, visible
from tfmigrate.verify.capture import Capture
from tfmigrate.verify.failures import failure_of, swallowed_last
from tfmigrate.verify.original import StoredTree
from tfmigrate.verify.page import html_page
from tfmigrate.verify.report import Report
from tfmigrate.verify.running import Runner
from tfmigrate.verify.sides import Side, interpreter, original_side
from tfmigrate.verify.status import StatusLine
from tfmigrate.verify.verdict import decide, obstacle, wanted
from tfmigrate.writing.atomic import replace_all


@click.command("verify")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.argument("program", nargs=-1, required=True, metavar="-- SCRIPT [ARGS]...")
@click.option(
    "--tf1-python",
    metavar="PY",
    help="Run the original here, on real TensorFlow 1.15. `auto` builds such a Python.",
)
@click.option(
    "--python",
    metavar="PY",
    default=sys.executable,
    help="A Python with current TensorFlow.  [default: the one that runs tfmigrate]",
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=5000,
    show_default=True,
    metavar="N",
    help="Most examples to take from a pipeline in one pass.",
)
@click.option(
    "--steps",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    metavar="N",
    help="Training steps to compare.",
)
@click.option(
    "--report",
    "page",
    type=click.Path(path_type=Path),
    metavar="FILE.html",
    help="Write a page with both loss curves and the largest differences.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="Time limit for each of the two programs.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.pass_context
def command(
    ctx: click.Context,
    path: Path,
    program: tuple[str, ...],
    tf1_python: str | None,
    python: str,
    limit: int,
    steps: int,
    page: Path | None,
    timeout: float,
    form: str,
) -> None:
    """Run the original and the migrated program, and compare their data and first steps.

    PATH is what you rewrote. After -- comes your usual command, without `python`. Both programs
    stop after a few steps, and what they write or delete goes to a scratch folder.

    Exits with 0 when all is the same, 1 on a difference, and 2 on an error.
    """
    if os.name != "posix":
        raise CommandError("verify needs Linux or macOS; on Windows, run it in WSL")
    if page:
        require_report_place(page)
    words = _program(path, program)
    python = interpreter(python, "--python")
    ctx.with_resource(_cleaning_up_when_ended())
    with tempfile.TemporaryDirectory(prefix="tfmigrate-") as name, StatusLine() as status:
        folder = real(Path(name))
        tree = StoredTree(path, _script(words), folder / "original")
        side = original_side(tree, python, tf1_python, _say, status.update)
        runner = Runner(folder, words, limit, steps, timeout, status.update, tree.is_native)
        runner.prepare()
        original = runner.run(side, None)
        _require_tensorflow(original, tf1_python)
        migrated = runner.run(
            Side(python), [] if failure_of(original) else wanted(original), original
        )
    if _lacks_tensorflow(migrated):
        raise CommandError(f"{python} has no TensorFlow. Name a Python that has it with --python")
    verdict = decide(original, migrated, runner.is_native)
    if not (verdict.failure or verdict.original_failure):
        _require_measure(original)
    report = Report(
        verdict, original, migrated, bool(tf1_python), bool(side.text and side.text.is_mapped)
    )
    show(report.as_json() if form == "json" else report.as_text())
    if page:
        replace_all({real(page): html_page(report, shlex.join(program)).encode()})
    if verdict.original_failure:
        raise CommandError(f"the original program failed: {verdict.original_failure.summary}")
    if not (verdict.is_same or verdict.differs or verdict.failure):
        raise CommandError("nothing could be compared")
    ctx.exit(0 if verdict.is_same else 1)


def _program(path: Path, words: tuple[str, ...]) -> list[str]:
    """The script is found from the current folder, as Python would find it, or else from PATH."""
    name = words[0]
    if name in ("-m", "-c") and words[1:]:
        return list(words)
    if name.startswith("-") or re.fullmatch(r"(.*/)?python[\d.]*", name):
        raise CommandError(
            f"after -- comes a script, a notebook, or -m and a module, and not {name}"
        )
    for script in (Path(name), path / name):
        if script.is_file():
            return [str(real(script)), *words[1:]]
    raise CommandError(f"there is no script {name}, here or in {path}")


def _script(words: list[str]) -> Path | None:
    if words[0] == "-c":
        return None
    if words[0] != "-m":
        return Path(words[0])
    module = Path(words[1].replace(".", "/") or ".")
    files = (Path(f"{module}.py"), module / "__main__.py")
    return next((real(file) for file in files if file.is_file()), None)


def _say(text: str) -> None:
    show("\n".join(map(visible, text.split("\n"))), err=True)


def _lacks_tensorflow(capture: Capture) -> bool:
    return bool(re.search(r"No module named '?tensorflow'?$", capture.error or ""))


def _require_tensorflow(original: Capture, tf1_python: str | None) -> None:
    option = "--tf1-python" if tf1_python else "--python"
    if _lacks_tensorflow(original):
        raise CommandError(f"that Python has no TensorFlow. Name one that has it with {option}")
    if tf1_python and not (original.tensorflow or "1.").startswith("1."):
        raise CommandError(
            f"{option} needs TensorFlow 1.15, and {tf1_python} has {original.tensorflow}"
        )


def _require_measure(original: Capture) -> None:
    """Without data from the original, there is nothing to hold the migration against."""
    obstacles = [(pipeline, obstacle(pipeline)) for pipeline in original.pipelines]
    if all(why for _, why in obstacles) and not original.steps:
        reasons = "; ".join(f"{pipeline.name}: {why}" for pipeline, why in obstacles)
        reasons = reasons or "it read from no queue or dataset, and ran no model"
        reasons += "".join(f". Before that, {r.summary}" for r in swallowed_last(original))
        raise CommandError(f"nothing was captured from the original program: {reasons}")


@contextmanager
def _cleaning_up_when_ended() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP unwind, as the program runs apart and gets neither."""
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
