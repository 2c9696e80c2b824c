"""Makes a program eager if all that its Session does is to drain data."""

import ast
import re
from collections.abc import Collection

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.graph_api import needs_graph
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.seeds import is_seeded
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.scopes import Function

from .drains import NotADrainError, dataset_of, iterator_makers, read_drain, require
from .eager_loop import write_eager

_MAX_SESSIONS = 16  # Each takes a parse of the file.
_GRAPH_MAKERS = ("tf.Graph", "tf.reset_default_graph")
SESSIONS = ("tf.Session", "tf.InteractiveSession")
_PART_OF_A_DRAIN = re.compile(
    r"tf\.(\w*Session|\w*_initializer|initialize_\w+|group|Graph|reset_default_graph|data\.make_one.*)"
)
_ALSO_GRAPH = re.compile(
    r"tf\.(Graph|Variable|\w*(\.\w+)*set_\w*seed|contrib\.(?!data).*)|slim\..*"
)
_SHAPE_VALUE = re.compile(r"\]\s*\.value\b|\.dims\b")


def make_eager(project: Project, rule: str) -> None:
    for path, outline in list(project.outlines.items()):
        if outline.uses.isdisjoint(SESSIONS) or path in project.read_only:
            continue
        related = project.graph.programs_with([path])
        outlines = [project.outlines[file] for file in related]
        if not any("make_one_shot_iterator" in each.attributes for each in outlines):
            continue
        uses = {use for each in outlines for use in each.uses}
        if any(_is_graph_name(use) and not _PART_OF_A_DRAIN.fullmatch(use) for use in uses):
            continue
        draft = project.draft()
        try:
            _convert(draft, path, related, rule)
        except NotADrainError:
            continue
        draft.bound_together.append(related)
        project.adopt(draft)


def _is_graph_name(api: str) -> bool:
    return needs_graph(api) or _ALSO_GRAPH.fullmatch(api) is not None


def _convert(draft: Project, path: str, related: frozenset[str], rule: str) -> None:
    _return_datasets(draft, related, rule)
    context = Facts(draft)
    # Shapes have no `.value` eagerly, and a seeded shuffle gives another order.
    require(not any(_SHAPE_VALUE.search(draft.sources[file].text) for file in related))
    require(not _has_seeded_shuffle(draft, context, related))
    require(not any(_compares_tensors(draft, context, file) for file in related))
    _drop_graphs(draft, path)
    require(len(_calls_of(draft.module(path), SESSIONS)) <= _MAX_SESSIONS)
    while sessions := _calls_of(draft.module(path), SESSIONS):
        editor = Editor(draft.module(path))
        write_eager(Facts(draft), editor, read_drain(sessions[0]))
        message = "the Session only read data: now an eager loop"
        editor.report(rule, sessions[0].node, Status.CONVERTED, message)
        draft.commit(editor)
    for file in related:
        outline = draft.outlines[file]
        require(not any(map(_is_graph_name, outline.uses)))
        require(not _fetches_remain(draft, file))
        require(not any(re.fullmatch(r"make_\w+_iterator", name) for name in outline.attributes))


def _fetches_remain(draft: Project, path: str) -> bool:
    """An `eval()` that no Session accounted for would fail eagerly."""
    if "eval" not in draft.outlines[path].attributes:
        return False
    module = draft.module(path)
    return any(Place(module, call).called_method == "eval" for call in module.tree.nodes(ast.Call))


def _calls_of(module: Module, names: Collection[str]) -> list[Place]:
    references = (node for node, qualified in module.references if api_name(qualified) in names)
    return [Place(module, call) for call in map(module.tree.call_of, references) if call]


def _drop_graphs(draft: Project, path: str) -> None:
    """`with tf.Graph().as_default():` and `tf.reset_default_graph()` only kept graphs apart."""
    editor = Editor(module := draft.module(path))
    for call in _calls_of(module, _GRAPH_MAKERS):
        block = call.statement
        if (
            isinstance(block, ast.With)
            and len(block.items) == 1
            and not block.items[0].optional_vars
        ):
            require(
                call.node in ast.walk(block.items[0])
                and layout.owns_its_lines(module, block.body[0])
            )
            editor.edits += layout.unwrap(module, block)
        else:
            require(isinstance(call.parent, ast.Expr))
            editor.remove(block)
    draft.commit(editor)


