"""An `Example` holds only int64, float32 and bytes."""

from collections.abc import Iterator

from .inspection import Check, Fault, Inspection, argument

_STORED = ("int64", "float32", "string")


def _find(inspection: Inspection) -> Iterator[Fault]:
    for call in inspection.library_calls(r"tf\.(.*\.)?(FixedLen(Sequence)?|VarLen|Ragged)Feature"):
        has_shape = "FixedLen" in call.called_api
        given = argument(call, "shape dtype" if has_shape else "dtype")
        dtype = inspection.constants.dtype(given)
        if given and dtype and dtype not in _STORED:
            stored = (
                "float32" if dtype.startswith(("float", "double", "half", "bfloat")) else "int64"
            )
            spec = " ".join(call.code.replace(given.code, f"tf.{stored}").split())
            raw = f"; for an array's bytes: tf.string, then tf.io.decode_raw(value, tf.{dtype})"
            yield Fault(
                call,
                f"A record cannot hold {dtype}, only int64, float32 and string",
                f"`DataType {dtype} not in list of allowed values: float32, int64, string`",
                f"{spec}, then tf.cast(value, tf.{dtype}){raw}",
            )


CHECK = Check("impossible-feature", _find)
