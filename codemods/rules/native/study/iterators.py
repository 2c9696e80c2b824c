"""Where batches come from."""

import ast
from dataclasses import dataclass

from tfmigrate.codemods.analysis.apis.datasets import iterated_dataset
from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled

from .code import ProgramCode
from .obstacles import Why, refuse, require
from .pieces import Piece, Pieces
from .roles import Role
from .sorts import Sort


@dataclass(eq=False)
class Stream:
    """An iterator, with the statement that takes its next element."""

    piece: Piece
    maker: Place
    holder: Place  # The variable that this statement finds it in.

    @property
    def is_unpacked(self) -> bool:
        return isinstance(vars(self.piece.node)["targets"][0], ast.Tuple | ast.List)


def streams_in(pieces: Pieces) -> list[Stream]:
    code, sorts = pieces.builders.program, pieces.builders.sorts
    for call in code.calls_of(Role.DATA):
        tensors = (given for given in call.arguments if not code.values.functions(given))
        given = frozenset().union(*map(sorts.of, tensors))
        is_fixed = given <= {Sort.CONSTANT} or call.at(call.body) in code.in_datasets
        require(is_fixed and not pieces.around(call), Why.DATASET, call)
        _check_shuffles(code, call)
    return [_stream(pieces, piece) for piece in pieces.all if piece.source is Role.NEXT]


def _check_shuffles(code: ProgramCode, call: Place) -> None:
    """A seed is restored for a plain `shuffle`. Without one, a graph's branches shared a draw."""
    if "shuffle" in call.called_api or (call.called_method == "shuffle" and _may_not_fuse(code)):
        require(not is_seeded(code.values, call), Why.SEEDED, call)
    for function in code.facts.effects.passed_to(call):
        for inner in (p for p in code.run_by(function) if p.called_method == "shuffle"):
            require(not is_seeded(code.values, inner), Why.SEEDED, inner)
    if (call.called_api or call.called_method).endswith(("zip", "concatenate", "_from_datasets")):
        given = [*call.arguments, *([] if call.called_api else [call.receiver])]
        branches = (leaf for each in given for leaf in _branches(code, each))
        draws = [o for b in branches for o in code.behind(b) if o.called_method == "shuffle"]
        shared = (draw for draw in draws if draws.count(draw) > 1)
        require(all(is_seeded(code.values, draw) for draw in shared), Why.SHARED_DRAW, call)


def _may_not_fuse(code: ProgramCode) -> bool:
    """TensorFlow 1 made one step of a shuffle and a repeat, but for these."""
    return any(call.called_api.endswith((".from_structure", ".Options")) for call in code.calls)


def _branches(code: ProgramCode, value: Place) -> list[Place]:
    made = code.values.origin(value) or value
    items = getattr(made.node, "elts", None) or getattr(made.node, "values", None)
    return [leaf for item in items for leaf in _branches(code, made.at(item))] if items else [value]


def _stream(pieces: Pieces, piece: Piece) -> Stream:
    code, call = pieces.builders.program, piece.place.at(vars(piece.node)["value"])
    maker, holder = code.values.origin(call.receiver), call.receiver
    name = call.flow.variable(holder.node)
    if not (maker and code.role(maker) is Role.ITERATOR and name):
        refuse(Why.ITERATOR, call)
    require(is_settled(holder), Why.REBOUND, call, name)
    return Stream(piece, maker, holder)


def dataset_of(maker: Place) -> Place:
    """For `from_structure(data.output_types, data.output_shapes)`, that is `data`."""
    assert isinstance(maker.node, ast.Call)
    if dataset := iterated_dataset(maker) or iterated_dataset(maker, "make_initializable_iterator"):
        return dataset
    datasets = []
    for index, field in enumerate(("output_types", "output_shapes")):
        match argument_at(maker.node, index, field):
            case ast.Attribute(node, name) if name == field:
                datasets.append(node)
            case ast.Call(_, [node]) as call if maker.at(call).called_api.endswith(field):
                datasets.append(node)
    require(len(datasets) == 2 and len(set(map(ast.dump, datasets))) == 1, Why.ITERATOR, maker)
    return maker.at(datasets[0])


def restarted_by(pieces: Pieces, streams: list[Stream], op: Place) -> tuple[Stream, Place]:
    """The iterator that an op starts, and the variable that holds its dataset."""
    values = pieces.builders.program.values
    origin = values.origin(op)
    if not origin or not (origin.called_method or isinstance(origin.node, ast.Attribute)):
        refuse(Why.ITERATOR, op)
    owner = origin.receiver if origin.called_method else origin.at(vars(origin.node)["value"])
    found = [stream for stream in streams if stream.maker == values.origin(owner)]
    require(len(found) == 1 and found[0].maker.body is found[0].holder.body, Why.ITERATOR, op)
    dataset = origin.arguments[0] if origin.called_method else dataset_of(found[0].maker)
    name = dataset.flow.variable(dataset.node) or ""
    require(name, Why.ITERATOR, op)
    require(is_settled(dataset), Why.REBOUND, op, name)
    return found[0], dataset
