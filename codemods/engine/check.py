"""Checks a tree of sources without rewriting it."""

from collections.abc import Collection, Mapping

from tfmigrate.codemods.engine.file_steps import tuned_interpreter
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.engine.reading import read_project
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.formats.requirements import is_list
from tfmigrate.codemods.rules.checks import faults_in


def check_sources(
    texts: Mapping[str, str], mapper: Mapper = IN_PROCESS, read_only: Collection[str] = ()
) -> list[Finding]:
    with tuned_interpreter():
        code = {path: text for path, text in texts.items() if not is_list(path)}
        files, project = read_project(code, mapper, read_only)
        faults = faults_in(project)
    notebooks = {file.path: file.notebook for file in files if file.notebook}
    faults = [notebooks[f.path].place(f) if f.path in notebooks else f for f in faults]
    unread = [
        p for file in files if not file.source and file.path not in read_only for p in file.problems
    ]
    return sorted([*faults, *unread])
