"""Why a pipeline cannot become plain tf.data. Reasons that several checks give stand here."""

from tfmigrate.codemods.analysis.place import Place

BATCHED_TWICE = "the same examples are batched more than once", "Batch once, then split."
NO_SOURCE = "the batched tensors cannot be followed to their source", "Batch where you read."
SPREAD = "arguments come from `*` or `**`", "Write the arguments out."
STEPS_STAY = "the steps stay where they are", ""  # Never shown: the read converts alone.
STORES = "the preprocessing stores a tensor outside", "Batch it instead."

UNCOUNTED = (
    "under the graph's seed, plain tf.data would give later ops other random numbers",
    "Give each random op a seed of its own, and drop the graph's.",
)


class Refusal(Exception):
    def __init__(self, at: Place, cause: str, fix: str, *, kept: bool = False) -> None:
        """`kept` is for what the shim cannot do either."""
        super().__init__(f"{cause} ({at})")
        self.cause = cause
        self.fix = fix
        self.kept = kept


class Rebound(Refusal):
    """A variable has another value by the time that the moved `statement` would read it."""

    def __init__(self, read: Place, statement: Place, cause: str, fix: str) -> None:
        super().__init__(read, cause, fix)
        self.read, self.statement = read, statement
