"""`verify --report`: both loss curves and the largest differences, on one page."""

import math
from collections.abc import Iterator

from tfmigrate.reporting.page import page, text
from tfmigrate.verify.model import Gap
from tfmigrate.verify.report import Report

_WIDTH, _HEIGHT, _LEFT, _MARGIN = 720, 280, 80, 28
_SIDES = ("original", "migrated")


def html_page(report: Report, command: str) -> str:
    model = report.verdict.model
    body = [f"<h1>{text(report.headline)}</h1>", f"<p><code>{text(command)}</code></p>"]
    if model.difference:
        body.append(f"<p>First difference: {text(str(model.difference))}</p>")
    body += ["<h2>Loss</h2>", *_curves(model.losses)]
    body += ["<h2>Largest differences</h2>", *_gaps(model.largest, bool(model.compared))]
    lines = map(text, report.as_plain_text().splitlines())
    body += ["<h2>The whole result</h2>", "<pre>", *lines, "</pre>"]
    return page(f"verify {command}", body)


def _curves(losses: list[list[float | None]]) -> Iterator[str]:
    curves = [
        [
            (step, loss)
            for step, loss in enumerate(side, 1)
            if loss is not None and math.isfinite(loss)
        ]
        for side in losses
    ]
    values = [loss for curve in curves for _, loss in curve]
    if not values:
        yield "<p>No training step gave a finite loss.</p>"
        return
    low, high, last = min(values), max(values), max(map(len, losses))

    def x(step: int) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - _MARGIN) * (step - 1) / max(last - 1, 1), 1)

    def y(loss: float) -> float:
        share = (high - loss) / (high - low) if high > low else 0.5
        return round(_MARGIN + (_HEIGHT - 3 * _MARGIN) * share, 1)

    yield f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="The loss at each step">'
    for loss in sorted({low, (low + high) / 2, high}):
        yield f'<path class="grid" d="M{_LEFT} {y(loss)}H{_WIDTH - _MARGIN}"/>'
        yield f'<text x="{_LEFT - 10}" y="{y(loss) + 4}" text-anchor="end">{loss:.5g}</text>'
    for step in range(1, last + 1, math.ceil(last / 12)):
        yield f'<text x="{x(step)}" y="{_HEIGHT - 34}" text-anchor="middle">{step}</text>'
    for index, (side, curve) in enumerate(zip(_SIDES, curves, strict=True)):
        points = " ".join(f"{x(step)},{y(loss)}" for step, loss in curve)
        left = _LEFT + 130 * index
        yield f'<g class="{side}"><polyline points="{points}"/>'
        yield from (f'<circle cx="{x(step)}" cy="{y(loss)}" r="2"/>' for step, loss in curve)
        yield f'<path d="M{left} {_HEIGHT - 12}h30"/></g>'
        yield f'<text x="{left + 38}" y="{_HEIGHT - 8}">{side}</text>'
    yield "</svg>"
    yield "<details><summary>As numbers</summary><table>" + _row(["Step", *_SIDES], "th")
    for step in range(last):
        found = (side[step] if step < len(side) else None for side in losses)
        yield _row([str(step + 1), *("" if loss is None else f"{loss:.8g}" for loss in found)])
    yield "</table></details>"


def _gaps(gaps: list[Gap], is_compared: bool) -> Iterator[str]:
    if not gaps:
        said = "Every value was equal to the last bit." if is_compared else "No step was compared."
        yield f"<p>{said}</p>"
        return
    titles = ["What", "Made at", "When", "Original", "Migrated", "Share of the tolerance"]
    yield "<table>" + _row(titles, "th")
    for gap in gaps:
        what = f"{gap.subject}, {gap.aspect}" + (f" at {gap.index}" if gap.index else "")
        share = f"{gap.share:,.1%}" if math.isfinite(gap.share) else "must be equal"
        cells = [what, gap.place or "", gap.step, str(gap.expected), str(gap.actual), share]
        yield _row(cells, is_marked=gap.share > 1)
    yield "</table>"


def _row(cells: list[str], tag: str = "td", is_marked: bool = False) -> str:
    start = '<tr class="removed">' if is_marked else "<tr>"
    return start + "".join(f"<{tag}>{text(cell)}</{tag}>" for cell in cells) + "</tr>"
