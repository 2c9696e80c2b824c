"""Which scripts run on a Session. Only outlines are read."""

import re
from typing import Protocol

from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.outline import Outline

NATIVE_START = "tfmigrate_compat.native.start"
_OPENING = re.compile(r"tf\.(\w+\.)?(\w*Session|Supervisor)|slim\.learning\.train")


class Outlined(Protocol):
    """A project, or the result of a rewrite."""

    @property
    def graph(self) -> ImportGraph: ...

    @property
    def outlines(self) -> dict[str, Outline]: ...


def opens_session(api: str) -> bool:
    return bool(_OPENING.fullmatch(api))


def has_session(outline: Outline) -> bool:
    return any(map(opens_session, outline.uses))


def scripts_of(project: Outlined) -> frozenset[str]:
    """The files that someone may run: those with a main guard, and those that none imports."""
    return frozenset(
        path
        for path, outline in project.outlines.items()
        if outline.usage.has_main_guard
        or not project.graph.importers[path]
        or any(map(opens_session, outline.usage.called_on_import))
    )


def session_scripts(project: Outlined) -> frozenset[str]:
    opening = [path for path, outline in project.outlines.items() if has_session(outline)]
    return project.graph.loading(opening) & scripts_of(project)
