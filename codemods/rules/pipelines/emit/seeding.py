"""Under a graph seed, a dataset is built in a block that counts as the queues' ops."""

from tfmigrate.codemods.syntax.expressions import operand

from ..describe.segment import QueueOps
from .pen import Pen

_WHY = "# An op's seed is the number of ops before it, so count those that the queues had."


class Counting:
    """Puts what the pen writes meanwhile in such a block. Without `ops`, it does nothing."""

    def __init__(self, pen: Pen, ops: QueueOps | None) -> None:
        self._pen, self._ops, self._variable = pen, ops, ""
        self._start = 0  # How many of the pen's statements stand above the block.

    def __enter__(self) -> None:
        for column in self._ops.outside if self._ops else ():
            column.code = column.variable = self._pen.assign(column.code, "source", "other_source")
        self._start = len(self._pen.written)
        for producer, position in self._ops.shuffles if self._ops else ():
            own = producer.seed and f", {producer.seed}"
            producer.seed = f"{self._queues()}.seed({position}{own})"

    def steps(self, function: str) -> str:
        if self._ops is None:
            return function
        copies = f", copies={self._ops.copies}" if self._ops.copies else ""
        return f"{self._queues()}.steps({function}{copies})"

    def __exit__(self, *_: object) -> None:
        pen, ops = self._pen, self._ops
        inside = pen.written[self._start :]
        if ops is None or not inside:
            return
        reads = f"{ops.each} * {operand(ops.copies)}" if ops.copies and ops.each else ops.each
        arguments = [f"before={_total([*ops.before, reads])}"]
        arguments += [f"after={_total(ops.after)}"] if ops.after else []
        converted = ", ".join(column.code for column in ops.converting)
        arguments += [f"converting=[{converted}]"] if converted else []
        block = f"{pen.shim('queue_seeds')}.in_place_of({', '.join(arguments)})"
        opening = f"with {block} as {self._variable}:" if self._variable else f"with {block}:"
        pen.written[self._start :] = [_WHY, opening, *(row and pen.unit + row for row in inside)]

    def _queues(self) -> str:
        self._variable = self._variable or self._pen.fresh("queues", "old_queues")
        return self._variable


def _total(terms: list[int | str]) -> str:
    known = sum(int(term) for term in terms if _is_number(term))
    return " + ".join([str(known), *(str(term) for term in terms if not _is_number(term))])


def _is_number(term: int | str) -> bool:
    return isinstance(term, int) or term.isdigit()
