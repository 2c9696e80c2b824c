"""Removes queue runners and coordinators from programs that have no queue left."""

import ast
import re
import sys

from tfmigrate.codemods.analysis.exports import is_exported
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.deletion import delete
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

_START = re.compile(r"tf\.(.*\.)?start_queue_runners")
_SLIM_START = "slim.queues.QueueRunners"
_MAY_QUEUE = re.compile(
    r"(tf|slim)\..*(Queue(Runner|Base)?$|_producer|train\.\w*batch|Provider|parallel_read$|ParallelReader|single_pass_read|bucket"
    r"|prefetch_queue|add_queue_runner|import_meta_graph|input_fn|_sample$|learn\.(io\.)?read_"
    r"|contrib\.training\.\w*(batch|queu|Queu))|tfmigrate_compat\.queues"
)
# Libraries that start no TensorFlow queue.
_KNOWN = {
    *sys.stdlib_module_names,
    *[
        "tensorflow",
        "tf_slim",
        "tf_keras",
        "tfmigrate_compat",
        "keras",
        "absl",
        "numpy",
        "scipy",
        "pandas",
        "six",
        "PIL",
        "cv2",
    ],
    *[
        "matplotlib",
        "sklearn",
        "skimage",
        "imageio",
        "h5py",
        "tqdm",
        "yaml",
        "easydict",
        "librosa",
        "nltk",
        "IPython",
    ],
    *["seaborn", "pylab", "pycocotools", "tensorboard", "requests", "lxml", "google"],
}
_TOPIC = re.compile(r"queue|thread|coord|runner|队列|线程", re.IGNORECASE)


def is_runner_start(api: str) -> bool:
    return api == _SLIM_START or _START.fullmatch(api) is not None


def remove_runners(project: Project, rule: str) -> None:
    for path, outline in list(project.outlines.items()):
        starts = (
            any(map(is_runner_start, outline.uses)) or "tf.GraphKeys.QUEUE_RUNNERS" in outline.uses
        )
        if starts and path not in project.read_only and _has_no_queue(project, path):
            editor = Editor(project.module(path))
            _Removal(Facts(project), editor).run(rule)
            project.commit(editor)


def _has_no_queue(project: Project, path: str) -> bool:
    related = project.graph.programs_with([path])
    uses = {use for file in related for use in project.outlines[file].uses}
    unknown = (
        target
        for file in related
        for target in project.outlines[file].imports
        if target.partition(".")[0] not in _KNOWN and not project.graph.locate(file, target)
    )
    converted = {report.path for report in project.pipelines} & related
    reads_data = any(use.startswith("tf.data.") for use in uses)
    if reads_data and not any(map(_MAY_QUEUE.match, uses)) and not any(unknown):
        project.bound_together.append(frozenset({path, *converted}))
        return True
    return False


