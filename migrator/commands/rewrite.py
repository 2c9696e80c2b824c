"""`tfmigrate rewrite`."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from tfmigrate.codemods.analysis.programs.weighing import answers
from tfmigrate.codemods.findings import Dialect, PipelineId
from tfmigrate.codemods.rules import selection
from tfmigrate.commands.options import require_report_place, rule_names
from tfmigrate.errors import CommandError
from tfmigrate.history import History
from tfmigrate.layout import REPORT, STORE, common_folder, real
from tfmigrate.plan import Plan, make_plan
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.workspace import locate
from tfmigrate.reporting import diff
from tfmigrate.reporting.summary import Summary
from tfmigrate.reporting.terminal import say_waiting, show, visible
from tfmigrate.workers import Workers, default_jobs
from tfmigrate.writing.atomic import replace_all
from tfmigrate.writing.lock import locked

_SHIM_FILES = "The shim's files, which a diff sent to a pipe or a file holds in full:"


@click.command("rewrite")
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH...",
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--dry-run", is_flag=True, help="Write nothing; print a diff for `git apply`.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write a migrated copy to this new folder, and leave PATH as it is.",
)
@click.option(
    "--native", is_flag=True, help="Also replace Sessions by tf.function and GradientTape."
)
@click.option(
    "--redraw",
    is_flag=True,
    help="With --native: convert a seeded program even if it then draws other numbers.",
)
@click.option("-i", "--interactive", is_flag=True, help="Accept or skip each pipeline.")
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="FILE.html",
    help="Also write a page with the summary and side-by-side diffs.",
)
@click.option(
    "--select", multiple=True, metavar="RULES", callback=rule_names, help="Run only these rules."
)
@click.option(
    "--ignore", multiple=True, metavar="RULES", callback=rule_names, help="Skip these rules."
)
@click.option(
    "--from",
    "versions",
    multiple=True,
    metavar="VERSION",
    help="What the code was written for, where it does not show that: tf1, tf2, py2 or py3.",
)
@click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave matching files and folders as they are."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    help="With json, stdout holds one JSON report.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    default=default_jobs,
    help="Most processes to use.  [default: one a core, up to 8]",
)
@click.option("-v", "--verbose", is_flag=True, help="List every finding in the summary.")
@click.pass_context
def command(
    ctx: click.Context,
    paths: tuple[Path, ...],
    dry_run: bool,
    out: Path | None,
    native: bool,
    redraw: bool,
    interactive: bool,
    report: Path | None,
    select: list[str],
    ignore: list[str],
    versions: tuple[str, ...],
    exclude: tuple[str, ...],
    form: str,
    jobs: int,
    verbose: bool,
) -> None:
    """Migrate the code under PATH, in place.

    PATH is a folder, a Python file, a notebook or a requirements file. `tfmigrate undo` takes the
    changes back.

    Exits with 0 when nothing is left to do by hand, 1 when something is, and 2 on an error.
    """
    tree = locate(paths)
    if out and os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir())):
        raise CommandError(f"--out needs a new or empty folder, and {out} is not one")
    if redraw and not native:
        raise CommandError("--redraw needs --native")
    rules = selection(select, ignore, native, redraw)
    try:
        stated = answers(name for value in versions for name in value.split(","))
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="'--from'") from error
    if report:
        require_report_place(real(report))
    if not (dry_run or out):
        ctx.with_resource(locked(tree.projects, say_waiting))
    inputs = gather(tree, exclude)
    history = History(tree, inputs)
    known = history.knowledge(stated)
    pipelines = []
    skipped: set[PipelineId] = set()
    with Workers(jobs) as workers:
        plan = make_plan(tree, inputs, rules, workers, out is None, known=known)
        if interactive or report:
            from tfmigrate.codemods.engine.review import pipeline_changes
            from tfmigrate.reporting.interactive import ask_which_to_keep, ask_which_to_skip

            pipelines = pipeline_changes(plan.rewrite, rules, workers, are_asked=interactive)
            skipped = ask_which_to_skip(pipelines, tree.root) if interactive else skipped
        if skipped:
            plan = make_plan(tree, inputs, rules, workers, out is None, skipped, known)
        programs = plan.rewrite.ledger.native_changes
        if interactive and (kept := ask_which_to_keep(programs, tree.root)):
            plan = make_plan(tree, inputs, rules, workers, out is None, skipped | kept, known)

    if not dry_run:
        _write(plan, out, history, stated)
    base = _base(plan, paths)
    summary = Summary(plan, base, paths, dry_run, out)
    if report:
        from tfmigrate.reporting.html_report import html_report

        accepted = [pipeline for pipeline in pipelines if skipped.isdisjoint(pipeline.ids)]
        replace_all({real(report): html_report(summary, accepted).encode()})
    if form == "json":
        from tfmigrate.reporting.json_report import json_report

        show(json_report(plan, dry_run, native))
    else:
        if dry_run:
            _print_diff(plan, base)
        show(summary.text(verbose, _where_the_rest_is(summary)), err=True)
        if report:
            show(visible(f"Report: {report}"), err=True)
    ctx.exit(plan.exit_code)


def _write(plan: Plan, out: Path | None, history: History, stated: frozenset[Dialect]) -> None:
    if out:
        from tfmigrate.writing.copy import write_copy

        write_copy(plan, real(out))
    elif plan.changes or stated:
        from tfmigrate.writing.in_place import write_in_place

        write_in_place(plan, history.updates(plan, stated))


def _base(plan: Plan, paths: Sequence[Path]) -> Path:
    """Where the paths in the diff and the summary count from: here, if those given did."""
    here = [] if any(path.is_absolute() or ".." in path.parts for path in paths) else [Path.cwd()]
    given = common_folder([t if t.is_dir() else t.parent for t in plan.tree.targets])
    needed = [given, *(change.path for change in plan.changes)]
    for folder in (*here, given):
        if all(path.is_relative_to(folder) for path in needed):
            return folder
    return plan.tree.root


def _print_diff(plan: Plan, base: Path) -> None:
    if sys.stdout.isatty():
        for text in diff.coloured((c for c in plan.changes if not c.is_shim), base):
            show(text)
        if listed := diff.listed((c for c in plan.changes if c.is_shim), base):
            show("\n".join([click.style(_SHIM_FILES, bold=True), *listed, ""]))
    else:
        sys.stdout.buffer.writelines(diff.patch(plan.changes, base))
        sys.stdout.buffer.flush()


def _where_the_rest_is(summary: Summary) -> str:
    """A second run cannot repeat what the first one changed, so a long list is kept."""
    plan = summary.plan
    if summary.is_long and plan.changes and not summary.dry_run and not summary.out:
        report = (plan.tree.project_of(plan.changes[-1].path) or plan.tree.root) / STORE / REPORT
        with suppress(OSError):
            text = click.unstyle(summary.text(full=True))
            replace_all({report: f"{text}\n".encode()})
            return f"Every finding is listed in {os.path.relpath(report, summary.base)}."
    return "--verbose lists every finding."