def _has_seeded_shuffle(draft: Project, context: Facts, related: frozenset[str]) -> bool:
    modules = (
        draft.module(file) for file in related if "shuffle" in draft.outlines[file].attributes
    )
    return any(
        Place(module, call).called_method == "shuffle"
        and is_seeded(context.values, Place(module, call))
        for module in modules
        for call in module.tree.nodes(ast.Call)
    )


def _compares_tensors(draft: Project, context: Facts, path: str) -> bool:
    """`tensor == 1` was False in TF1, and is elementwise eagerly."""
    if not any(use.startswith("tf.") for use in draft.outlines[path].uses):
        return False
    module = draft.module(path)
    for comparison in module.tree.nodes(ast.Compare):
        if any(isinstance(operator, ast.Eq | ast.NotEq) for operator in comparison.ops):
            for side in (Place(module, s) for s in [comparison.left, *comparison.comparators]):
                if Kind.TENSOR in context.types.of(side).kinds or _is_from_callback(context, side):
                    return True
    return False


def _is_from_callback(context: Facts, value: Place) -> bool:
    """A parameter that the dataset fills, or an item of one."""
    while isinstance(value.node, ast.Subscript):
        value = value.at(value.node.value)
    for origin in context.values.origins(value):
        if isinstance(origin.node, ast.arg):
            function = origin.module.tree.parents[origin.module.tree.parents[origin.node]]
            if (
                not isinstance(function, Function)
                or context.values.callers(origin.at(function)).others
            ):
                return getattr(function, "name", "") != "main"
    return False


def _return_datasets(draft: Project, related: frozenset[str], rule: str) -> None:
    """A function that ends by returning `get_next()` returns the dataset, and callers take it."""
    context = Facts(draft)
    editors: dict[str, Editor] = {}

    def editor_of(place: Place) -> Editor:
        require(place.module.path not in draft.read_only)
        return editors.setdefault(place.module.path, Editor(place.module))

    for file in related:
        if "make_one_shot_iterator" not in draft.outlines[file].attributes:
            continue
        for maker in iterator_makers(draft.module(file)):
            ending = _returning_statements(maker)
            if not ending:
                continue
            function, editor = maker.at(maker.body), editor_of(maker)
            require(isinstance(function.node, Function) and not function.node.decorator_list)
            callers = context.values.callers(function)
            calls = callers.calls
            require(calls and not callers.others)
            require(all(context.values.callees(call) == [function] for call in calls))
            editor.replace(ending[-1], f"return {maker.module.code(dataset_of(maker))}")
            for statement in ending[:-1]:
                editor.remove(statement)
            for call in calls:
                start = f"{editor_of(call).imports.v1(call.node)}.data.make_one_shot_iterator"
                editor_of(call).replace(call.node, f"{start}({call.code}).get_next()")
            name = getattr(function.node, "name", "")
            message = f"`{name}` now returns a tf.data.Dataset in place of its next element"
            editor.report(
                rule, function.node, Status.CHANGED, message, "Update callers outside this tree."
            )
    for editor in editors.values():
        draft.commit(editor)


def _returning_statements(maker: Place) -> list[ast.stmt]:
    """The statements from making the iterator to returning its element, if that is all they do."""
    block = maker.module.tree.block(maker.statement)
    ending = block[block.index(maker.statement) :]
    if not isinstance(ending[-1], ast.Return) or not all(
        type(s) is ast.Assign for s in ending[:-1]
    ):
        return []
    # Write each assignment into the next statement, and see whether only `get_next()` is left.
    code = ast.unparse(ending[-1].value or ast.Pass())
    for statement in reversed(ending[:-1]):
        assert isinstance(statement, ast.Assign)
        target, value = ast.unparse(statement.targets[0]), ast.unparse(statement.value)
        if code not in (target, f"{target}.get_next()"):
            return []
        code = value + code.removeprefix(target)
    return ending if code == f"{ast.unparse(maker.node)}.get_next()" else []
