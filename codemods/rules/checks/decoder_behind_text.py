"""`TFExampleDecoder` parses serialised `Example`s, and lines of text are none."""

from collections.abc import Iterator

from .inspection import Check, Fault, Inspection, argument


def _find(inspection: Inspection) -> Iterator[Fault]:
    for call in inspection.library_calls(r"slim\.dataset\.Dataset"):
        if not any(use.endswith(".TextLineReader") for use in inspection.uses(call)):
            continue
        reader = inspection.values.origin(argument(call, "data_sources reader"))
        decoder = inspection.values.origin(argument(call, "data_sources reader decoder"))
        reads_text = reader and reader.module.api(reader.node).endswith(".TextLineReader")
        if reads_text and decoder and decoder.called_api.endswith(".TFExampleDecoder"):
            yield Fault(
                call,
                "`TFExampleDecoder` parses `Example` records, but the reader gives lines of text",
                "`Could not parse example input, value: ...`",
                "reader=tf.compat.v1.TFRecordReader for records; for CSV, a DataDecoder whose"
                " decode() calls tf.io.decode_csv(data, defaults)",
            )


CHECK = Check("decoder-behind-text", _find)
