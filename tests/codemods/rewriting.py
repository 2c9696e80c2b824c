"""Run the engine on small programs written inside a test."""

from textwrap import dedent

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status


def rewrite_tree(files, rules=None):
    """Returns every file's new text and the result, having checked that a second run is idle."""
    texts = {path: dedent(text).lstrip("\n") for path, text in files.items()}
    result = rewrite_sources(texts, rules)
    assert [f for f in result.findings if f.status is Status.ERROR] == []
    texts |= {path: source.text for path, source in result.changed.items()}
    assert {p: s.text for p, s in rewrite_sources(texts, rules).changed.items()} == {}
    return texts, result


def rewrite(text, rules=None):
    texts, result = rewrite_tree({"main.py": text}, rules)
    return texts["main.py"], result
