"""Where batches come from."""

import ast
from dataclasses import dataclass

from tfmigrate.codemods.analysis.apis.datasets import ONE_SHOT, iterated_dataset
from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_settled

from .builders import body_of, home_of
from .code import is_mention
from .obstacles import Why, refuse, require
from .pieces import Piece, Pieces
from .roles import Role
from .sorts import Sort

INITIALIZABLE = "make_initializable_iterator"


@dataclass(eq=False)
class Stream:
    """An iterator, with the statement that takes its next element."""

    piece: Piece
    maker: Place
    target: Place  # The variable that holds it.
    dataset: Place  # Of a reinitializable one, that which gave its structure.

    @property
    def is_one_shot(self) -> bool:
        return iterated_dataset(self.maker, ONE_SHOT) is not None

    @property
    def is_unpacked(self) -> bool:
        return isinstance(vars(self.piece.node)["targets"][0], ast.Tuple | ast.List)


def streams_in(pieces: Pieces) -> list[Stream]:
    code, sorts = pieces.builders.code, pieces.builders.sorts
    streams = [_stream(pieces, piece) for piece in pieces.all if piece.source is Role.NEXT]
    for maker in code.calls_of(Role.ITERATOR):
        require(sum(stream.maker == maker for stream in streams) == 1, Why.ITERATOR, maker)
    for call in code.calls_of(Role.DATA):
        given = frozenset().union(*map(sorts.of, call.arguments))
        require(given <= {Sort.CONSTANT} and not pieces.around(call), Why.DATASET, call)
        shuffles = "shuffle" in (call.called_method or call.called_api)
        require(not (shuffles and is_seeded(code.values, call)), Why.SEEDED, call)
    return streams


def _stream(pieces: Pieces, piece: Piece) -> Stream:
    code, call = pieces.builders.code, piece.place.at(vars(piece.node)["value"])
    maker = code.values.origin(call.receiver)
    if not maker or code.role(maker) is not Role.ITERATOR or body_of(maker) != piece.body:
        refuse(Why.ITERATOR, call)
    match maker.parent:
        case ast.Assign([target]) if maker.flow.variable(target):
            dataset = iterated_dataset(maker) or iterated_dataset(maker, INITIALIZABLE)
            stream = Stream(piece, maker, maker.at(target), dataset or _structure(maker))
            require(is_settled(call.receiver), Why.ITERATOR, call)
            return stream
    refuse(Why.ITERATOR, maker)


def _structure(maker: Place) -> Place:
    """`data`, for `from_structure(data.output_types, data.output_shapes)`."""
    assert isinstance(maker.node, ast.Call)
    datasets = []
    for index, field in enumerate(("output_types", "output_shapes")):
        match argument_at(maker.node, index, field):
            case ast.Attribute(dataset, name) if name == field:
                datasets.append(dataset)
            case ast.Call(_, [dataset]) as call if maker.at(call).called_api.endswith(field):
                datasets.append(dataset)
    require(len(datasets) == 2 and len(set(map(ast.dump, datasets))) == 1, Why.ITERATOR, maker)
    return maker.at(datasets[0])


def restarted_by(pieces: Pieces, streams: list[Stream], op: Place) -> tuple[Stream, Place]:
    """The iterator that an op starts, and its dataset. Both are in reach where it runs."""
    values = pieces.builders.code.values
    origin = values.origin(op)
    if not origin or not (origin.called_method or isinstance(origin.node, ast.Attribute)):
        refuse(Why.ITERATOR, op)
    owner = origin.receiver if origin.called_method else origin.at(vars(origin.node)["value"])
    stream = next((s for s in streams if s.maker == values.origin(owner)), None)
    if stream is None:
        refuse(Why.ITERATOR, op)
    dataset = origin.arguments[0] if origin.called_method else stream.dataset
    for held in (dataset, stream.target):
        variable = held.flow.variable(held.node) or ""
        is_shared = "." in variable and home_of(body_of(held)) == home_of(body_of(op))
        require(variable and (is_shared or body_of(held) == body_of(op)), Why.ITERATOR, op)
    require(is_mention(dataset) and is_settled(dataset), Why.ITERATOR, op)
    return stream, dataset
