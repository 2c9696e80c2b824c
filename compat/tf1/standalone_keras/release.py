"""The version of standalone Keras that the program was written for."""

version = "2.2.4"


def choose(chosen: str) -> None:
    global version
    version = chosen


def is_before(*later: int) -> bool:
    return tuple(map(int, version.split("."))) < later
