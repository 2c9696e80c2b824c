"""Static checks for the faults that input pipelines commonly hide. One check a module."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Status

from .inspection import Check, Inspection


@cache
def all_checks() -> tuple[Check, ...]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return tuple(module.CHECK for module in modules if hasattr(module, "CHECK"))


def faults_in(project: Project) -> list[Finding]:
    inspection = Inspection(project)
    findings = {
        Finding(
            fault.at.module.path,
            fault.at.module.line(fault.at.node),
            check.name,
            Status.LEFT,
            f"{fault.cause}. You would see: {fault.symptom}",
            fault.fix,
        )
        for check in all_checks()
        for fault in check.find(inspection)
    }
    return sorted(finding for finding in findings if finding.path not in project.read_only)
