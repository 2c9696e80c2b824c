"""Answers questions that depend on each other, each once, however long or circular the chain."""

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from heapq import heappop, heappush
from types import MethodType
from typing import Any, TypeVar

Subject = TypeVar("Subject", bound=Hashable)
Answer = TypeVar("Answer")
Item = TypeVar("Item", bound=Hashable)

_NESTED_QUESTIONS = 20  # On Python's stack at once. It changes no answer.
_RESTARTS = 3  # A question that was unwound this often has many to ask, and then stays in place.


class _StackFullError(Exception):
    """Unwinds to a question that stays in place, which goes on with the innermost."""


@dataclass(eq=False, slots=True)
class _Question:
    """One whose answer can still grow."""

    number: int
    subject: Any
    compute: Callable[[Any], Any]
    join: Callable[[Any, Any], Any]
    answer: Any
    answers: dict[Any, Any]  # Where the final answer goes.
    askers: set[int] = field(default_factory=set)
    is_due: bool = False
    restarts: int = 0


class Solver:
    """Finds the least answers that agree with each other.

    A question that meets itself gets its answer so far, and is computed again until nothing grows.
    The result is the same in any order of asking, provided that larger answers to its own questions
    never make `compute` say less. Questions that call each other must share a solver.
    """

    def __init__(self) -> None:
        self._open: list[_Question] = []
        self._by_key: dict[tuple[object, object], _Question] = {}
        self._running: list[_Question] = []
        self._due: list[int] = []  # A heap of negated numbers: the latest question comes first.

    def question(
        self,
        compute: Callable[[Subject], Answer],
        nothing: Answer,
        join: Callable[[Answer, Answer], Answer],
    ) -> Callable[[Subject], Answer]:
        """Memoises `compute`. Answers start as `nothing`, and `join` must let them stop growing."""
        answers: dict[Subject, Answer] = {}
        compute = weakly(compute)

        def ask(subject: Subject) -> Answer:
            if subject in answers:
                return answers[subject]
            asked = self._by_key.get((compute, subject))
            if asked is None:
                asked = _Question(len(self._open), subject, compute, join, nothing, answers)
                self._by_key[compute, subject] = asked
                self._begin(asked)
            if self._running:
                asked.askers.add(self._running[-1].number)
            answer: Answer = asked.answer
            return answer

        return ask

    def _begin(self, question: _Question) -> None:
        self._open.append(question)
        depth = len(self._running)
        stays = 0 < depth < _NESTED_QUESTIONS / 2 and self._running[-1].restarts >= _RESTARTS
        if 0 < depth < _NESTED_QUESTIONS and not stays:
            self._compute(question)
            self._compute_from(question.number)
            return
        self._schedule(question)
        if stays:
            self._settle(question.number)
        elif depth:
            raise _StackFullError
        else:
            self._solve()

    def _solve(self) -> None:
        try:
            self._settle(0)
            for question in self._open:
                question.answers[question.subject] = question.answer
        finally:
            self._open, self._by_key, self._running, self._due = [], {}, [], []

    def _settle(self, number: int) -> None:
        """Like `_compute_from`, however deep the questions lead."""
        depth = len(self._running)
        while True:
            try:
                return self._compute_from(number)
            except _StackFullError:
                while len(self._running) > depth:
                    self._running[-1].restarts += 1
                    self._schedule(self._running.pop())

    def _compute_from(self, number: int) -> None:
        """Computes what is due among this question and those asked since."""
        while self._due and -self._due[0] >= number:
            self._compute(self._open[-heappop(self._due)])

    def _compute(self, question: _Question) -> None:
        question.is_due = False
        self._running.append(question)
        answer = question.join(question.answer, question.compute(question.subject))
        self._running.pop()
        if answer != question.answer:
            question.answer = answer
            for asker in question.askers:
                self._schedule(self._open[asker])

    def _schedule(self, question: _Question) -> None:
        if not question.is_due:
            question.is_due = True
            heappush(self._due, -question.number)


def weakly(function: Callable[[Subject], Answer]) -> Callable[[Subject], Answer]:
    """A method that its own object can keep without forming a cycle.

    Answers hold whole syntax trees, which would else wait for the slow collector of cycles.
    """
    if not isinstance(function, MethodType):
        return function
    return partial(function.__func__, weakref.proxy(function.__self__))


def extended(known: list[Item], new: list[Item]) -> list[Item]:
    """The `join` of lists that stand for sets. It shares a list where it can."""
    return list(dict.fromkeys([*known, *new])) if known else new
