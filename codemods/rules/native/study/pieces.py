"""The graph, as the statements that build it and the values that pass between them."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.flow.reads import statements_in
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import blocks_of, children, position

from .builders import Builders, body_of, elements
from .channels import Channels, Made
from .code import ProgramCode, is_mention
from .obstacles import Why, refuse, require
from .roles import Role
from .sorts import Sort

_ONLY_TRACED = {Role.LAYER, Role.NORM, Role.ADD, Role.COLLECTION, Role.TRACED, Role.GRADIENTS}
_ONLY_TRACED |= {Role.CHANGE, Role.APPLY}


@dataclass(eq=False)
class Piece:
    """A statement that gives inputs, or that moves into a function."""

    place: Place
    source: Role | None = None  # For inputs: `INPUT`, `NEXT`, or `DEFAULT` if it may go unfed.
    reads: dict[Place, "GraphValue"] = field(default_factory=dict)  # By each mention.
    carried: list["GraphValue"] = field(default_factory=list)  # It only may assign these again.
    follows: list["Piece"] = field(default_factory=list)  # These fill a collection that it reads.
    defines: list[str] = field(default_factory=list)
    unset: list[str] = field(default_factory=list)  # Those of them that a branch leaves out.

    @property
    def node(self) -> ast.stmt:
        assert isinstance(self.place.node, ast.stmt)
        return self.place.node

    @property
    def body(self) -> Place:
        return body_of(self.place)

    @property
    def taken(self) -> list["GraphValue"]:
        return list(dict.fromkeys([*self.reads.values(), *self.carried]))

    @property
    def outputs(self) -> list["GraphValue"]:
        return [GraphValue(self, variable) for variable in self.defines]

    def mutates(self, variable: str) -> bool:
        made = self.place.flow.definitions_in(self.node)
        return any(each.mutates and each.variable == variable for each in made)

    @property
    def needs(self) -> list["Piece"]:
        return [*(value.piece for value in self.taken), *self.follows]


class GraphValue(NamedTuple):
    piece: Piece
    variable: str  # `x` or `self.x`

    @property
    def label(self) -> str:
        return self.variable.rpartition(".")[2]


def ancestry(pieces: Collection[Piece]) -> list[Piece]:
    """These and all that they need."""
    found = dict.fromkeys(pieces)
    pending = list(found)
    for piece in pending:
        new = [other for other in dict.fromkeys(piece.needs) if other not in found]
        found |= dict.fromkeys(new)
        pending += new
    return pending


def mentions_in(statement: Place) -> list[Place]:
    return [p for p in map(statement.at, ast.walk(statement.node)) if is_mention(p)]


def is_initial_value(builders: Builders, place: Place) -> bool:
    """Whether it is part of what a variable starts with, and so is computed once."""
    for outer in place.module.tree.ancestors(place.node):
        if isinstance(outer, ast.Call) and builders.program.role(place.at(outer)) is Role.VARIABLE:
            return bool(place.at(outer).called_api)
    return False


def block_of(place: Place) -> list[ast.stmt]:
    """The statements that run whenever this one does. A `with` makes no difference to that."""
    tree, statement = place.module.tree, place.statement
    while isinstance(outer := tree.parents[statement], ast.With):
        statement = outer
    return tree.block(statement)


def dominates(first: Place, second: Place) -> bool:
    """Whether a statement has run by the time that a later one of its body does."""
    block = block_of(first)
    around = [second.node, *second.module.tree.ancestors(second.node)]
    return position(first.node) <= position(second.node) and any(s in block for s in around)


class Pieces:
    def __init__(self, builders: Builders, whole: set[Place], forced: set[Place]) -> None:
        """`whole` are `with` blocks that move as one. `forced` move though they need not."""
        self.builders, self.channels = builders, Channels(builders)
        self._code, self._sorts, self._whole = builders.program, builders.sorts, set(whole)
        self._opened: set[Place] = set()
        while True:
            self._find(forced)
            blocks = len(self._whole), len(self._opened)
            self._settle_blocks()
            if blocks == (len(self._whole), len(self._opened)):
                break
        for piece in self.all:
            self._connect(piece)

    def is_opened(self, statement: Place) -> bool:
        is_open = self.builders.is_opened(statement) or statement in self._opened
        return is_open and statement not in self._whole

    def statements(self, body: Place) -> Iterator[Place]:
        """In source order, with those in the blocks that are looked into."""
        block: list[ast.stmt] = vars(body.node)["body"]
        if isinstance(body.node, ast.Module):
            block = [top.statement for top in self._code.tops if top.module is body.module]
        pending = list(map(body.at, reversed(block)))
        while pending:
            yield (statement := pending.pop())
            if self.is_opened(statement):
                inner = (s for block in blocks_of(statement.statement) for s in block)
                pending += map(body.at, reversed(list(inner)))

    def rank(self, value: GraphValue) -> tuple[bool, int, int]:
        """Inputs come first, and all in the order of the source."""
        piece = value.piece
        return not piece.source, self.all.index(piece), piece.defines.index(value.variable)

    def around(self, place: Place) -> Piece | None:
        return self._by_node.get(place.node) or next(
            filter(None, map(self._by_node.get, place.module.tree.ancestors(place.node))), None
        )

    def _find(self, forced: set[Place]) -> None:
        bodies = sorted(self.builders.bodies, key=lambda b: (b.module.path, position(b.node)))
        self._by_node: dict[ast.AST, Piece] = {}
        for call in self._code.calls_of(Role.INPUT, Role.NEXT, Role.DEFAULT):
            self._add_input(call, self._code.role(call))
        self._spine = [s for body in bodies for s in self.statements(body)]
        for key in filter(is_mention, self.builders.keys):
            self._add_fed_constant(key)
        movable = [s for s in self._spine if not (self.is_opened(s) or self.builders.is_fixed(s))]
        self._movable = {inner: s for s in movable for inner in statements_in(s.statement)}
        count = -1
        while count != len(self._by_node):
            count = len(self._by_node)
            for statement in movable:
                piece = self._by_node.get(statement.node)
                if not piece and (statement in forced or self._must_move(statement)):
                    piece = self._add(statement)
                for mention in mentions_in(statement) if piece and not piece.source else ():
                    self._pull_definitions(mention, statement)
        self.all = [self._by_node[s.node] for s in self._spine if s.node in self._by_node]

    def _add(self, statement: Place, source: Role | None = None) -> Piece:
        defined = statement.flow.definitions_in(statement.statement)
        variables = list(dict.fromkeys(definition.variable for definition in defined))
        piece = self._by_node[statement.node] = Piece(statement, source, defines=variables)
        return piece

    def _add_input(self, call: Place, source: Role) -> None:
        statement = call.statement
        is_whole = isinstance(statement, ast.Assign) and statement.value is call.node
        require(is_whole and len(vars(statement)["targets"]) == 1, Why.INPUT, call)
        targets = elements(vars(statement)["targets"][0])
        require(all(map(call.flow.variable, targets)), Why.INPUT, call)
        whole = _choice_of_inputs(self._code, call) if source is Role.INPUT else None
        piece = self._add(whole or call.at(statement), source)
        self._whole |= {whole} if whole else set()
        require(whole or len(piece.defines) == len(targets), Why.INPUT, call)

    def _add_fed_constant(self, key: Place) -> None:
        for made in self.channels.farthest(key):
            statement = made.definition.statement
            if isinstance(statement, ast.Assign) and not self.around(made.target):
                is_plain = statement.targets == [made.definition.node]
                if is_plain and self._sorts.of(key) == {Sort.CONSTANT}:
                    self._add(made.body.at(statement), Role.DEFAULT)

    def _must_move(self, statement: Place) -> bool:
        return self._builds(statement) or any(map(self._is_graph_value, mentions_in(statement)))

    def _is_graph_value(self, mention: Place) -> bool:
        return any(self.around(made.target) for made in self.channels.farthest(mention))

    @kept
    def _builds(self, statement: Place) -> bool:
        """Whether it makes something that can differ from one run to the next."""
        if isinstance(statement.node, Function | ast.ClassDef):
            return False
        calls = (p for p in self._code.run_by(statement) if isinstance(p.node, ast.Call))
        if not _ONLY_TRACED.isdisjoint(map(self._code.role, calls)):
            return True
        stores = (p for p in self._code.run_by(statement) if isinstance(p.node, ast.Attribute))
        if any(not is_mention(store) and self._sorts.changes(store) for store in stores):
            return True
        changing = [place for place in self.evaluated(statement) if self._sorts.changes(place)]
        is_drawn = all(self._sorts.of(place) == {Sort.DRAWN} for place in changing)
        return bool(changing) and not (is_drawn and self._only_initializes(statement))

    def evaluated(self, root: Place) -> Iterator[Place]:
        """The expressions whose values matter beyond the start of a variable."""
        pending = [root.node]
        for node in pending:
            place = root.at(node)
            is_read = isinstance(node, ast.expr) and type(getattr(node, "ctx", 0)) is not ast.Store
            if (is_read or is_mention(place)) and not is_initial_value(self.builders, place):
                yield place
            pending += [c for c in children(node) if not isinstance(c, Function | ast.Lambda)]

    def _only_initializes(self, statement: Place) -> bool:
        defined = statement.flow.definitions_in(statement.statement)
        reads = [statement.at(read.node) for made in defined for read in made.reads]
        is_local = all("." not in made.variable for made in defined)
        return bool(reads) and is_local and all(is_initial_value(self.builders, r) for r in reads)

    def _pull_definitions(self, mention: Place, statement: Place) -> None:
        """A variable cannot be partly inside a function: `total = 0` goes with `total += loss`."""
        nearest = self.channels.nearest(mention)
        assigned = self._by_node[statement.node].defines
        if any(self.around(m.target) or m.definition.variable in assigned for m in nearest):
            for made in nearest:
                holder = self._movable.get(made.definition.statement or statement.statement)
                if holder and made.definition.statement and not self.around(holder):
                    self._add(holder)

    def _settle_blocks(self) -> None:
        for statement in self._spine:
            node, piece = statement.node, self._by_node.get(statement.node)
            if self.is_opened(statement) and not self.builders.is_fixed(statement):
                header = [statement.at(item) for item in getattr(node, "items", [])]
                if any(self._is_graph_value(m) for item in header for m in mentions_in(item)):
                    self._whole.add(statement)
            elif piece and isinstance(node, ast.If) and not piece.source:
                piece.unset = self._may_stay_unset(piece)
                made = [each.variable for each in statement.flow.definitions_in(node)]
                if any(made.count(variable) == 1 for variable in piece.unset):
                    self._opened.add(statement)  # The functions are then made under its condition.

    def _may_stay_unset(self, piece: Piece) -> list[str]:
        """What an `if` alone gives a value to, in some branches, and is read beyond it."""
        flow, found = piece.place.flow, dict[str, None]()
        for made in flow.definitions_in(piece.node):
            reads = (piece.place.at(read.node) for read in made.reads)
            beyond = [read.node for read in reads if self.around(read) is not piece]
            is_visible = beyond or self._is_read_elsewhere(made.variable, piece)
            earlier = (d for node in beyond for d in flow.reaching(node) if d.node)
            is_set = any(position(d.node) < position(piece.node) for d in earlier if d.node)
            is_set |= any(
                made.variable in other.defines and dominates(other.place, piece.place)
                for other in self.all
                if other.body == piece.body and other is not piece
            )
            if is_visible and not (is_set or _assigns(piece.place, [piece.node], made.variable)):
                found[made.variable] = None
        return list(found)

    def _is_read_elsewhere(self, variable: str, piece: Piece) -> bool:
        name = variable.partition(".")[2]
        reads = (p for p in self._code.places if getattr(p.node, "attr", None) == name)
        return any(is_mention(read) and self.around(read) is not piece for read in reads)

    def _connect(self, piece: Piece) -> None:
        for mention in mentions_in(piece.place):
            if value := self.value_of(mention):
                require(not piece.source, Why.ESCAPES, mention, value.label)
                piece.reads[mention] = value
            elif Sort.LIVE in self._sorts.of(mention) and not is_initial_value(
                self.builders, mention
            ):
                # Computed once, outside any function, it would keep its first value.
                made = self.channels.farthest(mention)
                require(
                    all(self.around(m.target) for m in made), Why.AMBIGUOUS, mention, mention.code
                )
        for variable in piece.defines:
            is_shared = piece.place.module.scopes.is_shared(variable)
            require(not is_shared, Why.AMBIGUOUS, piece.place, variable)

    @kept
    def value_of(self, mention: Place) -> GraphValue | None:
        """The value of another statement of the graph that a mention reads."""
        reader = self.around(mention)
        found = [
            made
            for made in self.channels.farthest(mention)
            if not reader or self.around(made.target) is not reader
        ]
        if not any(self.around(made.target) for made in found):
            return None
        values = [self._value(made, mention) for made in found]
        first, *later = sorted(set(values), key=lambda value: position(value.piece.node))
        mutators = {
            value for value, made in zip(values, found, strict=True) if made.definition.mutates
        }
        for value in later:
            is_optional = blocks_of(value.piece.node) or value in mutators
            is_next = value.piece.body == first.piece.body and value.variable == first.variable
            is_beside = block_of(value.piece.place) is block_of(first.piece.place)
            require(is_optional and is_next and is_beside, Why.AMBIGUOUS, mention, value.label)
            if first not in value.piece.taken:
                value.piece.carried.append(first)
            first = value
        if reader and reader.body == first.piece.body:
            require(dominates(first.piece.place, reader.place), Why.AMBIGUOUS, mention, first.label)
        return first

    def _value(self, made: Made, mention: Place) -> GraphValue:
        piece = self.around(made.target)
        if piece is None:
            refuse(Why.AMBIGUOUS, mention, made.definition.variable)
        return GraphValue(piece, made.definition.variable)


def _choice_of_inputs(code: ProgramCode, call: Place) -> Place | None:
    """The `if` that does nothing but to choose among placeholders for the same variables."""
    found, outer = None, call.module.tree.parents[call.statement]
    while isinstance(outer, ast.If):
        place = call.at(outer)
        simple = (s for s in statements_in(outer) if not isinstance(s, ast.If))
        values = (call.at(getattr(statement, "value", statement)) for statement in simple)
        variables = {made.variable for made in call.flow.definitions_in(outer)}
        if any(code.role(value) is not Role.INPUT for value in values):
            break
        found = place if all(_assigns(place, [outer], name) for name in variables) else found
        outer = call.module.tree.parents[outer]
    return found


def _assigns(place: Place, block: list[ast.stmt], variable: str) -> bool:
    """Whether every way through the block assigns the variable, or raises."""
    for node in block:
        if isinstance(node, ast.If):
            is_sure = all(_assigns(place, arm, variable) for arm in (node.body, node.orelse))
        elif isinstance(node, ast.With):
            is_sure = _assigns(place, node.body, variable)
        else:
            own = place.flow.definitions[node] if not blocks_of(node) else []
            is_sure = isinstance(node, ast.Raise) or any(d.variable == variable for d in own)
        if is_sure:
            return True
    return False


def shape_and_type(call: Place) -> tuple[ast.expr | None, ast.expr | None]:
    """The arguments of a placeholder. With a default, that stands in place of the type."""
    assert isinstance(call.node, ast.Call)
    return argument_at(call.node, 1, "shape"), argument_at(call.node, 0, "dtype", "input")
