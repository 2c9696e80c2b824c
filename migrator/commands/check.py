"""`tfmigrate check`."""

import json
import os
from dataclasses import asdict
from pathlib import Path

import click

from tfmigrate.codemods.engine.check import check_sources
from tfmigrate.codemods.findings import Finding, Status, exit_code
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.workspace import locate
from tfmigrate.reporting.terminal import counted, show, visible, wrapped
from tfmigrate.workers import Workers, default_jobs


@click.command("check")
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH...",
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--exclude", multiple=True, metavar="GLOB", help="Skip matching files and folders.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.pass_context
def command(
    ctx: click.Context, paths: tuple[Path, ...], exclude: tuple[str, ...], form: str
) -> None:
    """Name the faults that input pipelines commonly hide, in old or migrated code.

    Nothing is run or written. Exits with 0 when no fault is found, 1 on a fault, and 2 on an error.
    """
    tree = locate(paths)
    inputs = gather(tree, exclude)
    texts = {name: file.text for name, file in inputs.files.items()}
    with Workers(default_jobs()) as workers:
        findings = sorted([*inputs.findings, *check_sources(texts, workers, inputs.read_only)])
    code = exit_code(findings)
    if form == "json":
        show(json.dumps({"exit_code": code, "findings": list(map(asdict, findings))}, indent=2))
    else:
        faults = sum(finding.status is Status.LEFT for finding in findings)
        files = counted(len(texts) - len(inputs.read_only), "file")
        entries = [_entry(tree.root, finding) for finding in findings]
        show("\n\n".join([*entries, f"{counted(faults, 'fault')} in {files}"]))
    ctx.exit(code)


def _entry(root: Path, finding: Finding) -> str:
    place = visible(f"{os.path.relpath(root / finding.path)}:{finding.line}")
    lines = [
        f"{click.style(place, bold=True)} [{finding.rule}]",
        *wrapped(finding.message, "  ", "  "),
    ]
    return "\n".join(lines + (wrapped(f"Fix: {finding.fix}", "  ", "    ") if finding.fix else []))
