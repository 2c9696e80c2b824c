"""slim's `Dataset` and its provider, given parts that do not fit them."""

import ast
from collections.abc import Iterator

from .faults import Fault, check
from .inspection import Inspection, argument


def _decoders_behind_text(inspection: Inspection) -> Iterator[Fault]:
    readers = inspection.files_using(".TextLineReader")
    for call in inspection.calls_of("slim.dataset.Dataset") if readers else ():
        reader = inspection.values.origin(argument(call, 1, "reader"))
        if not (reader and reader.module.api(reader.node).endswith(".TextLineReader")):
            continue
        decoder = inspection.values.origin(argument(call, 2, "decoder"))
        if decoder and decoder.called_api.endswith(".TFExampleDecoder"):
            yield Fault(
                call,
                "`TFExampleDecoder` parses `Example` records, but the reader gives lines of text",
                "`Could not parse example input, value: ...`",
                "reader=tf.compat.v1.TFRecordReader for records; for CSV, a DataDecoder whose"
                " decode() calls tf.io.decode_csv(data, defaults)",
            )


def _providers_given_datasets(inspection: Inspection) -> Iterator[Fault]:
    for call in inspection.calls_of(".DatasetDataProvider"):
        dataset = argument(call, 0, "dataset")
        if dataset and inspection.is_dataset(dataset):
            name = dataset.node.id if isinstance(dataset.node, ast.Name) else "dataset"
            yield Fault(
                call,
                "`DatasetDataProvider` takes a slim `Dataset`, and this is a `tf.data.Dataset`",
                "`AttributeError: ... object has no attribute 'data_sources'`",
                f"example = tf.compat.v1.data.make_one_shot_iterator({name}).get_next()",
            )


RULES = (
    check(
        "decoder-behind-text",
        _decoders_behind_text,
        summary="Report a slim `Dataset` that pairs `TFExampleDecoder` with `TextLineReader`.",
        explanation="""\
The decoder parses serialised `Example`s, so a line of text fails with `Could not parse example
input`. Read records with `TFRecordReader`. For CSV, write a `DataDecoder` that calls
`decode_csv`.""",
        example="""\
slim = tf.contrib.slim
decoder = slim.tfexample_decoder.TFExampleDecoder(features, handlers)
dataset = slim.dataset.Dataset("rows.csv", tf.TextLineReader, decoder, 100, {})
""",
    ),
    check(
        "provider-given-dataset",
        _providers_given_datasets,
        summary="Report a `DatasetDataProvider` that gets a `tf.data.Dataset`.",
        explanation="""\
The provider takes slim's class of the same name, which only describes files. You would see an
`AttributeError` about `data_sources`. Leave the provider out, and iterate over the dataset.""",
        example="""\
dataset = tf.data.TFRecordDataset("train.tfrecord")
provider = tf.contrib.slim.dataset_data_provider.DatasetDataProvider(dataset)
""",
    ),
)
