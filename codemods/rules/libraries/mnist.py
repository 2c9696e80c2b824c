"""Replaces the MNIST loader of TensorFlow's tutorials."""

import re

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name
from tfmigrate.codemods.syntax.moved_names import move_names

_SHIM = "tfmigrate_compat.mnist"
_LEARN = r"tf\.contrib\.learn(?:\.python(?:\.learn)?)?\.datasets"
_MODULE = re.compile(rf"tf\.examples\.tutorials\.mnist(?:\.input_data|\.mnist)?|{_LEARN}\.mnist")
_FUNCTION = re.compile(rf"{_LEARN}\.(?:(load_dataset)|base\.(maybe_download|Datasets))")


def _run(editor: Editor, _: None) -> None:
    module, facts = editor.module, Facts.of(editor.module)
    names = [
        argument_at(call, 0, "name")
        for node, qualified in module.references
        if qualified.endswith(".datasets.load_dataset") and (call := module.tree.call_of(node))
    ]
    other_data = not all(name and facts.constants.of(facts.at(name)) == "mnist" for name in names)

    def moves(qualified: str) -> str | None:
        name = api_name(qualified)
        if (match := _FUNCTION.fullmatch(name)) and not (match[1] and other_data):
            return f"{_SHIM}:{match[1] or match[2]}"
        return f"{_SHIM}:" if _MODULE.fullmatch(name) else None

    for node, old in move_names(editor, moves):
        editor.report(node, Status.CONVERTED, f"`{old}` now comes from the shim.")


def _is_wanted(name: str) -> object:
    return "tutorials.mnist" in name or (".datasets" in name and re.match(_LEARN, api_name(name)))


RULE = FileRule(
    name="mnist",
    phase=Phase.OLD_NAMES,
    summary="Replace the MNIST loader of the tutorials.",
    explanation=(
        "`tensorflow.examples.tutorials.mnist`, and the same loader in `contrib.learn.datasets`, "
        "come from the shim: the same files, splits, scaling and order of batches."
    ),
    before="from tensorflow.examples.tutorials.mnist import input_data\n",
    after="from tfmigrate_compat import mnist as input_data\n",
    run=_run,
    survey=lambda project: dict.fromkeys(project.files_naming(_is_wanted)),
)
