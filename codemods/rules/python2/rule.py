"""Converts Python 2 programs."""

from tfmigrate.codemods.rules.rule import Phase
from tfmigrate.codemods.rules.rule_kinds import ReadingRule
from tfmigrate.codemods.syntax.editor import Editor

from . import RULE_NAME, evidence, old_syntax, programs


def _run(editor: Editor, plan: programs.Plan) -> None:
    from .conversion import convert  # fissix is slow to import.

    convert(editor, plan)


RULE = ReadingRule(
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
    scan=evidence.scan,
    plan=programs.plan,
    repair=old_syntax.repair,
)
