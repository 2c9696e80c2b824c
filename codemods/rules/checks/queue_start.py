"""What must happen, and in which order, before a Session's queues give data."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.graph_api import SESSIONS
from tfmigrate.codemods.analysis.apis.queue_api import (
    BATCHES,
    MATCH_ONCE,
    PRODUCERS,
    SIGNATURES,
    SINGLE_PASS_READ,
    SOURCES,
)
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.effects import Effect, is_fetch
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from .faults import Fault, check
from .inspection import Inspection, argument, around, fetched_by

# These start runners and initialise local variables themselves.
_MANAGED = (
    r"Supervisor|Monitored|^slim\.(learning|evaluation)|estimator"
    r"|contrib\.(learn\.\w*E|training\.(train|eval))"
)
_START = ".start_queue_runners"
_STARTS = f"{_START}|{_MANAGED}"
_RESTARTS = (_START, "Session", "Supervisor", "QueueRunner", ".get_collection")


def _files_lacking(inspection: Inspection, step: str, *names: str) -> list[str]:
    """The files that use one of the names, in a program whose Session never takes the step."""
    return [
        path
        for path in inspection.files_using(*names)
        if not inspection.values.symbols.uses(path).isdisjoint(SESSIONS)
        and not inspection.program_uses(path, f"{step}|{_MANAGED}")
    ]


def _unstarted_queues(inspection: Inspection) -> Iterator[Fault]:
    queues = {*SOURCES, *BATCHES}
    for path in _files_lacking(
        inspection, "start_queue_runners|QueueRunners|QUEUE_RUNNERS", *queues
    ):
        for fetch, fetched in inspection.fetches([path]):
            source = inspection.effects.first_behind([fetched], {Effect.SOURCE, Effect.BATCH})
            if source and source.called_api in queues:
                yield Fault(
                    fetch,
                    f"This waits for the queue at {source}, and nothing starts its runners",
                    "the program hangs here, with no error",
                    "tf.compat.v1.train.start_queue_runners(sess)",
                )
                break


def _uninitialized_epochs(inspection: Inspection) -> Iterator[Fault]:
    paths = _files_lacking(inspection, "local_variables|LOCAL_VARIABLES", *SOURCES, *MATCH_ONCE)
    for call in inspection.calls_in(paths):
        if cause := _local_variable_maker(inspection, call):
            yield Fault(
                call,
                f"`{cause}` makes a local variable, and the program never initialises those",
                "`OutOfRangeError` at once, then `Attempting to use uninitialized value`",
                "sess.run(tf.compat.v1.local_variables_initializer())",
            )


def _local_variable_maker(inspection: Inspection, call: Place) -> str:
    if call.called_api in (*MATCH_ONCE, SINGLE_PASS_READ):
        return call.called_api.rpartition(".")[2]
    if call.called_api not in SOURCES:
        return ""
    epochs = argument(call, SOURCES[call.called_api].split().index("num_epochs"), "num_epochs")
    origins = inspection.values.origins(epochs) if epochs else []
    return "num_epochs" if origins and not any(is_constant(o.node, None) for o in origins) else ""


def _fed_producers(inspection: Inspection) -> Iterator[Fault]:
    effects = inspection.effects
    feeding = set(inspection.files_using("placeholder"))
    importers = inspection.project.graph.importers
    for call in inspection.calls_of(*PRODUCERS, *BATCHES):
        # Following every queue's input through a large program would take seconds.
        if feeding.isdisjoint([call.module.path, *importers[call.module.path]]):
            continue
        given = argument(call, 0, SIGNATURES.get(call.called_api, "_").split()[0])
        # Behind a batch, a helper that the model also calls would seem to bring its placeholder.
        if given and effects.first_behind([given], {Effect.SOURCE, Effect.HAND_QUEUE}):
            continue
        placeholders = effects.all_behind([given], Effect.PLACEHOLDER) if given else []
        if given and placeholders and inspection.program_uses(call.module.path, _STARTS):
            # A variable holds what was fed to its initializer.
            variables = effects.all_behind([given], Effect.VARIABLE)
            stored = effects.all_behind(variables, Effect.PLACEHOLDER)
            if fed := [placeholder for placeholder in placeholders if placeholder not in stored]:
                yield Fault(
                    call,
                    f"A runner's thread fills this queue, and nothing feeds it {fed[0]}",
                    "`OutOfRangeError` at once, then `You must feed a value for placeholder`",
                    "data = tf.compat.v1.Variable(placeholder, trainable=False, collections=[])"
                    "  # Feed its initializer.",
                )


def _late_queues(inspection: Inspection) -> Iterator[Fault]:
    for start in inspection.calls_of(_START):
        if inspection.values.symbols.uses(start.module.path).isdisjoint((*SOURCES, *BATCHES)):
            continue
        late: dict[Place, Place] = {}
        for statement in _statements_after(start):
            run = [c for code in inspection.effects.reached([statement]) for c in _calls_in(code)]
            if any(call.called_api.endswith(_RESTARTS) for call in run):
                break
            late |= {call: statement for call in run if call.called_api in (*SOURCES, *BATCHES)}
            for fetch in filter(is_fetch, run) if late else ():
                wanted = {Effect.SOURCE, Effect.BATCH}
                queue = inspection.effects.first_behind([fetched_by(fetch)], wanted)
                if queue in late:
                    yield Fault(
                        late[queue],
                        f"The queue at {queue} is built after {start} has started the runners",
                        "the program hangs at the first fetch from it, with no error",
                        "tf.compat.v1.train.start_queue_runners(sess)  # After the last queue.",
                    )


def _statements_after(call: Place) -> Iterator[Place]:
    """Those that follow it in its block, and in the blocks around that."""
    tree = call.module.tree
    for outer in around(call):
        if isinstance(outer, ast.stmt):
            block = tree.block(outer)
            later = block[block.index(outer) + 1 :]
            yield from (call.at(s) for s in later if not isinstance(s, Function | ast.ClassDef))


def _calls_in(code: Place) -> list[Place]:
    return [code.at(node) for node in ast.walk(code.node) if isinstance(node, ast.Call)]


RULES = (
    check(
        "placeholder-in-producer",
        _fed_producers,
        summary="Report a placeholder that feeds a producer or a batch queue.",
        explanation="""\
