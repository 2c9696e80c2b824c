"""A loop that runs until its iterator raises `OutOfRangeError` becomes a `for` loop."""

import ast

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional

from ..plan.whole import NativePlan
from ..study.runs import SessionRun
from .desk import Desk


class DrainLoops:
    def __init__(self, desk: Desk, plan: NativePlan) -> None:
        self._desk, self._plan = desk, plan

    def over(self, run: SessionRun, iterator: str) -> str | None:
        """The variable of the new loop, if this run opens one that can be converted."""
        call, parents = run.call, run.call.module.tree.parents
        inner = parents[call.statement]
        outer = parents.get(inner)
        is_first = getattr(inner, "body", [None])[0] is call.statement and is_unconditional(call)
        # The last, failing run still evaluated its feeds.
        has_effects = any(
            isinstance(n, ast.Call) for v in run.feeds.values() if v for n in ast.walk(v.node)
        )
        if not is_first or has_effects or getattr(outer, "body", None) != [inner]:
            return None
        loop, attempt = (inner, outer) if isinstance(inner, ast.While) else (outer, inner)
        if not (isinstance(loop, ast.While) and isinstance(attempt, ast.Try)):
            return None
        is_endless = is_constant(loop.test, True, 1) and not loop.orelse
        if not (is_endless and self._only_ends(call.at(attempt), run)):
            return None
        return self._write(call, loop, attempt, iterator)

    def _only_ends(self, attempt: Place, run: SessionRun) -> bool:
        """Whether the handler is for this iterator alone, and nothing else leaves the loop."""
        match attempt.node:
            case ast.Try(body, [ast.ExceptHandler(kind, None)], [], []) if kind:
                run_by = self._plan.pieces.builders.program.run_by
                places = {place for statement in body for place in run_by(attempt.at(statement))}
                others = (
                    answer.run.call
                    for step in self._plan.staging.steps
                    for answer in step.answers
                    if answer.run is not run and step.draws
                )
                restarts = (each.call for each in self._plan.runs if each.restarts)
                return (
                    attempt.module.api(kind) == "tf.errors.OutOfRangeError"
                    and places.isdisjoint([*others, *restarts])
                    and not any(isinstance(p.node, ast.Break | ast.Raise) for p in places)
                )
        return False

    def _write(self, call: Place, loop: ast.While, attempt: ast.Try, iterator: str) -> str | None:
        (handler,), is_inside = attempt.handlers, attempt in loop.body
        *ending, last = handler.body
        if is_inside and not isinstance(last, ast.Break | ast.Return):
            return None
        ending += [] if isinstance(last, ast.Break if is_inside else ast.Pass) else [last]
        if not self._can_follow(call, ending):
            return None
        editor, batch = self._desk.editor(call), self._desk.local_name(call, "batch", "next_batch")
        lines = [editor.preview().statement(statement) for statement in ending]
        editor.statements.after(loop if is_inside else attempt, *lines)
        editor.statements.remove_handler(handler)
        editor.set_header(loop, f"for {batch} in {iterator}:")
        return batch

    def _can_follow(self, at: Place, ending: list[ast.stmt]) -> bool:
        """The handler is copied as it stands, so it may hold nothing that is edited."""
        builders = self._plan.pieces.builders
        nodes = [node for statement in ending for node in ast.walk(statement)]
        return not any(
            isinstance(node, ast.Break | ast.Continue | ast.Raise)
            or at.at(node) in builders.fixed
            or (isinstance(node, ast.expr) and builders.sorts.of(at.at(node)))
            for node in nodes
        )
