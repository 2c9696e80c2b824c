"""slim's `Dataset` describes files; it is not tf.data's class of the same name."""

from collections.abc import Iterator

from .inspection import Check, Fault, Inspection, argument


def _find(inspection: Inspection) -> Iterator[Fault]:
    for call in inspection.library_calls(r"(slim|tfmigrate_compat)\..*\.DatasetDataProvider"):
        dataset = argument(call, "dataset")
        if dataset and inspection.is_dataset(dataset):
            name = dataset.code if dataset.code.isidentifier() else "dataset"
            yield Fault(
                call,
                "`DatasetDataProvider` takes a slim `Dataset`, and this is a `tf.data.Dataset`",
                "`AttributeError: ... object has no attribute 'data_sources'`",
                f"example = tf.compat.v1.data.make_one_shot_iterator({name}).get_next()",
            )


CHECK = Check("provider-given-dataset", _find)
