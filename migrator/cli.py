"""The `tfmigrate` command."""

import difflib
import re
import sys
import tokenize
from pathlib import Path

import click

from codemods.engine import rewrite_sources
from codemods.findings import Status

SHIM = "tfmigrate_compat"
COMPAT = Path(__file__).resolve().parent.parent / "compat"


@click.group()
def main() -> None:
    """Migrate TensorFlow 1 programs to current TensorFlow and tf.data."""


@main.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", is_flag=True)
def rewrite(path: Path, dry_run: bool) -> None:
    """Rewrite the Python files under PATH."""
    root = path if path.is_dir() else path.parent
    texts, encodings = {}, {}
    for file in root.rglob("*.py") if path.is_dir() else [path]:
        name = file.relative_to(root).as_posix()
        if SHIM not in name:
            try:
                with tokenize.open(file) as stream:
                    texts[name], encodings[name] = stream.read(), stream.encoding
            except (SyntaxError, UnicodeError) as error:
                click.echo(f"{name}: {error}", err=True)
    result = rewrite_sources(texts)
    shim_folders = set()
    for name, source in result.changed.items():
        if dry_run:
            old, new = texts[name].splitlines(True), source.text.splitlines(True)
            sys.stdout.writelines(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}"))
            continue
        (root / name).write_text(source.text, encodings[name])
        if re.search(SHIM, source.text):
            shim_folders |= {(root / user).parent for user in result.graph.loading([name])}
    for folder in shim_folders:
        for module in COMPAT.rglob("*.py"):
            target = folder / SHIM / module.relative_to(COMPAT)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(module.read_bytes())
    for report in result.pipelines:
        click.echo(f"{report.path}:{report.line}: {report.outcome} {report.reason}", err=True)
    for f in result.findings:
        if f.status is not Status.CONVERTED:
            click.echo(f"{f.path}:{f.line}: {f.status} [{f.rule}] {f.message} {f.fix}", err=True)
    statuses = {finding.status for finding in result.findings}
    sys.exit(2 if Status.ERROR in statuses else 1 if Status.LEFT in statuses else 0)
