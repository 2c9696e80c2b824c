"""Removes queue runners and coordinators from programs that have no queue left."""

import ast
import re
import sys

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.exports import private_reads
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.repetition import active
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import Phase, ProjectRule
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

from .coordinators import idle_calls, is_idle_join, taker_of

_STARTS = {"tf.train.start_queue_runners", "tf.train.queue_runner.start_queue_runners"}
_SLIM_START, _COLLECTION = "slim.queues.QueueRunners", "tf.GraphKeys.QUEUE_RUNNERS"
_COORDINATOR = "tf.train.Coordinator"
_TRIGGERS = {*_STARTS, _SLIM_START, _COLLECTION}
_MAY_QUEUE = (
    r"(tf|slim)\..*(Queue(Runner|Base)?$|_producer|train\.\w*batch|Provider|parallel_read$"
    r"|ParallelReader|single_pass_read|bucket|prefetch_queue|add_queue_runner|import_meta_graph"
    r"|input_fn|_sample$|learn\.(io\.)?read_|contrib\.training\.\w*(batch|queu|Queu)"
    r"|python\.training\.input)|tfmigrate_compat\.queues"
)
_QUEUELESS_LIBRARIES = {
    *sys.stdlib_module_names,
    *("tensorflow", "tf_slim", "tf_keras", "tfmigrate_compat", "keras", "tensorboard", "absl"),
    *("numpy", "scipy", "pandas", "sklearn", "h5py", "matplotlib", "pylab", "seaborn", "IPython"),
    *("PIL", "cv2", "skimage", "imageio", "pycocotools", "librosa", "nltk"),
    *("six", "tqdm", "yaml", "easydict", "requests", "lxml", "google"),
}
_STALE_COMMENT = r"(?i)queue|thread|runner|coord(inator)?s?\b|队列|线程"


def _remove_runners(project: Project) -> None:
    for path, outline in list(project.outlines.items()):
        if outline.uses.isdisjoint(_TRIGGERS) or path in project.read_only:
            continue
        related = project.graph.programs_with([path])
        if has_only_datasets(project, related):
            converted = {report.path for report in project.pipelines} & related
            project.bound_together.append(frozenset({path, *converted}))
            editor = project.editor(path)
            _Removal(Facts(project), editor).run()
            project.commit(editor)


def has_only_datasets(project: Project, files: frozenset[str]) -> bool:
    uses = {use for file in files for use in project.outlines[file].uses}
    return (
        any(use.startswith("tf.data.") for use in uses)
        and not any(re.match(_MAY_QUEUE, use) for use in uses)
        and all(
            target.partition(".")[0] in _QUEUELESS_LIBRARIES or project.graph.locate(file, target)
            for file in files
            for target in project.outlines[file].imports
        )
    )


