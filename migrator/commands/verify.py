"""`tfmigrate verify`."""

import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tfmigrate.errors import CommandError
from tfmigrate.layout import real
from tfmigrate.reporting.terminal import show, visible
from tfmigrate.verify.capture import Capture
from tfmigrate.verify.report import Report
from tfmigrate.verify.running import Runner
from tfmigrate.verify.status import StatusLine
from tfmigrate.verify.verdict import decide, obstacle, wanted


@click.command("verify")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.argument("program", nargs=-1, required=True, metavar="-- SCRIPT [ARGS]...")
@click.option("--tf1-python", metavar="PY", help="Run the original here, on real TensorFlow 1.15.")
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
    timeout: float,
    form: str,
) -> None:
    """Run the original and the migrated program, and compare their data.

    PATH is what you rewrote. After -- comes your usual command, without `python`. Both programs
    stop before they train, and what they write or delete goes to a scratch folder.

    Exits with 0 when the data is the same, 1 on a difference, and 2 on an error.
    """
    from tfmigrate.verify.original import restore

    if os.name != "posix":
        raise CommandError("verify needs Linux or macOS; on Windows, run it in WSL")
    words = _program(path, program)
    python = _interpreter(python, "--python")
    tf1_python = tf1_python and _interpreter(tf1_python, "--tf1-python")
    ctx.with_resource(_cleaning_up_when_ended())
    with tempfile.TemporaryDirectory(prefix="tfmigrate-") as name, StatusLine() as status:
        folder = real(Path(name))
        source = restore(path, folder / "original", bool(tf1_python))
        runner = Runner(folder, words, limit, timeout, status.update)
        runner.prepare()
        original = runner.run(tf1_python or python, source.sources, None)
        _require_measure(original, tf1_python)
        migrated = runner.run(python, {}, wanted(original))
    if not migrated.tensorflow and "No module named 'tensorflow'" in (migrated.error or ""):
        raise CommandError(f"{python} has no TensorFlow. Name a Python that has it with --python")
    verdict = decide(original, migrated)
    report = Report(verdict, original, migrated, bool(tf1_python), source.is_mapped)
    show(report.as_json() if form == "json" else report.as_text())
    ctx.exit(0 if verdict.is_same else 1)


def _program(path: Path, words: tuple[str, ...]) -> list[str]:
    """The script is found from the current folder, as Python would find it, or else from PATH."""
    name = words[0]
    if name == "-m" and words[1:]:
        return list(words)
    if name.startswith("-") or name.endswith(".ipynb") or re.fullmatch(r"(.*/)?python[\d.]*", name):
        raise CommandError(f"after -- comes a Python script, or -m and a module, and not {name}")
    for script in (Path(name), path / name):
        if script.is_file():
            return [str(real(script)), *words[1:]]
    raise CommandError(f"there is no script {name}, here or in {path}")


def _interpreter(name: str, option: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise CommandError(f"{option} takes a Python interpreter, and {name} cannot be run")


def _require_measure(original: Capture, tf1_python: str | None) -> None:
    """Without data from the original, there is nothing to hold the migration against."""
    option = "--tf1-python" if tf1_python else "--python"
    if "No module named 'tensorflow'" in (original.error or ""):
        raise CommandError(f"that Python has no TensorFlow. Name one that has it with {option}")
    if tf1_python and not (original.tensorflow or "1.").startswith("1."):
        raise CommandError(
            f"{option} needs TensorFlow 1.15, and {tf1_python} has {original.tensorflow}"
        )
    obstacles = [(pipeline, obstacle(pipeline)) for pipeline in original.pipelines]
    causes = [f"{p.name}: {why}" for p, why in obstacles if why and p.is_read and not p.skipped]
    if causes or original.error:
        for line in original.output.splitlines():
            show(f"  | {visible(line)}", err=True)
        raise CommandError(
            f"the original program failed: {causes[0] if causes else original.error}"
        )
    if all(why for _, why in obstacles):
        reasons = "; ".join(f"{pipeline.name}: {why}" for pipeline, why in obstacles)
        reasons = reasons or "it read from no queue or dataset before it trained or ended"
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
