"""A dataset that is built on placeholders becomes a function of their values."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled
from tfmigrate.codemods.syntax.tree import dotted, position

from ..study.builders import Builders
from ..study.code import inside, is_mention
from ..study.iterators import dataset_of
from ..study.obstacles import Why, require
from ..study.pieces import shape_and_type
from ..study.roles import Role
from ..write.desk import Desk, block


def wrap_fed_datasets(desk: Desk, builders: Builders) -> None:
    code = builders.program
    for maker in code.calls_of(Role.ITERATOR):
        starts = [run for run in builders.runs if _starts(builders, run, maker)]
        if starts and all(builders.parts_of(run)[1] for run in starts):
            _FedDataset(desk, builders, maker, starts).write()


def _starts(builders: Builders, run: Place, maker: Place) -> bool:
    match (op := builders.program.values.origin(builders.parts_of(run)[0])) and op.node:
        case ast.Attribute(owner, "initializer") if op:
            return builders.program.values.origin(op.at(owner)) == maker
    return False


class _FedDataset:
    def __init__(self, desk: Desk, builders: Builders, maker: Place, starts: list[Place]) -> None:
        self._desk, self._builders, self._maker, self._starts = desk, builders, maker, starts
        self._dataset, self._code = dataset_of(maker), builders.program
        self._inputs: dict[Place, str] = {}  # The placeholders, with their variables.
        self._statements: dict[ast.stmt, None] = {}
        self._mentions: set[Place] = set()
        self._follow(self._dataset)

    def _follow(self, value: Place) -> None:
        """Gathers the statements between the placeholders and the iterator."""
        for name in (
            place
            for place in inside(value)
            if isinstance(place.node, ast.Name) and is_mention(place)
        ):
            origin = self._code.values.origin(name)
            if origin and self._code.role(origin) is Role.INPUT:
                require(origin.body is name.body and is_settled(name), Why.DATASET, name)
                self._inputs[origin] = vars(name.node)["id"]
                self._mentions.add(name)
            elif any(self._code.role(each) is Role.INPUT for each in self._code.behind(name)):
                for made in name.flow.reaching(name.node):
                    is_beside = made.statement in name.module.tree.block(self._maker.statement)
                    require(is_beside and isinstance(made.statement, ast.Assign), Why.DATASET, name)
                    self._statements[vars(made)["statement"]] = None
                    self._follow(name.at(vars(made.statement)["value"]))
            elif name.flow.variable(name.node) and not self._code.library(name):
                require(is_settled(name), Why.DATASET, name)

    def write(self) -> None:
        maker, desk = self._maker, self._desk
        editor, name = desk.editor(maker), desk.local_name(maker, "dataset_of", "fed_dataset")
        for run in self._starts:
            self._start(run, name)
        self._require_private()
        preview, names = editor.preview(), ", ".join(self._inputs.values())
        statements = sorted(self._statements, key=position)
        lines = [
            *map(preview.statement, statements),
            f"return {preview.expression(self._dataset.node)}",
        ]
        editor.statements.before(
            maker.statement,
            f"@{desk.support(maker)}.dataset({names})",
            *block(f"def {name}({names}):", lines, maker),
        )
        for statement in statements:
            editor.statements.remove(statement)
        editor.replace(self._dataset.node, f"{name}.empty")
        for call in self._inputs:
            shape, kind = shape_and_type(call)
            editor.rewrite(
                call.node, desk.tf(call) + ".TensorSpec({}, {})", shape or "None", kind or "None"
            )

    def _start(self, run: Place, function: str) -> None:
        op, feeds = self._builders.parts_of(run)
        keys = [run.at(key or run.node) for key in getattr(feeds and feeds.node, "keys", ())]
        inputs = [self._code.values.origin(key) for key in keys]
        is_plain = (
            run.body is self._maker.body
            and isinstance(op.node, ast.Attribute)
            and run.parent is run.statement
        )
        require(is_plain and set(inputs) == set(self._inputs), Why.DATASET, run)
        assert feeds
        self._mentions.update(keys)
        editor, data = self._desk.editor(run), self._desk.local_name(run, "data", "fed_data")
        code = editor.preview().expression
        given = zip(map(dotted, vars(feeds.node)["keys"]), vars(feeds.node)["values"], strict=True)
        made = f"{data} = {function}({', '.join(f'{key}={code(value)}' for key, value in given)})"
        iterator = code(vars(op.node)["value"])
        start = f"{code(run.receiver.node)}.run({iterator}.make_initializer({data}))"
        editor.statements.replace(run.statement, made, start)

    def _require_private(self) -> None:
        """Nothing else may read the placeholders, or the stages of the dataset."""
        inner = {node for s in self._statements for node in ast.walk(s)} | set(
            ast.walk(self._dataset.node)
        )
        inner |= {mention.node for mention in self._mentions}
        for statement in (*self._statements, *(call.statement for call in self._inputs)):
            for made in self._maker.flow.definitions_in(statement):
                for read in made.reads:
                    require(read.node in inner, Why.DATASET, self._maker.at(read.node))