class _Removal:
    def __init__(self, facts: Facts, editor: Editor) -> None:
        self._facts, self._editor, self._module = facts, editor, editor.module
        self._stale = re.compile(_STALE_COMMENT)
        self._gone: set[ast.AST] = set()
        self._no_threads: list[Place] = []  # Each list given to `join` that would now be empty.
        self._always_true: set[ast.AST] = set()

    def run(self) -> None:
        module, coordinators = self._module, []
        for node, qualified in module.references:
            api, call = api_name(qualified), module.tree.call_of(node)
            if api == _COORDINATOR and call:
                coordinators.append(Place(module, call))
            elif api in _TRIGGERS and self._drop_start(Place(module, call or node), api):
                self._editor.report(node, Status.CONVERTED, "no queue is left to start")
        for coordinator in coordinators:
            self._drop_coordinator(coordinator)
        for threads in filter(self._stays, self._no_threads):
            self._drop_threads(threads)
        for test in {module.tree.parents[node] for node in self._always_true}:
            self._shorten_condition(test)

    def _remove(self, statement: ast.stmt) -> None:
        self._gone.add(statement)
        self._editor.statements.remove(statement, self._stale)

    def _stays(self, place: Place) -> bool:
        return self._gone.isdisjoint(self._module.tree.ancestors(place.node))

    def _drop_start(self, start: Place, api: str) -> bool:
        """Returns whether the start has a shape that can go."""
        match start.statement:
            case ast.Assign() | ast.Expr() | ast.Return() if start.called_api in _STARTS:
                if not self._drop_list(start):
                    self._gone.add(start.node)
                    self._editor.replace(start.node, "[]")
            case ast.With([ast.withitem(start.node, None)]) as block if api == _SLIM_START:
                self._editor.statements.unwrap(block, self._stale)
            case loop if api == _COLLECTION and (step := _only_step(start.at(loop))):
                # The step is `threads.extend(runner.create_threads(...))`, or only the inner call.
                methods = {start.at(node).called_method for node in ast.walk(step.node)}
                if methods - {"extend", ""} != {"create_threads"}:
                    return False
                self._remove(loop)
                threads = self._facts.values.origin(step.receiver)
                if threads and isinstance(threads.node, ast.List) and not threads.node.elts:
                    self._drop_list(threads)
            case _:
                return False
        return True

    def _drop_list(self, threads: Place) -> bool:
        """Removes the statement that makes a list of threads, if the program only joins them."""
        reads = private_reads(self._facts, threads) if threads.module is self._module else None
        live = list(filter(self._stays, reads or ()))
        if reads is None or not all(_is_joined(read) or _is_joined_singly(read) for read in live):
            return False
        self._remove(threads.statement)
        for read in live:
            if _is_joined(read):
                self._no_threads.append(read)
            else:
                self._remove(read.statement)
        return True

    def _drop_coordinator(self, coordinator: Place) -> None:
        reads = private_reads(self._facts, coordinator) if self._stays(coordinator) else None
        live = list(filter(self._stays, reads or ()))
        calls = None if reads is None else idle_calls(coordinator, live, self._no_threads)
        if calls is None:
            return
        self._editor.report(coordinator.node, Status.CONVERTED, "no thread is left to coordinate")
        self._remove(coordinator.statement)
        for call in calls:
            if isinstance(call.parent, ast.UnaryOp):
                self._always_true.add(call.parent)
            else:
                self._remove(call.statement)

    def _drop_threads(self, threads: Place) -> None:
        """Takes the list out of a `join` whose coordinator stays."""
        join = taker_of(threads)
        assert isinstance(join.node, ast.Call) and isinstance(threads.node, ast.expr)
        makers = {made.called_api for made in self._facts.values.origins(join.receiver)}
        if makers == {_COORDINATOR} and is_idle_join(self._facts, join):
            self._remove(join.statement)
        elif makers == {_COORDINATOR} and len(join.node.args) < 2:
            self._editor.arguments(join.node).remove(threads.node)
        else:
            self._editor.replace(threads.node, "[]")

    def _shorten_condition(self, owner: ast.AST) -> None:
        """`owner` is a `while` or an `and`, with a part that is now always true."""
        if isinstance(owner, ast.While):
            self._editor.replace(owner.test, "True")
        elif isinstance(owner, ast.BoolOp):
            others = [value for value in owner.values if value not in self._always_true]
            self._editor.rewrite(owner, " and ".join(["{}"] * len(others)) or "True", *others)


def _is_joined(threads: Place) -> bool:
    """`coordinator.join(threads)`"""
    call = taker_of(threads)
    return (
        isinstance(call.node, ast.Call)
        and call.called_method == "join"
        and argument_at(call.node, 0, "threads") is threads.node
    )


def _is_joined_singly(threads: Place) -> bool:
    """`for thread in threads: thread.join()`"""
    step = _only_step(taker_of(threads))
    return step is not None and step.called_method == "join"


def _only_step(loop: Place) -> Place | None:
    """The method call that is all which a `for` loop does."""
    match active(loop.node.body + loop.node.orelse) if isinstance(loop.node, ast.For) else []:
        case [ast.Expr(step)] if loop.at(step).called_method:
            return loop.at(step)
    return None


RULE = ProjectRule(
    name="queue-runners",
    phase=Phase.RUNNERS,
    triggers=_TRIGGERS,
    run=_remove_runners,
    summary="Remove queue runners and coordinators once no queue is left.",
    explanation="""\
Runner start-up stays in any program that may still have a queue: one that is kept, one that uses
the shim, or one that imports a library which could make its own. A coordinator stays if the
program's own code stops it or hands it on. Comments about the removed lines go with them.""",
    before="""\
import tensorflow as tf

element = tf.data.Dataset.range(3).make_one_shot_iterator().get_next()
with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coord)
    while not coord.should_stop():
        print(sess.run(element))
    coord.request_stop()
    coord.join(threads)
""",
    after="""\
import tensorflow as tf

element = tf.data.Dataset.range(3).make_one_shot_iterator().get_next()
with tf.Session() as sess:
    while True:
        print(sess.run(element))
""",
)
