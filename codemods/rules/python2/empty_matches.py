"""The `empty-matches` rule: Python 3.7 began to split at empty matches, and to replace more."""

import ast
import re
import warnings
from re import _parser  # type: ignore[attr-defined]

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from .old_files import is_from_before_2020
from .uses import makers_of

_SHIM = "tfmigrate_compat.old_re"


def _survey(project: Project) -> dict[str, None]:
    return {
        path: None
        for path, outline in project.outlines.items()
        if outline.uses & {"re.split", "re.sub", "re.compile"}
        and is_from_before_2020(project, path)
    }


def _convert(editor: Editor, _: None) -> None:
    module = editor.module
    for node in module.tree.nodes(ast.Call):
        call = Place(module, node)
        name = call.called_method or call.called_api.removeprefix("re.")
        if name not in ("split", "sub") or is_spread(node) or not node.args:
            continue
        is_method = bool(call.called_method)
        if name == "sub" and is_constant(argument_at(node, 1 - is_method, "repl"), "", b""):
            continue
        if _is_sometimes_empty(call.receiver if is_method else call.at(node.args[0]), is_method):
            function = spell(editor, f"{_SHIM}:{name}", node)
            if is_method:
                editor.arguments(node).pass_receiver_to(function)
            else:
                editor.replace(node.func, function)
            editor.report(node, Status.CONVERTED, f"`{name}` treats empty matches as it did.")


def _is_sometimes_empty(pattern: Place, is_compiled: bool) -> bool:
    """A pattern that is always empty could not split before, so it is of a later day."""
    constants = Facts.of(pattern.module).constants
    for maker in makers_of(pattern):
        if maker.called_api == "re.compile" and maker.arguments:
            maker = maker.arguments[0]
        elif is_compiled:
            continue
        if isinstance(text := constants.of(maker), str | bytes):
            shortest, longest = _widths(text)
            if shortest == 0 < longest:
                return True
    return False


def _widths(pattern: str | bytes) -> tuple[int, int]:
    with warnings.catch_warnings(action="ignore"):
        try:
            shortest, longest = _parser.parse(pattern).getwidth()
        except (re.error, OverflowError, RecursionError):
            return 1, 1
    return shortest, longest


RULE = FileRule(
    name="empty-matches",
    phase=Phase.OLD_NAMES,
    summary="Keep what `re.split` and `re.sub` did with empty matches until Python 3.7.",
    explanation=(
        "A pattern such as `(\\W+)?` now splits a sentence into its letters. In a TF1 or Python 2 "
        "program, a call whose pattern can match both something and nothing goes to the shim."
    ),
    before="import re\n\nprint re.split(' *', line)\n",
    after="import re\nfrom tfmigrate_compat import old_re\n\nprint(old_re.split(' *', line))\n",
    example_rules=("python-2",),
    run=_convert,
    survey=_survey,
)
