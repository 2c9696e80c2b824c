"""A queue that is fetched from, though nothing starts its runners."""

import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.queue_api import BATCHES, SOURCES

from .inspection import Check, Fault, Inspection, fetched_by

SESSION = re.compile(r"^tf\.(Interactive)?Session$")
# These start runners and initialise local variables themselves.
MANAGED = re.compile(
    r"Supervisor|Monitored|^slim\.(learning|evaluation)|estimator|contrib\.(learn\.\w*E|training\.(train|eval))"
)
_STARTS = re.compile(rf"start_queue_runners|QueueRunners|QUEUE_RUNNERS|{MANAGED.pattern}")


def _find(inspection: Inspection) -> Iterator[Fault]:
    seen = set()
    for queue in inspection.library_calls("|".join(map(re.escape, [*SOURCES, *BATCHES]))):
        if queue.module.path in seen or inspection.program_uses(queue, _STARTS):
            continue
        seen.add(queue.module.path)
        for fetch in inspection.fetches(queue) if inspection.program_uses(queue, SESSION) else ():
            source = inspection.effects.first_behind(
                [fetched_by(fetch)], {Effect.SOURCE, Effect.BATCH}
            )
            if source and (source.called_api in SOURCES or source.called_api in BATCHES):
                yield Fault(
                    fetch,
                    f"This waits for the queue at {source}, and nothing starts its runners",
                    "the program hangs here, with no error",
                    "tf.compat.v1.train.start_queue_runners(sess)",
                )
                break


CHECK = Check("unstarted-queues", _find)
