"""Which files ran on the Python and the libraries of TF1's day."""

from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.programs.weighing import PYTHON
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect


def is_python2(project: Project, path: str) -> bool:
    ruling = project.rulings.get(PYTHON.subject, {}).get(path)
    return ruling is not None and ruling.dialect is Dialect.PY2


def is_from_before_2020(project: Project, path: str) -> bool:
    """Not what its owner has added or edited since a rewrite: that may be meant for today's."""
    is_old = is_python2(project, path) or programs_of(project).dialects[path] is Dialect.TF1
    past = project.background.past.get(path)
    is_edited = past is not None and bool(past.applied) and past.is_edited
    return is_old and not (is_edited or path in project.newcomers)