class _Removal:
    def __init__(self, context: Facts, editor: Editor) -> None:
        self.context, self.editor, self.module = context, editor, editor.module
        self.dead: set[ast.stmt] = set()
        self.dead_lists: set[ast.AST] = set()  # Mentions of thread lists that would be empty.

    def run(self, rule: str) -> None:
        calls = {}
        for reference in self.module.references:
            api, call = api_name(reference.qualified), self.module.tree.call_of(reference.node)
            if api == "tf.GraphKeys.QUEUE_RUNNERS":
                self._drop_runner_loop(Place(self.module, reference.node))
            elif call:
                calls[Place(self.module, call)] = api
        for place, api in calls.items():
            if is_runner_start(api):
                self._drop_start(place, api)
                self.editor.report(rule, place.node, Status.CONVERTED, "no queue is left to start")
        for place, api in calls.items():
            if api == "tf.train.Coordinator":
                self._drop_coordinator(place)
        for mention in self.dead_lists:
            self._drop_argument(Place(self.module, mention))
        delete(self.editor, self.dead, _TOPIC)

    def _is_dead(self, place: Place) -> bool:
        return not self.dead.isdisjoint(self.module.tree.ancestors(place.node))

    def _uses(self, value: Place) -> list[Place] | None:
        """The reads of the plain variable that the value is assigned to; None if there is none."""
        statement = value.parent
        if not isinstance(statement, ast.Assign) or len(statement.targets) != 1:
            return None
        target = statement.targets[0]
        if not isinstance(target, ast.Name) or is_exported(self.context, value, target.id):
            return None
        definition = value.flow.definition_at.get(target)
        if definition is None:
            return None
        others = {d for read in definition.reads for d in read.definitions if not d.mutates}
        if len(others) > 1:
            return None
        return list(dict.fromkeys(value.at(read.node) for read in definition.reads))

    def _joins(self, threads: Place) -> ast.Call | None:
        parent = threads.parent
        call = self.module.tree.parents[parent] if isinstance(parent, ast.keyword) else parent
        return call if type(call) is ast.Call and threads.at(call).called_method == "join" else None

    def _drop_start(self, start: Place, api: str) -> None:
        statement = start.statement
        if api == _SLIM_START:
            is_alone = isinstance(statement, ast.With) and len(statement.items) == 1
            if is_alone and layout.owns_its_lines(self.module, statement.body[0]):  # type: ignore[attr-defined]
                self.editor.edits += layout.unwrap(self.module, statement)  # type: ignore[arg-type]
            return
        uses = [] if isinstance(start.parent, ast.Expr) else self._uses(start)
        if uses is not None and all(map(self._joins, uses)):
            self.dead.add(statement)
            self.dead_lists.update(use.node for use in uses)
        else:
            self.editor.replace(start.node, "[]")

    def _drop_runner_loop(self, key: Place) -> None:
        """`for runner in get_collection(QUEUE_RUNNERS): threads.extend(runner.create_threads())`"""
        loop = key.statement
        if isinstance(loop, ast.For) and len(loop.body) == 1 and not loop.orelse:
            called = {key.at(node).called_method for node in ast.walk(loop.body[0])}
            if "create_threads" in called and called <= {"create_threads", "extend", ""}:
                self.dead.add(loop)

    def _drop_argument(self, threads: Place) -> None:
        call = self._joins(threads)
        if call and not self._is_dead(threads):
            is_only = len(call.args) + len(call.keywords) == 1
            argument = (call.args or call.keywords)[0]
            self.editor.replace(argument if is_only else threads.node, "" if is_only else "[]")

    def _drop_coordinator(self, made: Place) -> None:
        """Only if nothing but the runners could have stopped it before its loops end."""
        uses = self._uses(made)
        live = [use for use in uses or [] if not self._is_dead(use)]
        calls = [
            use.at(self.module.tree.call_of(use.parent or use.node) or use.node) for use in live
        ]
        if uses is None or not all(map(self._is_idle, calls)):
            return
        checks = [call for call in calls if call.called_method == "should_stop"]
        for stop in (call for call in calls if call.called_method == "request_stop"):
            loops = {
                a for a in self.module.tree.ancestors(stop.node) if type(a) in (ast.While, ast.For)
            }
            for check in checks:
                if stop.module.span(stop.node) < stop.module.span(
                    check.node
                ) or not loops.isdisjoint(self.module.tree.ancestors(check.node)):
                    return
        self.dead.add(made.statement)
        for call in calls:
            test = call.parent
            if isinstance(test, ast.UnaryOp):
                self._drop_condition(call.at(test))
            else:
                self.dead.add(call.statement)

    def _is_idle(self, call: Place) -> bool:
        node, parent = call.node, call.parent
        if not isinstance(node, ast.Call):
            return False
        if call.called_method == "should_stop":
            if isinstance(parent, ast.If):
                return not parent.orelse and not call.module.code(parent).startswith("elif")
            outer = call.at(parent or node).parent
            is_negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
            is_pair = isinstance(outer, ast.BoolOp) and len(outer.values) == 2
            is_conjunct = is_pair and isinstance(getattr(outer, "op", None), ast.And)
            return is_negated and (isinstance(outer, ast.While) or is_conjunct)
        arguments = [*node.args, *(k.value for k in node.keywords if k.arg == "threads")]
        is_quiet = call.called_method == "request_stop" and not node.args and not node.keywords
        is_empty_join = call.called_method == "join" and self.dead_lists.issuperset(arguments)
        return isinstance(parent, ast.Expr) and (is_quiet or is_empty_join)

    def _drop_condition(self, negation: Place) -> None:
        both = negation.parent
        if isinstance(both, ast.BoolOp):
            (other,) = (value for value in both.values if value is not negation.node)
            code = self.module.code(other)
            self.editor.replace(
                both, f"({code})" if "\n" in code or type(other) is ast.BoolOp else code
            )
        else:
            self.editor.replace(negation.node, "True")
