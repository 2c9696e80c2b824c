"""Writes the stages and the steps, and takes their statements out of their old places."""

import ast
import re
from collections import defaultdict
from itertools import groupby, islice

from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.restating import assign, indented, return_value
from tfmigrate.codemods.syntax.tree import dotted

from ..plan.stages import ModelStage
from ..plan.steps import TracedStep, shared_draws
from ..plan.whole import NativePlan
from ..study.pieces import GraphValue, Piece, ancestry
from ..study.roles import Role
from ..study.runs import leaves_of
from ..study.sorts import Sort
from .desk import Desk, fitted
from .frames import Frame, LocalNames
from .routes import Cargo, Router

_OP_WORDS = re.compile(r"(_?(op|ops|optim|optimizer|opt|solver|step))+$", re.IGNORECASE)


class Functions:
    def __init__(self, desk: Desk, plan: NativePlan, router: Router) -> None:
        self._desk, self._plan, self._router = desk, plan, router
        self._staging, self._builders = plan.staging, plan.pieces.builders
        self.names = LocalNames(plan)
        self._tape = desk.unique_name("tape", "gradient_tape")
        self._defined: dict[Place, list[tuple[Cargo, list[str]]]] = defaultdict(list)
        self._texts: dict[Piece, str] = {}
        self.cargo: dict[ModelStage | TracedStep, Cargo] = {}
        for step in self._staging.steps:
            name = desk.unique_name(*self._step_names(step))
            self.cargo[step] = Cargo(step.anchor, name, is_new=True)
        for stage in self._staging.stages:
            name = desk.unique_name(*self._stage_names(stage))
            self.cargo[stage] = Cargo(stage.pieces[-1].place, name, is_new=True)

    def _step_names(self, step: TracedStep) -> list[str]:
        if not step.answers:
            made = (value for piece in reversed(step.order) for value in piece.outputs)
            return [*(f"build_{_plain_label(value)}" for value in islice(made, 1)), "build"]
        values = list(dict.fromkeys(step.reads.values()))
        roles = self._builders.program.roles_in
        applying = {piece for piece in step.order if Role.APPLY in roles(piece.place)}
        training = [value for value in values if applying.intersection(ancestry([value.piece]))]
        if training:
            owner = _OP_WORDS.sub("", training[0].label).strip("_").lower()
            name = "train_step" if owner in ("", "train", "training") else f"{owner}_step"
            return [name, f"run_{name}"]
        labels = list(map(_plain_label, values))
        match step.answers[0].returned:
            case [result] if result.called_api.startswith("tf."):
                labels[0] = f"{result.called_api.rpartition('.')[2]}_of_{labels[0]}"
        verb = "run" if not step.answers[0].returned else "compute"
        return [f"{verb}_{'_and_'.join(labels[:2])}", f"{verb}_{labels[0]}"]

    def _stage_names(self, stage: ModelStage) -> list[str]:
        labels = list(map(_plain_label, self._results(stage)))
        roles = self._builders.program.roles_in(stage.pieces[-1].place)
        if Role.APPLY in roles:
            return ["apply_gradients", "apply_updates", f"apply_{[*labels, 'update'][0]}"]
        if labels:
            return [f"{labels[-1]}_of"]
        verb, given = "summarize" if Role.ADD in roles else "record", self._parameters(stage)
        return [f"{verb}_{_plain_label(value)}" for value in given[:1]] or [verb]

    @kept
    def _parameters(self, stage: ModelStage) -> list[GraphValue]:
        taken = (value for piece in stage.pieces for value in piece.taken)
        given = (value for value in dict.fromkeys(taken) if value.piece not in stage.pieces)
        return sorted(given, key=self._plan.pieces.rank)

    @kept
    def _results(self, stage: ModelStage) -> list[GraphValue]:
        others = (piece for piece in self._plan.pieces.all if piece not in stage.pieces)
        wanted = {value for piece in others for value in piece.taken}
        wanted |= {value for step in self._staging.steps for value in step.reads.values()}
        made = [value for piece in stage.pieces for value in piece.outputs]
        is_called = any(
            stage.pieces[0] in step.order for step in self._staging.steps if step.answers
        )
        return [value for value in made if value in wanted] or ([] if is_called else made[-1:])

    def _takes_tape(self, stage: ModelStage) -> bool:
        return any(piece in stage.pieces for piece in self._plan.tapes.calls.values())

    def write(self) -> None:
        for call in self._plan.tapes.calls:
            self._desk.copy(call).replace(vars(call.node)["func"], f"{self._tape}.gradient")
        for stage in self._staging.stages:
            self._define(self.cargo[stage], self._stage(stage))
        for step in self._staging.steps:
            self._define(self.cargo[step], self._step(step))
        assert all(piece.source or piece in self._texts for piece in self._plan.pieces.all)

    def _define(self, cargo: Cargo, lines: list[str]) -> None:
        self._defined[cargo.statement].append((cargo, lines))

    def finish(self) -> None:
        """Comes last, when it is known which functions are attributes too."""
        exports = dict(self._router.exports)
        for statement, definitions in self._defined.items():
            lines: list[str] = []
            for cargo, own in definitions:
                lines += [*own, *([exports.pop(cargo)] if cargo in exports else [])]
            self._desk.editor(statement).statements.after(statement.statement, *lines, first=True)
        for cargo, line in exports.items():
            statements = self._desk.editor(cargo.statement).statements
            statements.after(cargo.statement.statement, line, first=True)

    def _moved(self, piece: Piece, frame: Frame, is_returned: bool = False) -> str:
        """The statement, with plain variables for its attributes."""
        if piece not in self._texts:
            self._texts[piece] = self._take_out(piece, frame, is_returned)
        return self._texts[piece]

    def _take_out(self, piece: Piece, frame: Frame, is_returned: bool) -> str:
        copy, names = self._desk.copy(piece.place), self.names.of(piece)
        for node in ast.walk(piece.node):
            name = isinstance(node, ast.Attribute) and names.get(dotted(node) or "")
            if name and not self._builders.program.calls_own_method(piece.place.at(node)):
                copy.replace(node, name)
        editor = self._desk.editor(piece.place)
        editor.statements.take_away(piece.node)
        if self._is_renaming(piece):
            return "\n".join(copy.preview(editor).comments(piece.node))
        if is_returned:
            return_value(copy, piece.node)
        elif last := self._unread_op(piece, frame):
            assign(copy, last, "")
        return copy.preview(editor).statement(piece.node)

    def _is_renaming(self, piece: Piece) -> bool:
        """`self.loss = loss` would become `loss = loss`."""
        is_alias = (
            isinstance(piece.node, ast.Assign) and piece.place.at(piece.node.value) in piece.reads
        )
        return is_alias and len(set(self.names.of(piece).values())) == 1

    def _unread_op(self, piece: Piece, frame: Frame) -> ast.Assign | None:
        """The piece, or the end of its `with` block, if that only names an op."""
        last = piece.node.body[-1] if isinstance(piece.node, ast.With) else piece.node
        if piece in self._staging.repeated:
            return None
        if not isinstance(last, ast.Assign) or set(piece.outputs) & set(frame.uses):
            return None
        is_op = self._builders.sorts.of(piece.place.at(last.value)) == {Sort.OPERATION}
        return last if is_op else None

    def _stage(self, stage: ModelStage) -> list[str]:
        at, results = stage.pieces[-1].place, self._results(stage)
        frame = Frame(self.names, [*(v for piece in stage.pieces for v in piece.taken), *results])
        wishes = _wishes(self.names, stage.pieces)
        parameters = [frame.receive(value, wishes[value]) for value in self._parameters(stage)]
        last = self._returning(stage.pieces[-1], results)
        for piece in stage.pieces:
            frame.run(piece, self._moved(piece, frame, piece is last))
        if results and not last:
            frame.lines += fitted(f"return {', '.join(frame.take(results))}", at, 1)
        frame.check()
        parameters += [self._tape] * self._takes_tape(stage)
        header = fitted(f"def {self.cargo[stage].variable}({', '.join(parameters)}):", at)
        decorators = [f"@{self._desk.support(at)}.layers"] * stage.keeps_variables
        if any(shared_draws(self._builders.program, p, self._staging.steps) for p in stage.pieces):
            decorators.append(f"@{self._desk.support(at)}.shared_draws")
        return [*decorators, *header, indented(at.module, frame.lines)]

    def _returning(
        self, last: Piece | ModelStage, results: list[GraphValue]
    ) -> Piece | ModelStage | None:
        """The statement or stage that can return its value, in place of assigning it."""
        if isinstance(last, ModelStage):
            return last if self._results(last) == results else None
        if not isinstance(last.node, ast.Assign) or last in self._staging.repeated:
            return None
        is_plain = len(last.node.targets) == 1 and last.place.flow.variable(last.node.targets[0])
        return (
            last if is_plain and results == last.outputs and not self._is_renaming(last) else None
        )

    def _items(self, step: TracedStep) -> list[Piece | ModelStage]:
        return list(dict.fromkeys(self._staging.stage_of.get(p, p) for p in step.order))

    def _step(self, step: TracedStep) -> list[str]:
        at, items, desk = step.anchor, self._items(step), self._desk
        specs = ", ".join(self._spec(value, step) for value in step.parameters)
        if not step.answers and self._is_one_stage(step, items):
            return fitted(f"{self._reach(items[0], step)}.build({specs})", at)
        returned = [leaf for item in self._returned(step) for leaf in leaves_of(item)]
        fetched = [
            value
            for mention, value in step.reads.items()
            if any(_holds(leaf, mention) and not self._is_bare_op(leaf) for leaf in returned)
        ]
        frame = Frame(self.names, [*(v for item in items for v in self._taken(item)), *fetched])
        parameters = [self.names.parameter(value) for value in step.parameters]
        for name, value in zip(parameters, step.parameters, strict=True):
            frame.bind(name, value)
        for value in step.defaults:
            constant = self._router.reach(_cargo(value), at, self._hints(step))
            frame.held[constant] = value
        is_bare = self._returned(step) == returned == list(step.reads) and not step.recorded
        is_tensor = is_bare and all(
            Sort.OPERATION not in self._builders.sorts.of(p) for p in returned
        )
        last = self._returning(items[-1], fetched) if items and is_tensor else None
        self._fill(frame, step, items, last)
        if returned and not last:
            frame.lines += self._return(step, frame)
        frame.check()
        if step.answers:
            traced = f"@{desk.tf(at)}.function(input_signature=[{specs}], autograph=False)"
            decorators = [f"@{desk.support(at)}.step", *fitted(traced, at)]
        else:
            decorators = fitted(f"@{desk.support(at)}.build({specs})", at)
        header = fitted(f"def {self.cargo[step].variable}({', '.join(parameters)}):", at)
        return [*decorators, *header, indented(at.module, frame.lines or ["pass"])]

    def _is_one_stage(self, step: TracedStep, items: list[Piece | ModelStage]) -> bool:
        """Then the step's parameters are put in the stage's order."""
        stage = items[0]
        if len(items) > 1 or isinstance(stage, Piece) or not stage.keeps_variables:
            return False
        return self._parameters(stage) == step.parameters

    def _taken(self, item: Piece | ModelStage) -> list[GraphValue]:
        return item.taken if isinstance(item, Piece) else self._parameters(item)

    def _fill(
        self,
        frame: Frame,
        step: TracedStep,
        items: list[Piece | ModelStage],
        last: Piece | ModelStage | None,
    ) -> None:
        wishes = _wishes(self.names, [item for item in items if isinstance(item, Piece)])
        for is_recorded, group in groupby(items, lambda item: _first(item) in step.recorded):
            start = len(frame.lines)
            for item in group:
                if isinstance(item, Piece):
                    frame.run(item, self._moved(item, frame, item is last))
                else:
                    self._call(frame, step, item, None if item is last else wishes)
            if is_recorded:
                setting = "persistent=True" * self._plan.tapes.is_used_twice(step.order)
                header = (
                    f"with {self._desk.tf(step.anchor)}.GradientTape({setting}) as {self._tape}:"
                )
                frame.lines[start:] = [header, indented(step.anchor.module, frame.lines[start:])]

    def _call(
        self,
        frame: Frame,
        step: TracedStep,
        stage: ModelStage,
        wishes: dict[GraphValue, str] | None,
    ) -> None:
        """Without wishes for the names of its results, they are returned."""
        arguments = frame.take(self._parameters(stage)) + [self._tape] * self._takes_tape(stage)
        function = self._reach(stage, step)
        frame.outer[function.partition(".")[0]] = step.anchor
        if wishes is None:
            frame.lines += fitted(f"return {function}({', '.join(arguments)})", step.anchor, 1)
            return
        results = self._results(stage)
        names = [
            frame.receive(value, wishes.get(value, value.label)) if value in frame.uses else "_"
            for value in results
        ]
        targets = f"{', '.join(names)} = " if set(names) - {"_"} else ""
        frame.lines += fitted(f"{targets}{function}({', '.join(arguments)})", step.anchor, 2)

    def _reach(self, stage: Piece | ModelStage, step: TracedStep) -> str:
        assert isinstance(stage, ModelStage)
        return self._router.reach(self.cargo[stage], step.anchor, self._hints(step))

    def _hints(self, step: TracedStep) -> list[Place]:
        pieces = [*step.order, *filter(None, [self._plan.pieces.around(step.anchor)])]
        return [mention for piece in pieces if piece.body == step.body for mention in piece.reads]

    def _spec(self, value: GraphValue, step: TracedStep) -> str:
        cargo = _cargo(value)
        self._router.rename(cargo, f"{value.label}_spec")
        code = self._router.reach(cargo, step.anchor, self._hints(step))
        is_constant = value.piece.source is Role.DEFAULT
        return f"{self._desk.support(step.anchor)}.spec_of({code})" if is_constant else code

    def _returned(self, step: TracedStep) -> list[Place]:
        return step.answers[0].returned if step.answers else []

    def _is_bare_op(self, leaf: Place) -> bool:
        sorts = self._builders.sorts
        return sorts.of(leaf) == {Sort.OPERATION} and not sorts.may_be_container(leaf)

    def _return(self, step: TracedStep, frame: Frame) -> list[str]:
        at, returned = step.anchor, self._returned(step)
        copy = Editor(returned[0].module)
        for leaf in (leaf for item in returned for leaf in leaves_of(item)):
            if self._is_bare_op(leaf):
                copy.replace(leaf.node, "None")
                continue
            for mention, value in step.reads.items():
                if _holds(leaf, mention):
                    copy.replace(mention.node, frame.name_of(value))
            if Sort.OPERATION in self._builders.sorts.of(leaf):
                copy.rewrite(leaf.node, self._desk.support(at) + ".without_ops({})", leaf.node)
        return fitted(
            f"return {', '.join(copy.preview().expression(p.node) for p in returned)}", at, 1
        )


def _plain_label(value: GraphValue) -> str:
    return value.label.removesuffix("_op").strip("_").lower() or "batch"


def _cargo(value: GraphValue) -> Cargo:
    return Cargo(value.piece.place, value.variable)


def _first(item: Piece | ModelStage) -> Piece:
    return item if isinstance(item, Piece) else item.pieces[0]


def _holds(outer: Place, inner: Place) -> bool:
    return outer == inner or outer.node in inner.module.tree.ancestors(inner.node)


def _wishes(names: LocalNames, pieces: list[Piece]) -> dict[GraphValue, str]:
    """For each value, the name under which the first of these reads it."""
    return {value: name for p in reversed(pieces) for name, value in names.inputs(p).items()}
