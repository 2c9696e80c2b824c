"""Names for the variables and the function that a pipeline gains."""

import ast

from ..facts import Pipeline, SourceKind
from .style import Style

_BY_READER = {"tf.TextLineReader": "parse_line", "tf.WholeFileReader": "decode_file"}


class Names:
    def __init__(self, style: Style, pipeline: Pipeline, statement: ast.stmt) -> None:
        self._style, self._pipeline = style, pipeline
        self._targets: list[ast.expr] = getattr(statement, "targets", [])
        names = (n.id for target in self._targets for n in ast.walk(target) if type(n) is ast.Name)
        # Tells a second pipeline's names from the first's.
        self._subject = next(
            (name for name in names if name.strip("_") and name != "self"), "input"
        )

    def dataset(self) -> str:
        """A variable that an earlier move made for this dataset is used again."""
        pipeline, inputs = self._pipeline, self._pipeline.inputs
        is_handed_on = (
            pipeline.sink and pipeline.sink.link and type(pipeline.at.parent) is ast.Assign
        )
        if is_handed_on and isinstance(target := self._targets[0], ast.Name):
            return target.id
        link = inputs[0].link if len(inputs) == 1 else None
        if link and link.variable == inputs[0].producer.columns[0].code:
            return link.variable
        return self._style.fresh("dataset", "examples", f"{self._subject}_dataset")

    def iterator(self) -> str:
        return self._style.fresh("iterator", f"{self._subject}_iterator")

    def function(self) -> str:
        first = self._pipeline.inputs[0] if self._pipeline.inputs else None
        name = "load_example"
        if self._pipeline.batch_first:
            name = "parse_batch" if first and first.reader else "prepare_batch"
        elif first and first.reader:
            name = _BY_READER.get(first.reader.kind, "parse_example")
        elif first and first.producer.kind is SourceKind.DATASET and first.link:
            name = "prepare_batch" if first.link.batched else "preprocess_example"
        return self._style.fresh(name, f"{name}_{self._subject}")
