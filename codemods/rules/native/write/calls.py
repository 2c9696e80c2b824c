"""Writes each `run` and `eval` as the call of its step."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.expressions import operand
from tfmigrate.codemods.syntax.restating import assign, lay_out

from ..plan.steps import Answer, TracedStep
from ..plan.whole import NativePlan
from ..study.iterators import Stream
from ..study.obstacles import Why, require
from ..study.roles import Role
from ..study.runs import SessionRun
from .desk import Desk
from .erasure import STALE
from .functions import Functions
from .loops import DrainLoops
from .routes import Cargo, Router


class RunWriter:
    def __init__(self, desk: Desk, plan: NativePlan, router: Router, functions: Functions) -> None:
        self._desk, self._plan, self._router, self._functions = desk, plan, router, functions
        self._builders, self._loops = plan.pieces.builders, DrainLoops(desk, plan)

    def write(self) -> None:
        for run in self._plan.runs:
            for stream, dataset in run.restarts:
                self._restart(run, stream, dataset)
            for op in (op for op in run.initializers if op in self._plan.starts.again):
                self._initialize(run.call, self._plan.starts.again[op])
            if not run.leaves:
                self._desk.editor(run.call).statements.remove(run.call.statement, STALE)
            elif not run.reads:
                self._compute_in_place(run)
        keys = {k: v for run in self._plan.runs if run.mapping for k, v in run.keys.items()}
        for key, value in keys.items():
            editor = self._desk.editor(key)
            editor.replace(
                key.node, editor.string(self._functions.names.parameter(value), key.node)
            )
        for step in self._plan.staging.steps:
            for answer in step.answers:
                self._call(step, answer)

    def _initialize(self, call: Place, variables: Place | None) -> None:
        editor = self._desk.editor(call)
        given = editor.preview().expression(variables.node) if variables else ""
        editor.statements.before(call.statement, f"{self._desk.support(call)}.initialize({given})")

    def _restart(self, run: SessionRun, stream: Stream, dataset: Place) -> None:
        call, source = run.call, dataset.flow.variable(dataset.node) or ""
        holder = self._router.holder(_cargo(stream), call, [run.fetches])
        require(holder, Why.ITERATOR, call)
        code = self._router.reach(Cargo(dataset.at(dataset.statement), source), call, [run.fetches])
        self._desk.editor(call).statements.before(call.statement, f"{holder} = iter({code})")

    def _compute_in_place(self, run: SessionRun) -> None:
        """Variables, constants and assignments need no function."""
        editor, fetches = self._desk.editor(run.call), run.fetches
        given = [value for value in run.feeds.values() if value]
        calls = (node for value in given for node in ast.walk(value.node) if type(node) is ast.Call)
        require(not any(calls), Why.FEED, run.call)
        template = "{}" if run.is_discarded else self._as_array(fetches)
        editor.rewrite(run.call.node, template, fetches.node)

    def _as_array(self, value: Place) -> str:
        code = self._builders.program
        is_evaluated = getattr(value.parent, "attr", "") == "eval"
        is_variable = all(code.role(o) is Role.VARIABLE for o in code.values.origins(value))
        return (
            "{}.numpy()"
            if is_evaluated or is_variable
            else self._desk.support(value) + ".numpy({})"
        )

    def _call(self, step: TracedStep, answer: Answer) -> None:
        run, editor = answer.run, self._desk.editor(answer.run.call)
        hints, names = (
            [*run.reads, *(k for k in run.keys if not run.mapping)],
            self._functions.names,
        )
        function = self._router.reach(self._functions.cargo[step], run.call, hints)
        drawn = dict.fromkeys(v.piece for v in step.parameters if v.piece.source is Role.NEXT)
        streams = [s for piece in drawn for s in self._plan.streams if s.piece is piece]
        arguments = [self._batch(run, stream, hints, len(streams)) for stream in streams]
        parts = []
        for value, given in run.feeds.items():
            if given and value in step.parameters:
                arguments.append(f"{names.parameter(value)}={{}}")
                parts.append(given.node)
        if run.mapping:
            arguments.append("**{}")
            parts.append(run.mapping.node)
        if run.call.parent and _only_forwards(run, step):
            editor.replace(run.call.parent, function)
        else:
            editor.rewrite(run.call.node, f"{function}({', '.join(arguments)})", *parts)
        if answer.targets is not None:
            code = editor.preview().expression
            assign(editor, run.call.statement, ", ".join(code(t.node) for t in answer.targets))
            for target, variable in answer.read_later:
                array = self._as_array(variable).format(operand(code(variable.node)))
                editor.statements.after(run.call.statement, f"{code(target.node)} = {array}")
        if run.call.parent is run.call.statement:
            lay_out(editor, run.call.statement)

    def _batch(self, run: SessionRun, stream: Stream, hints: list[Place], streams: int) -> str:
        cargo = _cargo(stream)
        is_restarted = any(s is stream for each in self._plan.runs for s, _ in each.restarts)
        self._router.rename(
            cargo, f"{cargo.label}_iterator" if "iter" not in cargo.label else "batches"
        )
        iterator = self._router.reach(cargo, run.call, hints)
        is_copy = "." in iterator and "." not in cargo.variable
        require(not (is_restarted and is_copy), Why.ITERATOR, run.call)
        batch = self._loops.over(run, iterator) if streams == 1 else None
        return "*" * stream.is_unpacked + (batch or f"{iterator}.get_next()")


def _only_forwards(run: SessionRun, step: TracedStep) -> bool:
    """Whether the run is a lambda that would do nothing but call the step."""
    given = (run.feeds.get(value) for value in step.parameters)
    passed = [value and getattr(value.node, "id", None) for value in given]
    match run.call.parent:
        case ast.Lambda(ast.arguments([], own, None, [], [], None, [])):
            return passed == [parameter.arg for parameter in own]
    return False


def _cargo(stream: Stream) -> Cargo:
    holder = stream.holder
    return Cargo(stream.piece.place, holder.flow.variable(holder.node) or "")
