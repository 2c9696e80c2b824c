"""Methods and attributes that datasets, Keras models and shapes had in TF1, and lack now."""

import ast
from collections.abc import Collection, Iterator
from functools import partial
from itertools import repeat
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.arguments import argument_at, is_constant
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.programs.tensorflow_signs import ITERATOR_METHODS
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.expressions import inline
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted

from .steps import note_rename

_OUTPUTS = {"output_classes", "output_shapes", "output_types"}
_LEGACY = {"filter_with_legacy_function": "filter", "map_with_legacy_function": "map"}
_DATASET_MEMBERS = {*ITERATOR_METHODS, *_OUTPUTS, *_LEGACY, "map"}
_MODEL_MEMBERS = {"predict_classes", "compile"}
_KEPT = {"map", "compile"}  # Only their arguments have changed.
_MODEL_SHIM = "tfmigrate_compat.tf1_models"


class _Members(NamedTuple):
    """The members that a rule looks for in one file."""

    # For each read of a member: whether its object is TensorFlow's, or None if it may be.
    # Empty where all are.
    wanted: dict[str, list[bool | None]]
    dialect: Dialect
    in_graph_mode: bool

    def attributes(self, editor: Editor) -> Iterator[ast.Attribute]:
        """Where the file reads a wanted member. Reports where it can be the program's own."""
        for member, verdicts in self.wanted.items():
            for node, is_wanted in zip(
                _reads(editor.module, member), verdicts or repeat(True), strict=False
            ):
                if is_wanted:
                    yield node
                elif is_wanted is None and member not in _KEPT:
                    message = f"TensorFlow has lost `{member}`, but this may be the program's own."
                    fix = "If it is TensorFlow's, rename the program's own and rewrite again."
                    editor.report(node, Status.CHANGED, message, fix)


def _reads(module: Module, member: str) -> list[ast.Attribute]:
    nodes = module.tree.nodes(ast.Attribute)
    return [node for node in nodes if node.attr == member and type(node.ctx) is ast.Load]


def _names_an_output(module: Module) -> bool:
    """Whether a string may declare a field or an option named like one of `_OUTPUTS`."""
    values = (constant.value for constant in module.tree.nodes(ast.Constant))
    texts = (
        value.replace("-", "_") for value in values if type(value) is str and "output" in value
    )
    return any(name in text for text in texts for name in _OUTPUTS)


def _survey(wanted: Collection[str], project: Project, *, in_keras: bool) -> dict[str, _Members]:
    programs, outlines, facts = programs_of(project), project.outlines, Facts(project)
    owners = {
        member: project.graph.programs_with(
            path for path, o in outlines.items() if member in o.members or member in o.definitions
        )
        for member in wanted
    }

    declaring = {} if in_keras else project.scanned(_names_an_output)
    with_fields = project.graph.programs_with(filter(declaring.get, declaring))

    def verdicts(path: str, member: str) -> list[bool | None]:
        if path not in owners[member] and (member not in _OUTPUTS or path not in with_fields):
            return []
        module = project.module(path)
        reads = [Place(module, node) for node in _reads(module, member)]
        if path in owners[member]:
            seen = Facts.of(module) if member in _KEPT else facts
            return [_is_from_tensorflow(seen, read) for read in reads]
        return [not _is_field(facts, read) for read in reads]

    files = programs.files
    if in_keras:
        files = programs.beside(lambda name: catalog.public_name(name).startswith("keras"))
    return {
        path: _Members(
            {member: verdicts(path, member) for member in sorted(found)},
            programs.versions.reading(project.rule, path).dialect,
            path in programs.in_graph_mode,
        )
        for path in files
        if (found := outlines[path].attributes.intersection(wanted))
    }


def _kinds(module: Module, node: ast.expr) -> set[Kind]:
    return Facts.of(module).types_of(node).kinds


def _holder(member: Place) -> Place:
    return member.at(vars(member.node)["value"])


def _is_field(facts: Facts, member: Place) -> bool:
    """Whether its object is a namedtuple, or holds the program's options."""
    return facts.values.is_record(_holder(member)) or all(
        origin.called_method == "parse_args" for origin in facts.values.origins(_holder(member))
    )


