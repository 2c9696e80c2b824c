"""Parts of one example that are fetched by separate calls, each of which takes a new example."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, SOURCES
from tfmigrate.codemods.analysis.effects import Effect, is_fetch
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import are_exclusive, may_run_twice
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children, position

from .faults import Fault, check
from .inspection import Inspection, around, fetched_by, is_loop, unpacked_from

_MAKES_PARTS = ("parse_single_example", "parse_example", "decode_csv", *BATCHES, *SOURCES)


class _Parts(NamedTuple):
    """What a fetch needs of an example."""

    example: Place  # The call or the iterator that gives all of its parts.
    keys: frozenset[object]


def _find(inspection: Inspection) -> Iterator[Fault]:
    paths = {*inspection.files_using(*BATCHES, *SOURCES)}
    paths.update(inspection.files_with(inspection.project.outlines, "get_next"))
    by_step: dict[ast.AST, list[Place]] = defaultdict(list)
    for fetch in filter(_is_used, inspection.fetches_near(paths)):
        by_step[next(filter(is_loop, around(fetch)), fetch.body)].append(fetch)
    for fetches in (found for found in by_step.values() if len(found) > 1):
        assignments = {fetch: _assignments(fetch) for fetch in fetches}
        counts = Counter(statement for found in assignments.values() for statement in found)
        earlier: dict[Place, dict[frozenset[object], Place]] = defaultdict(dict)
        for fetch in sorted(fetches, key=lambda fetch: position(fetch.node)):
            # Only values that were assigned together are worth following through other files.
            is_paired = any(counts[statement] > 1 for statement in assignments[fetch])
            facts = inspection if is_paired else Facts.of(fetch.module)
            if not (parts := _parts_behind(facts, fetched_by(fetch))):
                continue
            others = [
                f for keys, f in earlier[parts.example].items() if parts.keys.isdisjoint(keys)
            ]
            if others and may_run_twice(inspection, parts.example):  # It can build two pipelines.
                others = [other for other in others if assignments[other] & assignments[fetch]]
            if other := next((f for f in others if not are_exclusive(f, fetch)), None):
                yield Fault(
                    fetch,
                    f"This and the fetch at {other} each take new data from {parts.example}",
                    "no error, but labels that belong to other images, and skipped examples",
                    "images, labels = sess.run([image_batch, label_batch])  # In one call.",
                )
            earlier[parts.example][parts.keys] = fetch


def _assignments(fetch: Place) -> set[ast.stmt]:
    """The statements that set the variables which a fetch names."""
    fetched = fetched_by(fetch)
    reads = (fetched.at(node) for node in ast.walk(fetched.node))
    variables = (read for read in reads if isinstance(read.node, ast.Name | ast.Attribute))
    binders = (
        binder for read in variables for binder in Facts.of(read.module).values.binders(read)
    )
    return {b.statement for b in binders if isinstance(b.statement, ast.Assign | Function)}


def _is_used(fetch: Place) -> bool:
    """False where only the shape or dtype is looked at, which any example shows."""
    ignores_values = getattr(fetch.parent, "attr", "") in ("shape", "dtype", "size", "ndim")
    return not (ignores_values or isinstance(fetch.parent, ast.Expr))


def _parts_behind(facts: Facts, fetched: Place) -> _Parts | None:
    """None unless the value is computed from parts of one example, by steps that all show."""
    keys: dict[Place, set[object]] = defaultdict(set)
    pending, seen = [fetched], set[Place]()
    for value in pending:
        for origin in facts.values.new_origins(value, seen):
            whole, key = _split(facts, origin)
            example = facts.values.origin(whole) if key is not None else None
            if example and _gives_parts(facts, example):
                iterator = example.receiver if example.called_method == "get_next" else None
                keys[facts.values.origin(iterator) or example].add(key)
            elif _hides_its_inputs(facts, origin):
                return None
            elif isinstance(origin.node, ast.Call):
                given = [*origin.node.args, *(keyword.value for keyword in origin.node.keywords)]
                pending += map(origin.at, given)
            elif not isinstance(origin.node, ast.Attribute):
                pending += (origin.at(c) for c in children(origin.node) if isinstance(c, ast.expr))
    found = [_Parts(example, frozenset(used)) for example, used in keys.items()]
    return found[0] if len(found) == 1 else None


def _split(facts: Facts, origin: Place) -> tuple[Place, object]:
    """The value that this is an item of, and its key there."""
    if isinstance(origin.node, ast.Subscript):
        key = facts.constants.of(origin.at(origin.node.slice))
        return origin.at(origin.node.value), key if isinstance(key, int | str) else None
    return unpacked_from(origin)


def _gives_parts(facts: Facts, call: Place) -> bool:
    is_read = call.called_method in ("read", "get", "get_next", "dequeue", "dequeue_many")
    return (is_read or call.called_api.endswith(_MAKES_PARTS)) and bool(
        facts.effects.first_behind([call], {Effect.SOURCE, Effect.BATCH})
    )


def _hides_its_inputs(facts: Facts, origin: Place) -> bool:
    if isinstance(origin.node, ast.Call):
        is_plain = origin.called_api or origin.called_builtin
        return not is_plain or is_fetch(origin) or _gives_parts(facts, origin)
    is_target = isinstance(getattr(origin.node, "ctx", None), ast.Store)
    return is_target or not isinstance(origin.node, ast.expr)


RULE = check(
    "separate-fetches",
    _find,
    summary="Report images and labels that are fetched by separate `run` or `eval` calls.",
    explanation="""\
Each call takes a new batch, so the labels belong to other images than the ones fetched. You would
see no error, only a model that does not learn. Fetch all parts in one `run`.""",
    example="""\
dataset = tf.data.Dataset.from_tensor_slices((pictures, digits)).batch(4)
images, labels = dataset.make_one_shot_iterator().get_next()
with tf.Session():
    show(images.eval(), labels.eval())
""",
)
