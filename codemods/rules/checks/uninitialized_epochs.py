"""`num_epochs` and `match_filenames_once` keep local variables, which need their initializer."""

import re
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import MATCH_ONCE, SINGLE_PASS_READ, SOURCES

from .inspection import Check, Fault, Inspection, argument
from .unstarted_queues import MANAGED, SESSION

_INITIALISES = re.compile(rf"local_variables|LOCAL_VARIABLES|{MANAGED.pattern}")


def _find(inspection: Inspection) -> Iterator[Fault]:
    for call in inspection.library_calls("|".join(map(re.escape, [*SOURCES, *MATCH_ONCE]))):
        what = _local_variable(inspection, call)
        if (
            what
            and inspection.program_uses(call, SESSION)
            and not inspection.program_uses(call, _INITIALISES)
        ):
            yield Fault(
                call,
                f"{what} makes a local variable, and the program never initialises those",
                "`OutOfRangeError` at once, then `Attempting to use uninitialized value`",
                "sess.run(tf.compat.v1.local_variables_initializer())",
            )


def _local_variable(inspection: Inspection, call: Place) -> str | None:
    if call.called_api in (*MATCH_ONCE, SINGLE_PASS_READ):
        return f"`{call.called_api.rpartition('.')[2]}`"
    signature = SOURCES[call.called_api].partition("num_epochs")[0] + "num_epochs"
    epochs = argument(call, signature)
    origins = inspection.values.origins(epochs) if epochs else []
    return (
        "`num_epochs`" if origins and not any(is_constant(o.node, None) for o in origins) else None
    )


CHECK = Check("uninitialized-epochs", _find)
