"""`*_join` over copies of one input becomes that input, read in parallel."""

import ast

from tfmigrate.codemods.analysis.apis.queue_api import QUEUE_PRODUCERS, READERS
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.changes import changed_by
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.findings import PipelineId
from tfmigrate.codemods.syntax.tree import position

from ..describe.context import Context
from ..describe.links import Link, Marker, marker_of
from ..describe.queue_calls import arguments_of, code_of
from ..describe.refusal import Refusal
from ..describe.sinks import structure_of
from ..describe.trace import Trace, assignment_reads
from ..emit.pen import Pen
from .moves import Move, Round

_EACH_ITS_OWN = "each thread preprocesses differently"
_UNLIKE = "the inputs of a join are not copies of one input", "Build them in one plain loop."


def needs_unrolling(sink: Place) -> bool:
    if not sink.called_api.endswith("_join"):
        return False
    return marker_of(arguments_of(sink)["tensors_list"]) is not Marker.EACH


def single_input(
    context: Context, owners: set[PipelineId], sink: Place, traces: list[Trace]
) -> Move:
    argument = arguments_of(sink)["tensors_list"].node
    # A flag may pick between joins of the same list.
    others = (arguments_of(s)["tensors_list"].node for s in traces[0].sinks if needs_unrolling(s))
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
    is_beside = append and all(sink.module.tree.block(append) is _top_block(h) for h in heads)
    if append and is_beside and len(arguments) == 1:
        return _merge_appended(context, owners, sink, argument, append)
    if move := _fuse_earlier_copies(owners, sink, built, append):
        return move
    repeated, turns, example = _repetition(sink, built, append)
    count, is_once = code_of(sink.at(turns)) if turns else "1", not turns or is_constant(turns, 1)
    if any(repeated in sink.module.tree.ancestors(head.node) for head in heads) and not is_once:
        raise Refusal(sink, "each input of a join has a producer of its own", "Share one producer.")
    running = sink.at(repeated)
    draw = context.effects.of_running([running]).get(Effect.PYTHON_RANDOM)
    changes = (at for at in changed_by(context, running).values() if at.statement is not append)
    if not is_once and (difference := draw or next(filter(_is_in_place, changes), None)):
        raise Refusal(difference, _EACH_ITS_OWN, "Prepare every example in one way.")
    queues = [h for h in heads if h.called_api in QUEUE_PRODUCERS or marker_of(h) is Marker.QUEUE]
    uses = (read.node for queue in queues for read in assignment_reads(queue))
    has_own_readers = any(repeated in sink.module.tree.ancestors(use) for use in uses)

    def make(current: Round) -> None:
        link = context.new_link(owners, readers=count if has_own_readers and not is_once else "")
        if _holds_every_step(repeated, traces):
            link.inputs, link.copies = count, "" if is_once else count
            readers = (n for n, _ in sink.module.references if sink.module.api(n) in READERS)
            outside = (sink.at(n) for n in readers if repeated not in sink.module.tree.ancestors(n))
            link.shares_reader = any(reader.body is sink.body for reader in outside)
        editor, code = current.editor(sink), code_of(sink.at(example))
        is_named = built is not argument and append is None
        if is_named:
            editor.replace(built, code)
        elif isinstance(repeated, ast.For) and append:
            editor.statements.remove(sink.at(built).statement)
            editor.statements.remove(append)
            editor.statements.unwrap(repeated)
        for user in [argument] if built is argument else arguments:
            editor.rewrite(
                user, link.call(Marker.EACH, "{}", "{}"), user if is_named else code, count
            )

    return Move(owners, [sink], make)


def _is_in_place(change: Place) -> bool:
    """A plain assignment gives every turn the same, as `_check_turns_are_alike` has seen to."""
    return not isinstance(change.node, ast.Name | ast.Attribute | ast.Tuple | ast.List)


def _holds_every_step(repeated: ast.AST, traces: list[Trace]) -> bool:
    """Whether each input of a join built all that follows the producer for itself."""
    return all(
        trace.start.at(step.node).statement is trace.start.statement
        or repeated in trace.start.module.tree.ancestors(step.node)
        or position(step.node) >= position(trace.start.at(repeated).statement)
        for trace in traces
        for step in trace.definitions
        if step.node
    ) and isinstance(repeated, ast.For | ast.ListComp | ast.List)


