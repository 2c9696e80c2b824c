"""Why a pipeline cannot become plain tf.data."""

from tfmigrate.codemods.analysis.place import Place


class Refusal(Exception):
    def __init__(self, at: Place, cause: str, fix: str, *, kept: bool = False) -> None:
        """`kept` is for what the shim cannot do either."""
        super().__init__(f"{cause} ({at})")
        self.cause = cause
        self.fix = fix
        self.kept = kept
