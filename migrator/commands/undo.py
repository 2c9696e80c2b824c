"""`tfmigrate undo`."""

import os
from pathlib import Path

import click

from tfmigrate.layout import SHIM, real
from tfmigrate.reporting.terminal import counted, say_waiting, show, visible
from tfmigrate.writing.lock import locked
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
    with locked((real(path if path.is_dir() else path.parent) for path in paths), say_waiting):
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
        lines.append(f"{_shown(path)} {state}.")
    if outcome.edited:
        lines.append("To get an original back, move your version away and run undo again.")
    if outcome.still_rewritten:
        lines.append(f"Still rewritten elsewhere: {counted(outcome.still_rewritten, 'file')}.")
    if users := outcome.shim_users:
        others = f" and {counted(len(users) - 1, 'other file')}" if len(users) > 1 else ""
        lines.append(f"{SHIM} stays, because it is still imported by {_shown(users[0])}{others}.")
    show("\n".join(map(visible, lines)), err=True)
    ctx.exit(1 if outcome.edited else 0)


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
