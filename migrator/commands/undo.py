"""`tfmigrate undo`."""

import os
from pathlib import Path

import click

from tfmigrate.layout import SHIM
from tfmigrate.reporting.terminal import counted, show, visible
from tfmigrate.writing.undo import undo


@click.command("undo")
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path)
)
@click.pass_context
def command(ctx: click.Context, paths: tuple[Path, ...]) -> None:
    """Restore the files under PATH to what they were before any rewrite.

    A file that you have edited since is named and not overwritten, and the exit code is then 1.
    """
    outcome = undo(paths)
    lines = [
        f"Restored {counted(len(outcome.restored), 'file')} "
        f"and removed {counted(len(outcome.removed), 'added file')}."
    ]
    for path in outcome.edited:
        state = (
            "was edited between two rewrites, and is back at your edited version"
            if path in outcome.restored
            else "was edited since the rewrite, and stays as it is"
        )
        lines.append(
            f"{os.path.relpath(path) if path.is_relative_to(Path.cwd()) else path} {state}."
        )
    if outcome.edited:
        lines.append("To get an original back, move your version away and run undo again.")
    if outcome.still_rewritten:
        lines.append(f"Still rewritten elsewhere: {counted(outcome.still_rewritten, 'file')}.")
    if outcome.shim_stays:
        lines.append(f"{SHIM} stays, because a file that was not restored imports it.")
    show("\n".join(map(visible, lines)), err=True)
    ctx.exit(1 if outcome.edited else 0)
