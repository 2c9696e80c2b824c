"""Checks a tree of sources without rewriting it."""

from collections.abc import Collection, Mapping

from codemods.checks import faults_in
from codemods.engine import Mapper
from codemods.file_steps import Read, read_file, tuned_interpreter
from codemods.findings import Finding
from codemods.project import Project
from codemods.requirements import is_list
from codemods.rules import all_rules
from codemods.syntax.source import Source


def check_sources(
    texts: Mapping[str, str], mapper: Mapper = map, read_only: Collection[str] = ()
) -> list[Finding]:
    rules = frozenset(rule.name for rule in all_rules())
    jobs = [(Source(path, texts[path]), rules) for path in sorted(texts) if not is_list(path)]
    with tuned_interpreter():
        files: list[Read] = list(mapper(read_file, jobs))
        sources = {file.path: file.source for file in files if file.source}
        outlines = {file.path: file.outline for file in files if file.outline}
        faults = faults_in(Project(sources, outlines, rules, frozenset(read_only)))
    notebooks = {file.path: file.notebook for file in files if file.notebook}
    faults = [notebooks[f.path].place(f) if f.path in notebooks else f for f in faults]
    unread = [
        p for file in files if not file.source and file.path not in read_only for p in file.problems
    ]
    return sorted([*faults, *unread])
