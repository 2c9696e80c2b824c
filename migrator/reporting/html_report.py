"""`--report`: one page that needs no other file, and holds no script."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from tfmigrate.codemods.engine.review import PipelineChange
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.reporting.diff import hunks
from tfmigrate.reporting.page import page
from tfmigrate.reporting.page import text as _text
from tfmigrate.reporting.summary import OUTCOMES, SECTIONS, Summary

_MOST_OPEN = 20  # With more files than this, each starts folded.
_LONGEST_CONTEXT = 500  # A notebook's line can be a whole image.


def html_report(summary: Summary, pipelines: Sequence[PipelineChange]) -> str:
    plan = summary.plan
    anchors = {name: f"file-{number}" for number, name in enumerate(sorted(plan.rewrite.changed))}
    sections = [
        (title, sum(map(len, groups)), _findings(summary, groups, anchors))
        for status, title, _, _ in reversed(SECTIONS)
        if (groups := summary.groups[status])
    ]
    shim = [plan.tree.name(change.path) for change in plan.changes if change.is_shim]
    sections += [
        ("Pipelines", len(pipelines), _pipelines(summary, pipelines)),
        ("Files", len(anchors), _files(summary, anchors)),
        ("Shim files", len(shim), (f"<p><code>{_text(name)}</code></p>" for name in shim)),
    ]
    sections = [section for section in sections if section[1]]
    headline, *details = summary.converted()
    if not (summary.groups[Status.LEFT] or summary.groups[Status.ERROR]):
        details.append("Nothing is left to do by hand.")
    parts = [
        f"<h1>{_text(f'{plan.tree.root.name}: {headline}')}</h1>",
        *(f"<p>{_text(line)}</p>" for line in [*details, *summary.next_steps()]),
        "<nav>",
        *(f'<a href="#part-{i}">{title} ({n:,})</a>' for i, (title, n, _) in enumerate(sections)),
        "</nav>",
    ]
    for index, (title, _, body) in enumerate(sections):
        parts += [f'<section id="part-{index}"><h2>{title}</h2>', *body, "</section>"]
    return page(plan.tree.root.name, parts)


def _findings(
    summary: Summary, groups: list[list[Finding]], anchors: dict[str, str]
) -> Iterator[str]:
    def link(finding: Finding) -> str:
        place = f"<code>{_text(summary.place(finding.path, finding.line))}</code>"
        anchor = anchors.get(finding.path)
        return f'<a href="#{anchor}">{place}</a>' if anchor else place

    yield "<ul>"
    for group in groups:
        first = group[0]
        yield f'<li>{", ".join(map(link, group))} <span class="rule">{_text(first.rule)}</span>'
        yield f"<p>{_text(summary.with_places(first.message))}</p>"
        if first.fix:
            yield f"<p><b>Fix:</b> {_text(summary.with_places(first.fix))}</p>"
        yield "</li>"
    yield "</ul>"


def _pipelines(summary: Summary, pipelines: Sequence[PipelineChange]) -> Iterator[str]:
    yield "<p>Each pipeline's own change, across its files, before names are updated.</p>"
    for pipeline in pipelines:
        places = ", ".join(summary.place(report.path, report.line) for report in pipeline.reports)
        title = _text(f"{places}: {OUTCOMES[pipeline.outcome]}")
        yield f"<details{_open(len(pipelines))}><summary>{title}</summary>"
        for path, before in pipeline.before.items():
            yield from _side_by_side(path, before, pipeline.after[path])
        yield "</details>"


def _files(summary: Summary, anchors: dict[str, str]) -> Iterator[str]:
    plan = summary.plan
    for name, anchor in anchors.items():
        yield f'<details id="{anchor}"{_open(len(anchors))}><summary>{_text(name)}</summary>'
        yield from _side_by_side(
            name, plan.inputs.files[name].text, plan.rewrite.changed[name].text
        )
        yield "</details>"


def _open(count: int) -> str:
    return " open" if count <= _MOST_OPEN else ""


def _side_by_side(name: str, before: str, after: str) -> Iterator[str]:
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))

    def cells(lines: list[str], index: int | None, kind: str = "") -> str:
        if index is None:
            return '<td class="none"></td><td class="none"></td>'
        line = lines[index]
        if not kind and len(line) > _LONGEST_CONTEXT:
            line = f"{line[:_LONGEST_CONTEXT]} ..."
        return f'<td class="number {kind}">{index + 1}</td><td class="{kind}">{_text(line)}</td>'

    def unchanged(start: int, stop: int, shift: int) -> Iterator[str]:
        return (f"<tr>{cells(old, i)}{cells(new, i + shift)}</tr>" for i in range(start, stop))

    yield '<table><col class="number"><col><col class="number"><col>'
    yield f'<tr><th colspan="2">Before: {_text(name)}</th><th colspan="2">After</th></tr>'
    for hunk in hunks(old, new):
        if position := hunk.old.start:
            yield '<tr><td class="gap" colspan="4">...</td></tr>'
        for removed, added in hunk.gaps:
            yield from unchanged(position, removed.start, added.start - removed.start)
            for i, j in zip_longest(removed, added):
                yield f"<tr>{cells(old, i, 'removed')}{cells(new, j, 'added')}</tr>"
            position = removed.stop
        yield from unchanged(position, hunk.old.stop, hunk.new.stop - hunk.old.stop)
    yield "</table>"
