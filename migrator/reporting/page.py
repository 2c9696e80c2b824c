"""The frame of an HTML page that needs no other file, and holds no script."""

import html
from collections.abc import Iterable
from pathlib import Path

from tfmigrate.reporting.terminal import visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def text(words: str) -> str:
    """Every string that is not the tool's own goes through here."""
    return html.escape(visible(words))


def page(title: str, body: Iterable[str]) -> str:
    head = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>tfmigrate: {text(title)}</title>",
        f"<style>{Path(__file__).with_name('report.css').read_text('utf-8')}</style></head><body>",
    ]
    return "\n".join([*head, *body, "</body></html>\n"])
