import ast
from textwrap import dedent

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.outline import outline_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source

IMPORTS = "import sys\nimport numpy as np\nimport tensorflow as tf\n"


def probes(module):
    """The arguments of the `probe(...)` calls."""
    calls = module.tree.nodes(ast.Call)
    return [Place(module, c.args[0]) for c in calls if getattr(c.func, "id", "") == "probe"]


def probed(files):
    """The project's facts, and the argument of the `probe(...)` call in main.py."""
    sources = {path: Source(path, dedent(text)) for path, text in files.items()}
    project = Project(sources, {p: outline_of(Module(s)) for p, s in sources.items()})
    (place,) = probes(project.module("main.py"))
    return Facts(project), place


def probed_alone(text, *premises):
    """Like `probed`, for the facts of one file."""
    module = Module(Source("main.py", IMPORTS + dedent(text)))
    (place,) = probes(module)
    return Facts.of(module, *premises), place