def _fuse_earlier_copies(
    owners: set[PipelineId], sink: Place, built: ast.AST, append: ast.stmt | None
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
    names = (n for n in ast.walk(getattr(built, "elt", loop)) if isinstance(n, ast.Name))
    uses = [name for name in names if name.id == getattr(target, "id", "") and name is not target]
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
        editor.statements.remove(statement)
        editor.replace(uses[0], code_of(sink.at(copies.elt)))
        editor.replace(target, code_of(sink.at(earlier.target)))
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
) -> tuple[ast.AST, ast.expr | None, ast.expr]:
    """What repeats, how often if not once, and the example that each turn gives."""
    loop: ast.For | ast.comprehension | None = None
    if isinstance(built, ast.ListComp) and len(built.generators) == 1 and append is None:
        loop, example = built.generators[0], built.elt
        repeated: ast.AST = built
        if loop.ifs:
            raise Refusal(sink, *_UNLIKE)
    elif isinstance(built, ast.List) and len(built.elts) == 1 and append is None:
        return built, None, built.elts[0]
    elif isinstance(built, ast.BinOp) and isinstance(built.op, ast.Mult) and append is None:
        if not isinstance(built.left, ast.List) or len(built.left.elts) != 1:
            raise Refusal(sink, *_UNLIKE)
        return built.right, built.right, built.left.elts[0]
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
    turns = sink.at(loop.iter)
    is_range = (turns.called_builtin or turns.called_api).rpartition(".")[2] in ("range", "xrange")
    if not is_range or len(sizes := vars(loop.iter)["args"]) != 1 or counter is None:
        raise Refusal(sink.at(loop.iter), *_UNLIKE)
    if any(isinstance(mention.ctx, ast.Load) for mention in mentions):
        raise Refusal(sink.at(loop.target), _EACH_ITS_OWN, "Drop the index.")
    return repeated, sizes[0], example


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


def _top_block(place: Place) -> list[ast.stmt]:
    statement, parents = place.statement, place.module.tree.parents
    while isinstance(parent := parents[statement], ast.With):
        statement = parent
    return place.module.tree.block(statement)


def _merge(
    context: Context,
    owners: set[PipelineId],
    sink: Place,
    argument: ast.AST,
    built: ast.List | ast.Tuple,
) -> Move:
    """Inputs that are written out, each with its own source."""
    inputs = list(map(sink.at, built.elts))
    structures = {structure_of(context, item) for item in inputs}
    if built is not argument or len(structures) != 1:
        raise Refusal(sink, *_UNLIKE)

    def make(current: Round) -> None:
        link, pen = context.new_link(owners, structure=structures.pop()), current.pen(sink)
        names = [
            pen.assign(link.examples([code_of(i)]), f"dataset_{n}") for n, i in enumerate(inputs, 1)
        ]
        _take_turns(pen, link, argument, f"[{', '.join(names)}]", str(len(names)))

    return Move(owners, [sink], make)


def _merge_appended(
    context: Context, owners: set[PipelineId], sink: Place, argument: ast.AST, append: ast.stmt
) -> Move:
    """Inputs that a loop appends, each with its own source."""
    call = getattr(append, "value", append)
    if sink.at(call).called_method != "append" or not isinstance(call, ast.Call):
        raise Refusal(sink.at(append), *_UNLIKE)
    example = sink.at(call.args[0])
    structure, inputs = structure_of(context, example), code_of(sink.at(argument))

    def make(current: Round) -> None:
        link, pen = context.new_link(owners, structure=structure), current.pen(sink)
        pen.editor.replace(example.node, link.examples([code_of(example)]))
        _take_turns(pen, link, argument, inputs, pen.call("len", inputs))

    return Move(owners, [sink], make)


def _take_turns(pen: Pen, link: Link, argument: ast.AST, datasets: str, count: str) -> None:
    """The inputs take turns until all of them have ended."""
    turns = f"{pen.tf}.data.Dataset.range({count}).repeat()"
    joined = f"choose_from_datasets({datasets}, {turns}, stop_on_empty_dataset=False)"
    link.variable = pen.assign(f"{pen.tf}.data.Dataset.{joined}", "joined", "joined_dataset")
    pen.editor.statements.before(pen.at.statement, *pen.wrapped(pen.written))
    pen.editor.replace(
        argument, link.call(Marker.EACH, link.call(Marker.NEXT, link.variable), count)
    )
