"""`tfmigrate records`."""

import os
from pathlib import Path

import click

from tfmigrate.codemods.analysis.apis.expectations import Expectations
from tfmigrate.errors import CommandError
from tfmigrate.records import report
from tfmigrate.records.faults import faults_in
from tfmigrate.records.scan import expand, scan
from tfmigrate.reporting.progress import Progress
from tfmigrate.reporting.terminal import show


@click.command("records")
@click.argument("patterns", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--against",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="SCRIPT",
    help="Check the script's feature spec against the data. The script is not run.",
)
@click.option(
    "--batch-size",
    type=click.IntRange(min=1),
    metavar="N",
    help="Report if the files hold fewer records than this.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.pass_context
def command(
    ctx: click.Context,
    patterns: tuple[str, ...],
    against: Path | None,
    batch_size: int | None,
    form: str,
) -> None:
    """Count and check TFRecord files, and show their features.

    FILE may be a glob, and may be compressed with GZIP or ZLIB.

    Exits with 0 when the files are sound, 1 on a fault, and 2 on an error.
    """
    paths = expand(patterns)
    script = _expectations(against) if against else None
    with Progress(sum(map(os.path.getsize, paths)), "Reading") as progress:
        result = scan(paths, progress.advance, script)
    faults = faults_in(result, batch_size, script)
    show((report.as_json if form == "json" else report.as_text)(result, faults))
    ctx.exit(int(any(fault.status == "fault" for fault in faults)))


def _expectations(script: Path) -> Expectations:
    from tfmigrate.codemods.engine.specs import expectations_of
    from tfmigrate.reading.discovery import gather
    from tfmigrate.reading.workspace import locate

    if script.suffix not in (".py", ".ipynb"):
        raise CommandError(f"--against takes a Python file or a notebook, and {script} is neither")
    tree = locate([script.resolve()])
    inputs = gather(tree, [])
    for problem in inputs.findings:
        raise CommandError(f"{script}:{problem.line}: {problem.message}. {problem.fix}")
    try:
        found = expectations_of(inputs.texts, tree.name(tree.targets[0]))
    except SyntaxError as error:
        raise CommandError(f"{script}:{error.lineno}: {error.msg}") from error
    if not found.specs:
        why = "".join(
            f"; {path}:{line} does not show {what}" for path, line, what in found.unread[:1]
        )
        raise CommandError(f"found no feature spec to check in {script} or what it imports{why}")
    return found
