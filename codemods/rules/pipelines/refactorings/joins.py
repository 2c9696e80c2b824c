"""`*_join` over copies of one input becomes that input, read in parallel."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import QUEUE_PRODUCERS
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor

from ..analysis.code import TF, code_of, operand
from ..analysis.sinks import layout_of
from ..analysis.trace import Trace
from ..context import Context
from ..draft import Move, Round
from ..emit.style import Style
from ..legacy_calls import arguments_of
from ..links import Link, Marker, Site, marker_of
from ..refusal import Refusal
from .handover import examples_of

_UNLIKE = "the inputs of a join are not copies of one input", "Build them in one plain loop."


def needs_unrolling(sink: Place) -> bool:
    if not sink.called_api.endswith("_join"):
        return False
    return marker_of(sink.at(arguments_of(sink)["tensors_list"])) is not Marker.EACH


def single_input(context: Context, owners: set[Site], sink: Place, traces: list[Trace]) -> Move:
    argument = arguments_of(sink)["tensors_list"]
    # A flag may pick between joins of the same list.
    others = (arguments_of(s)["tensors_list"] for s in traces[0].sinks if needs_unrolling(s))
    arguments = [other for other in others if ast.dump(other) == ast.dump(argument)]
    built, append = _construction(sink.at(argument), len(arguments))
    has_own_steps = (
        append or isinstance(built, ast.ListComp) or len(getattr(built, "elts", "1")) > 1
    )
    if "keep_input" in arguments_of(sink) and has_own_steps:
        raise Refusal(sink, "one `keep_input` serves every input of a join", "Use `maybe_batch`.")
    if isinstance(built, ast.List | ast.Tuple) and len(built.elts) > 1:
        return _merge(context, owners, sink, argument, built)
    heads = [trace.start for trace in traces]
    if (
        append
        and len(arguments) == 1
        and all(sink.module.tree.block(append) is _top_block(head) for head in heads)
    ):
        return _merge_appended(context, owners, sink, argument, append)
    if move := _fuse_earlier_copies(owners, sink, built, append):
        return move
    repeated, count, example = _repetition(sink, built, append)
    if any(repeated in sink.module.tree.ancestors(head.node) for head in heads) and count != "1":
        raise Refusal(sink, "each input of a join has a producer of its own", "Share one producer.")
    queues = [h for h in heads if h.called_api in QUEUE_PRODUCERS or marker_of(h) is Marker.QUEUE]
    uses = [r.node for h in queues for d in h.flow.definitions[h.statement] for r in d.reads]
    has_own_readers = any(repeated in sink.module.tree.ancestors(use) for use in uses)

    def make(current: Round) -> None:
        link, editor = current.new_link(owners), current.editor(sink)
        link.readers = count if has_own_readers and count != "1" else None
        each = link.call(Marker.EACH, "{}", count.replace("{", "{{").replace("}", "}}")).format
        if isinstance(repeated, ast.For) and append is not None:
            _run_body_once(editor, sink.at(built).statement, repeated, append)
            for user in arguments:
                editor.replace(user, each(code_of(sink.at(example))))
        elif built is argument:
            editor.replace(argument, each(code_of(sink.at(example))))
        else:
            editor.replace(built, code_of(sink.at(example)))
            for user in arguments:
                editor.replace(user, each)

    return Move(owners, [sink], make)


def _fuse_earlier_copies(
    owners: set[Site], sink: Place, built: ast.AST, append: ast.stmt | None
) -> Move | None:
    """`[f(r) for r in readers]` after `readers = [R() for _ in range(n)]` becomes one loop."""
    loop = (
        built.generators[0]
        if isinstance(built, ast.ListComp)
        else append and sink.at(append).parent
    )
    if not isinstance(loop, ast.For | ast.comprehension) or not isinstance(loop.iter, ast.Name):
        return None
    copies, _ = _construction(sink.at(loop.iter), 1)
    target, statement = loop.target, sink.at(copies).statement
    uses = [
        n
        for n in ast.walk(getattr(built, "elt", loop))
        if getattr(n, "id", 0) == getattr(target, "id", 1)
    ]
    uses = [use for use in uses if use is not target]
    if not isinstance(copies, ast.ListComp) or len(copies.generators) != 1 or len(uses) != 1:
        raise Refusal(sink.at(loop.iter), *_UNLIKE)
    earlier = copies.generators[0]
    free = (name for name in ast.walk(copies) if isinstance(name, ast.Name))
    if earlier.ifs or not all(
        is_settled(sink.at(name)) for name in free if sink.flow.variable(name)
    ):
        raise Refusal(sink.at(loop.iter), *_UNLIKE)

    def make(current: Round) -> None:
        editor = current.editor(sink)
        editor.remove(statement)
        editor.replace(uses[0], operand(code_of(sink.at(copies.elt))))
        editor.replace(target, sink.module.code(earlier.target))
        editor.replace(loop.iter, code_of(sink.at(earlier.iter)))

    return Move(owners, [sink], make)


def _construction(inputs: Place, users: int) -> tuple[ast.AST, ast.stmt | None]:
    """The expression that built the list, and the one statement that appends to it."""
    if not isinstance(inputs.node, ast.Name):
        return inputs.node, None
    reaching = inputs.flow.reaching(inputs.node)
    values = [inputs.module.assigned_value(d.node) for d in reaching if d.node and not d.mutates]
    appends = [d for d in reaching if d.mutates]
    uses = {read.node for definition in reaching for read in definition.reads}
    if len(values) != 1 or not values[0] or len(appends) > 1 or len(uses) != users + len(appends):
        raise Refusal(inputs, *_UNLIKE)
    return values[0], appends[0].statement if appends else None


def _repetition(
    sink: Place, built: ast.AST, append: ast.stmt | None
) -> tuple[ast.AST, str, ast.expr]:
    """What repeats, how often, and the example that each turn gives."""
    loop: ast.For | ast.comprehension | None = None
    if isinstance(built, ast.ListComp) and len(built.generators) == 1 and append is None:
        loop, example = built.generators[0], built.elt
        repeated: ast.AST = built
        if loop.ifs:
            raise Refusal(sink, *_UNLIKE)
    elif isinstance(built, ast.List) and len(built.elts) == 1 and append is None:
        return built, "1", built.elts[0]
    elif isinstance(built, ast.BinOp) and isinstance(built.op, ast.Mult) and append is None:
        if not isinstance(built.left, ast.List) or len(built.left.elts) != 1:
            raise Refusal(sink, *_UNLIKE)
        return built.right, code_of(sink.at(built.right)), built.left.elts[0]
    elif isinstance(built, ast.List) and not built.elts and isinstance(append, ast.Expr):
        repeated, call = sink.module.tree.parents[append], append.value
        is_last = (
            isinstance(repeated, ast.For) and repeated.body[-1] is append and not repeated.orelse
        )
        if not is_last or sink.at(call).called_method != "append":
            raise Refusal(sink.at(append), *_UNLIKE)
        assert isinstance(repeated, ast.For) and isinstance(call, ast.Call)
        loop, example = repeated, call.args[0]
        _check_turns_are_alike(sink, repeated, append)
    else:
        raise Refusal(sink, *_UNLIKE)
    counter = loop.target.id if isinstance(loop.target, ast.Name) else None
    mentions = [n for n in ast.walk(repeated) if isinstance(n, ast.Name) and n.id == counter]
    is_range = getattr(getattr(loop.iter, "func", None), "id", "") in ("range", "xrange")
    if not is_range or len(getattr(loop.iter, "args", [])) != 1 or counter is None:
        raise Refusal(sink.at(loop.iter), *_UNLIKE)
    if any(isinstance(mention.ctx, ast.Load) for mention in mentions):
        raise Refusal(
            sink.at(loop.target), "each thread preprocesses differently", "Drop the index."
        )
    return repeated, code_of(sink.at(loop.iter.args[0])), example  # type: ignore[attr-defined]


def _check_turns_are_alike(sink: Place, loop: ast.For, append: ast.stmt) -> None:
    """No turn may see what the one before it left, nor leave the loop."""
    flow = sink.flow
    for node in ast.walk(loop):
        if isinstance(node, ast.Break | ast.Continue | ast.Return):
            raise Refusal(sink.at(node), *_UNLIKE)
    inside = set(flow.definitions_in(loop)) - set(flow.definitions[append])
    for read in flow.reads_in(loop):
        rebound = [d in inside for d in read.definitions if not d.mutates]
        if any(rebound) and not all(rebound):
            raise Refusal(sink.at(read.node), *_UNLIKE)


def _run_body_once(editor: Editor, start: ast.stmt, loop: ast.For, append: ast.stmt) -> None:
    editor.remove(start)
    if len(loop.body) == 1:
        editor.remove(loop)
    else:
        editor.edits += layout.unwrap(editor.module, loop)
        editor.replace(layout.line_span(editor.module, append), "")


def _top_block(place: Place) -> list[ast.stmt]:
    statement, parents = place.statement, place.module.tree.parents
    while isinstance(parent := parents[statement], ast.With):
        statement = parent
    return place.module.tree.block(statement)


def _merge(
    context: Context,
    owners: set[Site],
    sink: Place,
    argument: ast.expr,
    built: ast.List | ast.Tuple,
) -> Move:
    """Inputs that are written out, each with its own source."""
    inputs = list(map(sink.at, built.elts))
    layouts = {layout_of(context, item) for item in inputs}
    if built is not argument or len(layouts) != 1:
        raise Refusal(sink, *_UNLIKE)

    def make(current: Round) -> None:
        link, style = current.new_link(owners), Style(current.editor(sink), sink)
        link.layout = layouts.pop()
        names = {style.fresh(f"dataset_{n}"): item for n, item in enumerate(inputs, 1)}
        lines = [f"{name} = {examples_of(link, [item])}" for name, item in names.items()]
        style.editor.insert_before(sink.statement, lines)
        _take_turns(style, link, argument, f"[{', '.join(names)}]", str(len(names)))

    return Move(owners, [sink], make)


def _merge_appended(
    context: Context, owners: set[Site], sink: Place, argument: ast.expr, append: ast.stmt
) -> Move:
    """Inputs that a loop appends, each with its own source."""
    call = getattr(append, "value", append)
    if sink.at(call).called_method != "append" or not isinstance(call, ast.Call):
        raise Refusal(sink.at(append), *_UNLIKE)
    example = sink.at(call.args[0])
    shape, inputs = layout_of(context, example), sink.module.code(argument)

    def make(current: Round) -> None:
        link, style = current.new_link(owners), Style(current.editor(sink), sink)
        link.layout = shape
        style.editor.replace(example.node, examples_of(link, [example]))
        _take_turns(style, link, argument, inputs, f"len({inputs})")

    return Move(owners, [sink], make)


def _take_turns(style: Style, link: Link, argument: ast.expr, datasets: str, count: str) -> None:
    """The inputs take turns until all of them have ended."""
    link.threaded, link.variable = True, style.fresh("joined", "joined_dataset")
    turns = f"{TF}.data.Dataset.range({count}).repeat()"
    lines = [
        f"{link.variable} = {TF}.data.Dataset.choose_from_datasets(",
        f"{style.unit}{datasets}, {turns}, stop_on_empty_dataset=False)",
    ]
    style.editor.insert_before(style.at.statement, list(map(style.spell, lines)))
    element = link.call(Marker.NEXT, link.variable)
    style.editor.replace(argument, link.call(Marker.EACH, element, count))
