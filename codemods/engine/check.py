"""Checks a tree of sources without rewriting it."""

from collections.abc import Collection, Mapping

from tfmigrate.codemods.engine.interpreter import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.passes import check_findings
from tfmigrate.codemods.engine.reading import read_project
from tfmigrate.codemods.engine.rewrite import holds_code
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.rules.rule import Check


def check_sources(
    texts: Mapping[str, str], mapper: Mapper = IN_PROCESS, read_only: Collection[str] = ()
) -> list[Finding]:
    """What every check finds, and an error for each file that cannot be read."""
    with tuned_interpreter():
        code = {path: text for path, text in texts.items() if holds_code(path)}
        files, project = read_project(code, mapper, read_only)
        faults = check_findings((rule for rule in all_rules() if isinstance(rule, Check)), project)
    notebooks = {file.path: file.notebook for file in files if file.notebook}
    faults = [notebooks[f.path].place(f) if f.path in notebooks else f for f in faults]
    unread = [file for file in files if not file.source and file.path not in read_only]
    return sorted({*faults, *(problem for file in unread for problem in file.problems)})
