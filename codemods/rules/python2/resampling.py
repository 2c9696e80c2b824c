"""The `pillow-resize` rule: until Pillow 7, `resize` took the nearest pixel by default."""

import ast

from tfmigrate.codemods.analysis.arguments import is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.formats.pins import folders_above
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from .old_files import is_from_before_2020, is_python2
from .uses import makers_of

NAME = "pillow-resize"
_GIVE_IMAGES = {"convert", "copy", "crop", "filter", "resize", "rotate", "transpose"}
_DOUBT = (
    "`resize` takes no filter here. Pillow took the nearest pixel until 2020, and interpolates "
    "since. Nothing shows which this program had."
)
_FIX = "Pass `Image.NEAREST` for label maps, and to match a model trained before Pillow 7."


def _survey(project: Project) -> dict[str, str]:
    """For each old file that may resize an image, what shows an old Pillow, if anything."""
    outlines = project.outlines
    resizing = {path for path, outline in outlines.items() if "resize" in outline.attributes}
    users = (p for p, o in outlines.items() if any(t.split(".")[0] == "PIL" for t in o.imports))
    found = {}
    for path in sorted(resizing and resizing & project.graph.programs_with(users)):
        if not is_from_before_2020(project, path):
            continue
        if is_python2(project, path):
            found[path] = "Python 2"
        else:
            pinned = project.background.old_pillow
            reason = next((pinned[f] for f in folders_above(path) if f in pinned), None)
            if reason != "":
                found[path] = reason or ""
    return found


def _convert(editor: Editor, reason: str) -> None:
    module = editor.module
    for node in module.tree.nodes(ast.Call):
        call = Place(module, node)
        if call.called_method != "resize" or not _has_only_a_size(call, node):
            continue
        if not reason:
            if _is_image(call.receiver):
                editor.report(node, Status.CHANGED, _DOUBT, _FIX)
            continue
        if _is_image(call.receiver):
            nearest = spell(editor, "PIL.Image:NEAREST", node)
            editor.arguments(node).add(nearest, "resample" if node.keywords else None)
        else:
            function = spell(editor, "tfmigrate_compat.pillow6:resize", node)
            editor.arguments(node).pass_receiver_to(function)
        message = f"`resize` still takes the nearest pixel: {reason} shows a Pillow before 7."
        editor.report(node, Status.CONVERTED, message)


def _has_only_a_size(call: Place, node: ast.Call) -> bool:
    """An array's `resize` gives nothing, so it stands alone."""
    is_own = Facts.of(call.module).values.is_own_object(call.receiver)
    has_filter = len(node.args) > 1 or any(k.arg not in ("size", "box") for k in node.keywords)
    is_used = bool(call.arguments) and not isinstance(call.parent, ast.Expr)
    return is_used and not (is_own or has_filter or is_spread(node))


def _is_image(value: Place) -> bool:
    pending, seen = [value], set[Place]()
    for each in pending:
        for maker in set(makers_of(each)) - seen:
            seen.add(maker)
            if maker.called_method in _GIVE_IMAGES:
                pending.append(maker.receiver)
            elif not maker.called_api.startswith("PIL."):
                return False
    return True


RULE = FileRule(
    name=NAME,
    phase=Phase.OLD_NAMES,
    summary="Keep the nearest pixel as the default of Pillow's `resize`.",
    explanation=(
        "Pillow 7 began to interpolate, which mixes the classes of a label map. Where Python 2 or "
        "a pin shows an older Pillow, the call gets its old filter. In other TF1 programs it is "
        "listed in the summary."
    ),
    before="from PIL import Image\n\nprint Image.open('a.png').resize((8, 8))\n",
    after="from PIL import Image\n\nprint(Image.open('a.png').resize((8, 8), Image.NEAREST))\n",
    example_rules=("python-2",),
    run=_convert,
    survey=_survey,
)