def _is_from_tensorflow(facts: Facts, member: Place) -> bool | None:
    """Whether TensorFlow made its object, or is all that the object's class can inherit it from."""
    values, holder = facts.values, _holder(member)
    origins = values.origins(holder)
    if values.is_own_object(holder):
        classes = [place for origin in origins for place in values.classes_of(origin)]
        bases = (place.at(base) for place in classes for base in vars(place.node)["bases"])
        outer = {base.module.api(base.node) for base in bases if not values.is_own_object(base)}
        inherits = bool(outer) and all(name.startswith("tf.") for name in outer)
        return inherits and not values.own_members(member)
    if Kind.DATASET in facts.types.of(holder).kinds or all(
        origin.called_api.startswith("tf.") for origin in origins
    ):
        return True
    if any(isinstance(origin.node, ast.Module) for origin in origins):
        return False
    is_method = values.symbols.sees_all_files and member.module.tree.call_of(member.node)
    return True if is_method and not values.own_members(member) else None


def _call_function(editor: Editor, member: ast.Attribute, function: str, is_method: bool) -> None:
    """Passes the member's object to a function instead."""
    call = editor.module.tree.call_of(member)
    if not is_method:
        editor.rewrite(member, "{}({})", function, member.value)
    elif call is None:
        functools = editor.imports.name_for("functools", member)
        editor.rewrite(member, "{}.partial({}, {})", functools, function, member.value)
    elif call.args or call.keywords:
        editor.arguments(call).pass_receiver_to(function)
    else:
        editor.rewrite(call, "{}({})", function, member.value)
    note_rename(editor, member, f".{member.attr}", f"the function {function.rpartition('.')[2]}")


def _rewrite_datasets(editor: Editor, members: _Members) -> None:
    module = editor.module
    found = [n for n in members.attributes(editor) if not module.api(n.value).startswith("tf.")]
    with_types = {dotted(node.value) for node in found if node.attr == "output_types"}
    for node in found:
        if node.attr == "map":
            _rewrite_old_map(editor, node)
        elif node.attr in _LEGACY:
            editor.rename(node, _LEGACY[node.attr])
            note_rename(editor, node, f".{node.attr}", f".{_LEGACY[node.attr]}")
        elif node.attr in ITERATOR_METHODS:
            _call_function(editor, node, f"{editor.imports.v1(node)}.data.{node.attr}", True)
        elif _may_be_dataset(module, node, members.dialect, dotted(node.value) in with_types):
            _call_function(editor, node, f"{editor.imports.v1(node)}.data.get_{node.attr}", False)


def _may_be_dataset(
    module: Module, output: ast.Attribute, dialect: Dialect, has_types: bool
) -> bool:
    """For an `output_*` attribute. The functions that replace those take an iterator as well."""
    kinds = _kinds(module, output.value)
    if kinds & {Kind.DATASET, Kind.ITERATOR} or Kind.UNKNOWN not in kinds:
        return Kind.DATASET in kinds
    # Settings have such names too: a flag, a module's constant, a number of classes.
    is_setting = module.resolve(output) is not None or output.attr == "output_classes"
    return dialect is not Dialect.TF2 and (has_types or not is_setting)


def _rewrite_old_map(editor: Editor, method: ast.Attribute) -> None:
    """Before TF 1.4, `map` took `num_threads` and prefetched `output_buffer_size` elements."""
    module, call = editor.module, editor.module.tree.call_of(method)
    given = {keyword.arg: keyword for keyword in call.keywords} if call else {}
    threads, buffer = given.get("num_threads"), given.get("output_buffer_size")
    if threads and call and (buffer or Kind.DATASET in _kinds(module, call)):
        editor.rename(threads, "num_parallel_calls")
        note_rename(editor, call, "map's num_threads", "num_parallel_calls")
    if buffer and call:
        editor.arguments(call).remove(buffer)
        if not is_constant(buffer.value, None):
            editor.rewrite(call, "{}.prefetch({})", call, inline(module, buffer.value))
        note_rename(editor, call, "map's output_buffer_size", "prefetch")


