"""From texts to a `Project`."""

from collections.abc import Collection, Mapping

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.engine.file_steps import Read, ReadJob, read_file
from tfmigrate.codemods.engine.mapper import IN_PROCESS, Mapper
from tfmigrate.codemods.rules import all_rules
from tfmigrate.codemods.syntax.source import Source


def read_files(texts: Mapping[str, str], rules: frozenset[str], mapper: Mapper) -> list[Read]:
    jobs = [ReadJob(Source(path, texts[path]), rules) for path in sorted(texts)]
    return list(mapper.map(read_file, jobs))


def project_of(files: list[Read], read_only: Collection[str] = ()) -> Project:
    """Of the files that could be parsed."""
    project = Project(
        {file.path: file.source for file in files if file.source},
        {file.path: file.outline for file in files if file.outline},
        frozenset(read_only),
    )
    project.resolve_borrowed_names()
    return project


def read_project(
    texts: Mapping[str, str], mapper: Mapper = IN_PROCESS, read_only: Collection[str] = ()
) -> tuple[list[Read], Project]:
    """For commands that rewrite nothing."""
    files = read_files(texts, frozenset(rule.name for rule in all_rules()), mapper)
    return files, project_of(files, read_only)
