"""Steps that a plain Session must take before its queues give data."""

from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.graph_api import SESSIONS
from tfmigrate.codemods.analysis.apis.queue_api import (
    BATCHES,
    MATCH_ONCE,
    SINGLE_PASS_READ,
    SOURCES,
)
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place

from .faults import Fault, check
from .inspection import Inspection, argument

# These start runners and initialise local variables themselves.
_MANAGED = (
    r"Supervisor|Monitored|^slim\.(learning|evaluation)|estimator"
    r"|contrib\.(learn\.\w*E|training\.(train|eval))"
)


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


RULES = (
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
