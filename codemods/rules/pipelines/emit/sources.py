"""The dataset that a function's inputs give, before its own steps."""

from ..analysis.code import TF
from ..facts import Input
from .batching import add_shuffle
from .chain import Chain
from .producers import start_chain
from .readers import add_reader
from .style import Style


def source_of(style: Style, found: Input, lines: list[str], name: str) -> Chain:
    chain = start_chain(style, found.producer, lines, name)
    if found.reader:
        add_reader(style, chain, found.reader)
    if found.take:
        size, is_exact = found.take
        chain.then(f"batch({size}, drop_remainder=True)" if is_exact else f"batch({size})")
    return chain


def zipped(style: Style, inputs: list[Input], lines: list[str], name: str) -> Chain:
    if len(inputs) == 1:
        return source_of(style, inputs[0], lines, name)
    if not inputs:
        return Chain(style, f"{TF}.data.Dataset.from_tensors(0).repeat()", lines, name)
    parts = []
    for found in inputs:
        subject = style.at.module.code(found.targets[-1]) if found.targets else found.hint
        part = style.fresh(f"{subject.rpartition('.')[2].strip('_') or 'input'}_dataset")
        chain = source_of(style, found, lines, part)
        add_shuffle(chain, found.buffer)
        parts.append(chain.value())
    return Chain(style, f"{TF}.data.Dataset.zip(({', '.join(parts)}))", lines, name)
