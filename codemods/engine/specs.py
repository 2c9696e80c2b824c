"""Reads what a script expects of its records, for `tfmigrate records --against`."""

from collections.abc import Mapping

from tfmigrate.codemods.analysis.apis.expectations import Expectations
from tfmigrate.codemods.analysis.apis.feature_specs import read_expectations
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.engine.reading import read_project


def expectations_of(texts: Mapping[str, str], script: str) -> Expectations:
    """Reads the script or, if it has no feature spec, the modules that it imports."""
    files, project = read_project(texts)
    if script not in project.sources:
        problem = next(file for file in files if file.path == script).problems[0]
        raise SyntaxError(problem.message, (script, problem.line, 0, ""))
    facts = Facts(project)
    found = read_expectations(facts, [project.module(script)])
    if found.specs or found.unread:
        return found
    return read_expectations(facts, map(project.module, sorted(project.graph.loaded_by(script))))