def _rewrite_models(editor: Editor, members: _Members) -> None:
    module = editor.module
    logs_other_key = members.dialect is Dialect.TF1 and not members.in_graph_mode
    for node in members.attributes(editor):
        if node.attr == "predict_classes" and module.resolve(node.value) != _MODEL_SHIM:
            shim = editor.imports.name_for(_MODEL_SHIM, node)
            _call_function(editor, node, f"{shim}.{node.attr}", True)
        elif node.attr == "compile" and logs_other_key and (call := module.tree.call_of(node)):
            for metric in _listed(argument_at(call, 2, "metrics")):
                if is_constant(metric, "accuracy"):
                    editor.replace(metric, editor.string("acc", metric))
                    editor.report(
                        call, Status.CONVERTED, "Asked for 'acc', the key that TF1 logged."
                    )


def _listed(metrics: ast.expr | None) -> Iterator[ast.expr]:
    """The items of nested lists, and of dicts by output."""
    pending = [metrics] if metrics else []
    for node in pending:
        pending += getattr(node, "elts", None) or getattr(node, "values", [])
        yield node


def _reading_values(project: Project) -> dict[str, None]:
    programs = programs_of(project)
    eager = programs.files - programs.in_graph_mode
    return dict.fromkeys(path for path in eager if "value" in project.outlines[path].attributes)


def _rewrite_dimensions(editor: Editor, _: None) -> None:
    module = editor.module
    for node in module.tree.nodes(ast.Attribute):
        is_read = node.attr == "value" and type(node.ctx) is ast.Load
        if is_read and Kind.DIMENSION in _kinds(module, node.value):
            _call_function(editor, node, f"{editor.imports.tf(node)}.compat.dimension_value", False)


RULES = (
    FileRule(
        name="dataset-methods",
        phase=Phase.NAMES,
        summary="Replace the iterator methods and output_* attributes of datasets.",
        explanation=(
            "`make_one_shot_iterator`, `make_initializable_iterator`, `output_types`, "
            "`output_shapes` and `output_classes` are functions of `tf.compat.v1.data` now. "
            "Iterators kept their `output_*` attributes, and are left alone."
        ),
        before="""\
import tensorflow as tf

dataset = tf.data.Dataset.range(5)
print(dataset.output_types)
iterator = dataset.batch(2).make_initializable_iterator()
print(iterator.output_shapes)
""",
        after="""\
import tensorflow as tf

dataset = tf.data.Dataset.range(5)
print(tf.compat.v1.data.get_output_types(dataset))
iterator = tf.compat.v1.data.make_initializable_iterator(dataset.batch(2))
print(iterator.output_shapes)
""",
        run=_rewrite_datasets,
        scan=_names_an_output,
        survey=partial(_survey, _DATASET_MEMBERS, in_keras=False),
    ),
    FileRule(
        name="keras-models",
        phase=Phase.NAMES,
        summary="Keep predict_classes and the history key 'acc' of tf.keras models.",
        explanation=(
            "`predict_classes` is gone, and comes from the shim. TF1 logged the metric `accuracy` "
            "as `acc`; outside graph mode it must be asked for by that name, or a callback that "
            "monitors `val_acc` quietly saves nothing."
        ),
        before="""\
import tensorflow as tf

tf.enable_eager_execution()
model.compile(tf.keras.optimizers.SGD(0.1), "mse", metrics=["accuracy"])
digits = model.predict_classes(images)
""",
        after="""\
import tensorflow as tf
from tfmigrate_compat import tf1_models

tf.enable_eager_execution()
model.compile(tf.keras.optimizers.SGD(0.1), "mse", metrics=["acc"])
digits = tf1_models.predict_classes(model, images)
""",
        run=_rewrite_models,
        survey=partial(_survey, _MODEL_MEMBERS, in_keras=True),
    ),
    FileRule(
        name="dimension-values",
        is_for_old_code=True,
        phase=Phase.NAMES,
        summary="Replace shape[i].value where TF1 behaviour stays off.",
        explanation=(
            "A TF2 shape holds plain integers. A graph program gets TF1's shapes back with the "
            "rest of TF1 behaviour; an eager one calls `tf.compat.dimension_value` instead."
        ),
        before="""\
import tensorflow as tf

width = tf.zeros([2, 3]).shape[1].value
""",
        after="""\
import tensorflow as tf

width = tf.compat.dimension_value(tf.zeros([2, 3]).shape[1])
""",
        run=_rewrite_dimensions,
        survey=_reading_values,
    ),
)
