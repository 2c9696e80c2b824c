"""What may travel in a dataset from one function to another."""

from collections.abc import Collection

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import SEQUENCES, Kind

from ..analysis.code import code_of
from ..analysis.sinks import layout_of
from ..context import Context
from ..links import Layout, Link, Marker
from ..refusal import Refusal

PYTHON_OBJECT = "a Python object carries the example between functions", "Pass the tensors."
_PYTHON_VALUES = {Kind.OBJECT, Kind.INTEGER, Kind.FLOAT, Kind.TEXT, Kind.NONE, Kind.SHAPE}


def layout_for(context: Context, values: list[Place], indexed: Collection[Place] = ()) -> Layout:
    """The element for these values. Refuses those that a dataset would turn into something else.

    A sequence in `indexed` is only ever indexed afterwards, so it can travel as a tuple.
    """
    for value in values:
        kinds = context.kinds(value)
        if kinds & _PYTHON_VALUES or (
            len(values) > 1 and kinds & SEQUENCES and value not in indexed
        ):
            raise Refusal(value, *PYTHON_OBJECT)
    return Layout(True, len(values)) if len(values) > 1 else layout_of(context, values[0])


def examples_of(link: Link, values: list[Place], indexed: Collection[Place] = ()) -> str:
    codes = ", ".join(f"tuple({v.code})" if v in indexed else code_of(v) for v in values)
    return link.call(Marker.EXAMPLES, f"({codes})" if len(values) > 1 else codes)


def unpacking(link: Link, names: list[str], dataset: str) -> str:
    """The statement that gives one element's parts their old names."""
    return f"{', '.join(names)} = {link.call(Marker.NEXT, dataset)}"


def was_list(context: Context, values: list[Place]) -> bool:
    return len(values) == 1 and context.kinds(values[0]) & SEQUENCES == {Kind.LIST}
