"""Tells the owner what a converted pipeline does differently."""

from dataclasses import replace

from tfmigrate.codemods.analysis.place import Place

from .draft import Round
from .facts import Pipeline

TAKES_RECORD = "now takes a record"


def _note_whole_batches(current: Round, helper: Place) -> None:
    """Corrects what an earlier round said of a helper that has since been edited for batches."""
    findings, name = current.context.project.findings, f"`{getattr(helper.node, 'name', '')}`"
    for index, finding in enumerate(findings):
        if finding.path == helper.module.path and finding.message.startswith(name):
            message = finding.message.replace(TAKES_RECORD, "now takes a batch of records")
            findings[index] = replace(finding, message=message)


def note_changes(current: Round, pipeline: Pipeline, graph_seed: bool) -> None:
    at, steps, sink = pipeline.at, pipeline.steps, pipeline.sink
    for helper in pipeline.batch_first.batch_takers if pipeline.batch_first else ():
        _note_whole_batches(current, helper)
    for statement in steps.dropped:
        current.note_change(
            at.at(statement),
            "removed an op that nothing depended on: it never ran, but would inside map()",
        )
    if steps.collects:
        current.note_change(
            steps.collects,
            "summaries of single examples now read examples of their own; they used to take them"
            " from the batches",
        )
    if steps.still_used:
        current.note_change(
            at,
            "code that uses single examples beside the batch now reads its own copy of the data;"
            " it used to take them from the batches",
        )
    buffers = [found.buffer for found in pipeline.inputs] + [
        sink and sink.batch and sink.batch.buffer
    ]
    shuffles = any(buffer and buffer.when for buffer in buffers)
    if any(buffer and buffer.when and buffer.seed for buffer in buffers):
        current.note_change(
            at, "the seed gives another order than the shuffle queue's, the same on every run"
        )
    elif graph_seed and (
        shuffles or steps.random or any(i.producer.shuffle for i in pipeline.inputs)
    ):
        current.note_change(
            at,
            "the graph's seed gives other draws than on TensorFlow 1, from the same distribution",
        )
