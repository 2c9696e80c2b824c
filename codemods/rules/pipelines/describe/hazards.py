"""What behaves differently inside `Dataset.map`, and how the map may therefore run."""

import ast

from tfmigrate.codemods.analysis.captures import captured_effects
from tfmigrate.codemods.analysis.effects import RUNS_UNASKED, Effect, Effects, effects_of_name
from tfmigrate.codemods.analysis.flow.versions import Merge, definitions_of, reads_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from .autograph import is_safe_with_autograph
from .context import Context
from .demand import Demand, fallible_calls
from .op_names import check_names_of_steps
from .refusal import NO_SOURCE, STEPS_STAY, STORES, UNCOUNTED, Refusal
from .segment import Steps
from .steps import StepSelection
from .trace import outside_loads

_FED = "the pipeline depends on a placeholder", "Feed an initializable iterator instead."
_SECOND_SOURCE = "the examples mix with those of another pipeline", "Read both in one function."
_HAND_QUEUE = "the examples come from a queue that the program fills", "Use `from_generator`."
_UNTRACED = "the pipeline calls a function whose effects are not known", "Call it after the batch."
_CHANGING = "the pipeline depends on state that can change", "Use that state after the batch."
_UNASKED = "a part of the example that nothing uses would be computed", "Do not hand it on."
_WHEN_RUN = {
    Effect.HAND_QUEUE: _HAND_QUEUE,
    Effect.VARIABLE: ("the preprocessing creates variables", "Create them before the read."),
    Effect.TABLE: ("the preprocessing creates a table", "Create it before the read."),
    Effect.PLACEHOLDER: _FED,
    Effect.SOURCE: _SECOND_SOURCE,
    Effect.BATCH: ("a function of the preprocessing batches", "Batch in one place."),
    Effect.SESSION: ("an example is fetched before the batch", "Fetch the batch instead."),
    Effect.GPU: ("the preprocessing is placed on a GPU", "Move that part after the batch."),
    Effect.STOP_ITERATION: ("a py_func may end the data", "Use `Dataset.from_generator`."),
    Effect.STATEFUL: _CHANGING,
    Effect.UNFIT: _UNTRACED,
    Effect.UNTRACED: _UNTRACED,
    Effect.UNKNOWN: _UNTRACED,
}
_WHEN_CAPTURED = {
    Effect.HAND_QUEUE: _HAND_QUEUE,
    Effect.PLACEHOLDER: _FED,
    Effect.SOURCE: _SECOND_SOURCE,
    Effect.BATCH: _SECOND_SOURCE,
    Effect.VARIABLE: _CHANGING,
    Effect.RANDOM: ("a random tensor is shared with other code", "Draw it after the read."),
    Effect.PY_FUNC: ("a py_func's result is shared with other code", "Call it after the read."),
    Effect.STATEFUL: _CHANGING,
    Effect.UNTRACED: _UNTRACED,
    Effect.UNKNOWN: ("the pipeline takes a value that cannot be followed", "Pass it by name."),
}
_NEEDS_START = {Effect.TABLE, Effect.TENSOR_OP, Effect.BIG_ARRAY}


def _refuse(effects: Effects, reasons: dict[Effect, tuple[str, str]]) -> None:
    for effect, reason in reasons.items():
        if effect in effects:
            raise Refusal(effects[effect], *reason, kept=effect is Effect.HAND_QUEUE)


def check_captured(context: Context, expressions: list[Place]) -> bool:
    """Refuses values that a dataset would freeze. Returns whether they need an initializer."""
    return _check_steady(captured_effects(context.effects, expressions))


def _check_steady(effects: Effects) -> bool:
    _refuse(effects, _WHEN_CAPTURED)
    return not _NEEDS_START.isdisjoint(effects)


