"""Failures that the user can act on. They are shown as a message, never as a traceback."""


class CommandError(Exception):
    """The command cannot do what it was asked."""


class FileProblem(Exception):
    """One file cannot be processed. The others still are."""

    def __init__(self, message: str, fix: str = "", line: int = 1) -> None:
        super().__init__(message)
        self.message, self.fix, self.line = message, fix, line