A runner's thread fills the queue, and sees no `feed_dict`. You would see an `OutOfRangeError` at
once. Keep the data in a variable, and feed its initializer.""",
        example="""\
names = tf.placeholder(tf.string, [None])
name = tf.train.string_input_producer(names).dequeue()
with tf.Session() as sess:
    tf.train.start_queue_runners(sess)
    print(sess.run(name, {names: ["a.csv"]}))
""",
    ),
    check(
        "late-queue",
        _late_queues,
        summary="Report a queue that is built after the runners have started.",
        explanation="""\
`start_queue_runners` starts only the runners that exist by then. The program hangs at the first
fetch from a later queue, with no error. Build every queue first.""",
        example="""\
with tf.Session() as sess:
    tf.train.start_queue_runners(sess)
    name = tf.train.string_input_producer(["a.csv"]).dequeue()
    print(sess.run(name))
""",
    ),
    check(
        "unstarted-queues",
        _unstarted_queues,
        summary="Report a fetch from a queue whose runners nothing starts.",
        explanation="""\
Only the runners' threads fill a queue, so the program hangs at the fetch, with no error. Call
`start_queue_runners(sess)` first.""",
        example="""\
files = tf.train.string_input_producer(["rows.csv"])
_, line = tf.TextLineReader().read(files)
print(tf.Session().run(line))
""",
    ),
    check(
        "uninitialized-epochs",
        _uninitialized_epochs,
        summary="Report `num_epochs` or `match_filenames_once` with no local initializer.",
        explanation="""\
Both keep a local variable, which `global_variables_initializer` leaves out. You would see an
`OutOfRangeError` at once. Run `local_variables_initializer()` before the runners start.""",
        example="""\
files = tf.train.string_input_producer(["rows.csv"], num_epochs=1)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    tf.train.start_queue_runners(sess)
    print(sess.run(files.dequeue()))
""",
    ),
)