def check_steps(selection: StepSelection, steps: Steps) -> None:
    context, at = selection.context, selection.at
    running = _running_code(selection, steps)
    effects = context.effects.of_running(running)
    _refuse(effects, _WHEN_RUN)
    for store in context.effects.stores(running):
        if not isinstance(store.node, ast.Attribute) or outside_loads(context, store):
            raise Refusal(store, *STORES)
    _check_scopes(selection, running)
    _check_outside_outputs(selection)
    _check_dependencies(selection)
    steps.has_idle_ops = not RUNS_UNASKED.isdisjoint(effects) and _has_idle_ops(selection, running)
    _check_all_parts_ran(selection, running)
    steps.fallible = fallible_calls(selection) if selection.sink.link else {}
    captured = captured_effects(context.effects, _captured(selection, running))
    steps.stateful, steps.default = _check_steady(captured), captured.get(Effect.DEFAULT)
    steps.random = Effect.RANDOM in effects
    graph_seed = context.seeds_graph(at)
    if graph_seed and Effect.STORE in effects:  # Counting their ops runs the steps twice.
        raise Refusal(effects[Effect.STORE], *UNCOUNTED)
    _check_can_run_again(context, at, effects)
    steps.is_seeded, steps.calls_python = Effect.SEEDED in effects, Effect.PY_FUNC in effects
    ordered = steps.is_seeded or steps.calls_python
    steps.is_ordered = ordered or (graph_seed and steps.random)
    if selection.sink.call is None:
        _check_runs_on_demand(selection, steps, effects)
    steps.collects = effects.get(Effect.COLLECTION)
    steps.skips_autograph = not is_safe_with_autograph(context, running, effects)


def _check_can_run_again(context: Context, at: Place, effects: Effects) -> None:
    """Summaries are kept by running the steps' Python a second time."""
    is_seeded = context.seeds_python(at)
    impure = effects.get(Effect.STORE) or (effects.get(Effect.PYTHON_RANDOM) if is_seeded else None)
    if impure and Effect.COLLECTION in effects:
        cause = "preprocessing with summaries also changes Python state"
        raise Refusal(impure, cause, "Make the summaries from the batch.")


def _check_dependencies(selection: StepSelection) -> None:
    """What each example waited for would run once for the dataset, or once for a batch."""
    for block in selection.at.module.tree.ancestors(selection.sink.statement):
        for opened in (selection.at.at(item.context_expr) for item in getattr(block, "items", ())):
            if (opened.called_api or opened.called_method).endswith("control_dependencies"):
                cause = "the batch call has control dependencies"
                raise Refusal(opened, cause, "Put them on a step before it.")


def _has_idle_ops(selection: StepSelection, running: list[Place]) -> bool:
    context = selection.context
    demand = Demand(selection, running)
    draws: list[Place] = []
    for call in demand.calls:
        callees = [*context.effects.callables(call.at(vars(call.node)["func"])), *call.arguments]
        apis = (callee.module.api(callee.node) for callee in callees)
        effects = {effect for api in apis for effect in effects_of_name(api)}
        if effects & RUNS_UNASKED and not demand.needs(call):
            if Effect.RANDOM not in effects:
                return True
            draws += call.arguments
    # A draw can only fail on what it takes from the example.
    return context.effects.first_behind(draws, {Effect.SOURCE}) is not None


def _check_all_parts_ran(selection: StepSelection, running: list[Place]) -> None:
    """A dataset computes its whole element, also what nobody takes, and ends with any source."""
    inputs = selection.inputs
    if len(inputs) < 2 and not any(found.link and found.link.fallible for found in inputs):
        return
    demand = Demand(selection, running, loops_run=True)
    for found in inputs:
        element = selection.at.at(found.expression)
        if len(inputs) > 1 and not demand.needs(element):
            raise Refusal(element, "the batch may not need one of its sources", "Build only one.")
        for call, parts in found.link.fallible.items() if found.link else ():
            if not any(demand.needs(element, (part,)) for part in parts):
                raise Refusal(call, *_UNASKED)


def _check_runs_on_demand(selection: StepSelection, steps: Steps, effects: Effects) -> None:
    """Without a queue, a step ran when its result was fetched, and not ahead of that."""
    flow, outputs = selection.flow, selection.sink.outputs
    users = (reads_of(flow.reaching(output)) for output in outputs)
    fetches = {
        frozenset(r.statement for r in reads if not selection.is_inner(r)) for reads in users
    }
    is_apart = len(fetches) > 1 and (steps.is_ordered or fallible_calls(selection))
    if is_apart or Effect.PY_FUNC in effects or Effect.PRINTS in effects:
        raise Refusal(selection.at, *STEPS_STAY)


