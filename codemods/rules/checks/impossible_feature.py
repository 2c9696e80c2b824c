"""An `Example` holds only int64, float32 and bytes."""

from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis.feature_specs import FEATURES, STORED_DTYPES

from .faults import Fault, check
from .inspection import Inspection, argument

_FLOATING = ("float", "double", "half", "bfloat")


def _find(inspection: Inspection) -> Iterator[Fault]:
    for call in inspection.calls_of(*(f".{form}" for form in FEATURES)):
        form = call.called_api.rpartition(".")[2]
        position = FEATURES[form].index("dtype")
        dtype = inspection.constants.dtype(argument(call, position, "dtype"))
        if dtype and dtype not in STORED_DTYPES:
            stored = "float32" if dtype.startswith(_FLOATING) else "int64"
            yield Fault(
                call,
                f"A record cannot hold {dtype}, only int64, float32 and string",
                f"`DataType {dtype} not in list of allowed values: float32, int64, string`",
                f"tf.io.{form}({'..., ' * position}tf.{stored}), then tf.cast(value, tf.{dtype});"
                f" for an array's bytes: tf.string, then tf.io.decode_raw(value, tf.{dtype})",
            )


RULE = check(
    "impossible-feature",
    _find,
    summary="Report a feature spec with a dtype that no record can hold.",
    explanation="""\
A record holds only int64, float32 and strings. You would see `DataType uint8 not in list of allowed
values`. Read the stored type and `tf.cast` it. For an array's bytes, read a string and call
`tf.io.decode_raw`.""",
    example='FEATURES = {"label": tf.io.FixedLenFeature([], tf.uint8)}\n',
)
