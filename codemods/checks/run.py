"""Checks a tree of sources without rewriting it."""

from collections.abc import Collection, Mapping

from codemods.checks import faults_in
from codemods.file_steps import tuned_interpreter
from codemods.findings import Finding
from codemods.mapper import IN_PROCESS, Mapper
from codemods.reading import read_project
from codemods.requirements import is_list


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