def check_start(steps: Steps) -> None:
    """A one-shot iterator copies a placeholder's default; any other would see the first feed."""
    if steps.default and steps.stateful:
        raise Refusal(steps.default, *_FED)


def _running_code(selection: StepSelection, steps: Steps) -> list[Place]:
    """The moved statements and the outputs, less the calls that the dataset replaces."""
    parents = selection.at.module.tree.parents
    around_source: set[ast.AST] = set()
    for node in selection.source_nodes:
        while node in parents and node not in around_source:
            around_source.add(node)
            node = parents[node]
    roots: list[ast.AST] = [*steps.moved, *selection.sink.per_example]
    found = []
    for node in roots:
        if node not in around_source:
            found.append(selection.at.at(node))
        elif node not in selection.source_nodes:
            roots += ast.iter_child_nodes(node)
            if isinstance(node, ast.Call):
                found += selection.context.effects.call_alone(selection.at.at(node))
    return found


def _captured(selection: StepSelection, roots: list[Place]) -> list[Place]:
    """Values that the map function and its helpers take from outside."""
    context, at, flow = selection.context, selection.at, selection.flow
    found, merged = [], []
    for read in selection.outside_reads():
        if read.variable == flow.self_name:
            continue
        is_single = len(read.versions) == 1 and not any(type(v) is Merge for v in read.versions)
        if is_single and read.node not in flow.definition_at:
            found.append(_field(at.at(read.node)))
        else:
            merged.append(read)
    a_read = {read.variable: read.node for read in merged}
    found += [
        at.at(definition.node or a_read[definition.variable])
        for definition in definitions_of(merged)
        if not selection.is_moved(definition) and not definition.mutates
    ]
    named = (definition.node for definition in definitions_of(selection.inner_reads()))
    used_directly = {*selection.moved, selection.sink.statement, *named}  # Steps, and callees.
    reached = context.effects.reached(roots)
    running = {code.node for code in reached}
    for code in reached:
        outer_scopes = set(code.module.tree.ancestors(code.node)) - running
        around = {code.node, *code.module.tree.ancestors(code.node)}
        is_used_directly = not around.isdisjoint(used_directly)
        if not isinstance(code.node, Function | ast.Lambda) or is_used_directly:
            outer_scopes.discard(flow.scope)  # `inner_reads` has these, and more exactly.
        found += [
            _field(place)
            for place in map(code.at, ast.walk(code.node))
            if _is_from_outside(place, outer_scopes, flow.scope)
        ]
    return found


def _is_from_outside(place: Place, outer_scopes: set[ast.AST], home: ast.AST) -> bool:
    """A variable of one of these scopes, or an attribute that a helper finds already set."""
    node = place.node
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        return place.module.scopes.owner(node.id, node) in outer_scopes
    is_in_helper = isinstance(node, ast.Attribute) and place.body is not home
    is_read = is_in_helper and bool(place.flow.reads_of_node.get(node))
    return is_read and not place.flow.is_assigned(node)


def _field(place: Place) -> Place:
    """`config.size` for `config`: only that much of the object is used."""
    tree = place.module.tree
    while isinstance(parent := place.parent, ast.Attribute) and not tree.call_of(parent):
        place = place.at(parent)
    return place


def _check_outside_outputs(selection: StepSelection) -> None:
    """A batched tensor that no step made could be another pipeline's example."""
    for output in selection.sink.outputs:
        reaching = selection.flow.reaching(output)
        if reaching and not any(map(selection.is_moved, reaching)):
            behind = selection.context.effects.behind([selection.at.at(output)])
            if opaque := behind.get(Effect.OPAQUE):
                raise Refusal(opaque, *NO_SOURCE)


def _check_scopes(selection: StepSelection, running: list[Place]) -> None:
    """The scopes that move into the map, and the names that they and the steps set free."""
    module = selection.at.module
    blocks = {
        block
        for unit in selection.ordered
        for block in module.tree.ancestors(unit)
        if isinstance(block, ast.With) and block in selection.region.scope_blocks
    }
    for block in blocks:
        opened = selection.at.at(block.items[0].context_expr)
        _refuse(selection.context.effects.of_running([opened]), _WHEN_RUN)
    check_names_of_steps(selection.context, selection.at, running, blocks)
