"""Converts Python 2 programs."""

from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

from . import RULE_NAME, evidence, old_syntax, programs


def _scan(module: Module) -> evidence.VersionSigns:
    return evidence.scan(module, module.source.repaired)


def _run(editor: Editor, plan: programs.Verdict) -> None:
    from .conversion import convert  # fissix is slow to import.

    convert(editor, plan)


RULE = FileRule(
    name=RULE_NAME,
    phase=Phase.PYTHON2,
    summary="Convert Python 2 programs, with the same numbers.",
    explanation=(
        "A program is Python 2 if one of its files cannot run on Python 3. Then all its files get "
        "fissix's fixes, explicit relative imports, and a `/` that still floors integers: `//` "
        "where the source shows the types, else `python2.div`. Python 3 code is never touched."
    ),
    before="for step in xrange(len('abcde') / 2):\n    print 'step', step\n",
    after="for step in range(len('abcde') // 2):\n    print('step', step)\n",
    run=_run,
    scan=_scan,
    survey=lambda project: programs.plan(project, project.scanned(_scan)),
    repair=old_syntax.repair,
)
