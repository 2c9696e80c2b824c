"""From a program's code to the plan of its functions."""

import ast
from dataclasses import dataclass

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import dotted

from ..study.builders import Builders
from ..study.iterators import Stream, streams_in
from ..study.obstacles import Why, require
from ..study.pieces import Piece, Pieces
from ..study.restarts import FreshStarts
from ..study.runs import RunReader, SessionRun
from ..study.state import States
from ..study.timeline import Timeline
from ..study.uses import asked_name
from .collections import GraphCollections
from .hazards import Hazards
from .single_traces import SingleTraces
from .stages import Staging, whole_blocks
from .steps import StepMaker, TracedStep
from .tapes import Tapes


@dataclass
class NativePlan:
    pieces: Pieces
    streams: list[Stream]
    runs: list[SessionRun]
    states: States
    starts: FreshStarts
    tapes: Tapes
    staging: Staging


def plan_for(builders: Builders, forced: set[Place], traces_once: bool) -> NativePlan:
    """Plans twice if some scopes turn out to move as one."""
    whole: set[Place] = set()
    while True:
        pieces = Pieces(builders, whole, forced)
        for piece in pieces.all:
            is_imported = piece.place.module.path not in builders.program.scripts
            is_top = piece.body.node is piece.place.module.tree.root
            require(not (is_imported and is_top), Why.BUILDS_ON_IMPORT, piece.place)
        timeline, streams = Timeline(pieces), streams_in(pieces)
        runs = list(map(RunReader(pieces, streams).read, builders.runs))
        collections = GraphCollections(pieces, timeline)
        once = SingleTraces(pieces, timeline, traces_once)
        hazards = Hazards(pieces, timeline, collections, once)
        hazards.check_pieces({m: value for run in runs for m, value in run.reads.items()})
        maker = StepMaker(pieces, timeline, streams)
        steps = maker.for_runs(runs)
        if not (more := whole_blocks(pieces, steps)):
            break
        whole |= more
    states = States(builders, timeline, runs)
    states.check([_runs_that_need(stream.piece, steps) for stream in streams])
    starts = FreshStarts(builders, timeline, runs, states.building)
    staging = Staging(pieces, timeline, maker, steps)
    staging.names.check()
    hazards.check_seeds(staging.steps)
    once.check(staging.steps)
    _check_asked_names(pieces)
    for step in staging.steps:
        collections.check_order(step.order)
        hazards.check_delay(step)
    return NativePlan(pieces, streams, runs, states, starts, maker.tapes, staging)


def _check_asked_names(pieces: Pieces) -> None:
    """The program may ask whether a name exists, unless that name goes or the question moves."""
    builders = pieces.builders
    gone = {value.label for piece in pieces.all for value in piece.outputs}
    stores = [p for p in builders.program.places if type(getattr(p.node, "ctx", 0)) is ast.Store]
    for call in builders.program.calls:
        if name := asked_name(call):
            named = (p for p in stores if (dotted(p.node) or "").rpartition(".")[2] == name)
            is_gone = name in gone or any(map(builders.is_plumbing, named))
            has_moved = call.called_builtin == "locals" and pieces.around(call)
            require(not (is_gone or has_moved), Why.REFLECTION, call, call.called_builtin)


def _runs_that_need(source: Piece, steps: list[TracedStep]) -> list[SessionRun]:
    needing = (step for step in steps if any(value.piece is source for value in step.parameters))
    return [answer.run for step in needing for answer in step.answers]
