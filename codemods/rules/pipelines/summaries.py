"""The queues added summaries of their own. Without any, `merge_all()` gives None."""

import re

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

_MERGE_ALL = "tf.summary.merge_all"
_SUMMARY = re.compile(r"tf\.summary\.(scalar|image|histogram|audio|text)|slim\.summar.*")


def guard_merged_summaries(project: Project, rule: str, converted: set[str]) -> None:
    for path in sorted(project.graph.programs_with(converted) - project.read_only):
        if _MERGE_ALL not in project.outlines[path].uses:
            continue
        loaded = project.graph.programs_with([path])
        if any(_SUMMARY.fullmatch(use) for file in loaded for use in project.outlines[file].uses):
            continue
        editor = Editor(module := project.module(path))
        for node, qualified in module.references:
            call = module.tree.call_of(node)
            if call and api_name(qualified) == _MERGE_ALL and not call.args and not call.keywords:
                v1, empty = editor.imports.v1(node), layout.quote_of(module) * 2
                summaries = f"{v1}.get_collection({v1}.GraphKeys.SUMMARIES)"
                editor.replace(call, f"{v1}.summary.merge({summaries} or [{empty}])")
                message = "the queues held the only summaries, so the merged summary is now empty"
                editor.report(rule, call, Status.CHANGED, message)
        project.commit(editor)
