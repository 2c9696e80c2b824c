"""A fault in a rule costs that rule's changes, and the run goes on."""

import traceback
from pathlib import PurePath

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Status


def crash_findings(rule: str, project: Project, error: Exception) -> list[Finding]:
    """One finding, at the project's first file; none if every file is read-only."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__}: {error} at {PurePath(frame.filename).name}:{frame.lineno}"
    others = " or those connected to it" if len(project.sources) > 1 else ""
    message = f"Internal error: this rule made no change to this file{others} ({cause})."
    paths = sorted(project.sources.keys() - project.read_only)[:1]
    return [
        Finding(path, 1, rule, Status.LEFT, message, "Make this change by hand.") for path in paths
    ]
