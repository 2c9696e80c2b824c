"""Facts about readers, whether the program builds them or slim does."""

import ast

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.queue_api import READERS, READS

from ..context import Context
from ..facts import Reader
from ..legacy_calls import arguments_of
from ..refusal import Refusal
from .code import code_of
from .portable import is_visible, portable
from .trace import functions_run_by, parameter_reads

_SLIM_DATASET = "slim.dataset.Dataset"
_CHOSEN_LATE = "the reader is chosen at run time", "Name one reader class."


def constructor_of(context: Context, read: Place) -> Place:
    """The call that built the reader of `reader.read(queue)`, which must serve only this read."""
    assert isinstance(read.node, ast.Call) and isinstance(read.node.func, ast.Attribute)
    reader = read.at(read.node.func.value)
    origins = context.values.origins(reader)
    if len(origins) != 1 or origins[0].called_api not in READERS:
        raise Refusal(read, *_CHOSEN_LATE)
    for use in uses_of_reader(context, origins[0]):
        attribute = use.parent
        if use == reader or not isinstance(attribute, ast.Attribute):
            continue
        if attribute.attr in READS:
            raise Refusal(use, "one reader is read in two places", "Give each its own reader.")
        raise Refusal(use, "the reader's state is used", "Count in Python instead.", kept=True)
    return origins[0]


def uses_of_reader(context: Context, constructor: Place) -> list[Place]:
    statement = constructor.parent
    if not isinstance(statement, ast.Assign):
        return []
    target = statement.targets[0]
    name = target.attr if isinstance(target, ast.Attribute) else getattr(target, "id", "")
    if isinstance(target, ast.Name):
        reads = (r for d in constructor.flow.definitions[statement] for r in d.reads)
        return [constructor.at(read.node) for read in reads]
    mentions = context.values.symbols.mentions(constructor, name)
    return [mention for mention in mentions if constructor in context.values.origins(mention)]


def reader_of(context: Context, read: Place) -> tuple[Reader, list[Place]]:
    """The reader of a `read` call, and the expressions that it needs."""
    constructor = constructor_of(context, read)
    settings = {n: constructor.at(v) for n, v in arguments_of(constructor).items() if n != "name"}
    options = {name: code_of(value) for name, value in settings.items()}
    if constructor.body is not read.body:
        own_self = read.flow.self_name if constructor.flow.self_name else None
        for name, value in settings.items():
            options[name] = portable(
                context, value, lambda p: own_self if p.arg == constructor.flow.self_name else None
            )
            if not is_visible(options[name].replace(f"{own_self}.", ""), value, read):
                raise Refusal(
                    value, "the reader's settings are out of reach", "Build it at the read."
                )
    reader = Reader(constructor.called_api, options)
    arguments = arguments_of(read, READS[read.called_method])
    if "num_records" in arguments:
        settings["chunk"] = read.at(arguments["num_records"])
        reader.chunk = code_of(settings["chunk"])
    return reader, list(settings.values())


def slim_reader(context: Context, call: Place, arguments: dict[str, ast.expr]) -> Reader:
    """The reader that a provider or `parallel_read` would build."""
    if "reader_class" in arguments:
        classes = [call.at(arguments["reader_class"])]
    else:
        classes = [
            reader
            for dataset in _datasets(context, call.at(arguments["dataset"]))
            for reader in _reader_argument(dataset)
        ]
    origins = [origin for place in classes for origin in context.values.origins(place)]
    kinds = {origin.module.api(origin.node) for origin in origins if not _is_gap(origin)}
    if any(isinstance(origin.node, ast.arg) for origin in origins):
        kinds |= context.uses(call) & READERS.keys()
    if len(kinds) != 1 or not kinds <= READERS.keys():
        raise Refusal(call, *_CHOSEN_LATE)
    return Reader(kinds.pop(), _reader_options(call, arguments.get("reader_kwargs")))


def _is_gap(origin: Place) -> bool:
    return isinstance(origin.node, ast.arg) or is_constant(origin.node, None)


def _datasets(context: Context, dataset: Place) -> list[Place]:
    """The slim `Dataset` calls behind an expression; behind a factory, all that the program has."""
    origins = context.values.origins(dataset)
    if all(origin.called_api == _SLIM_DATASET for origin in origins):
        return origins
    named = context.values.symbols.named(dataset.module.path, "Dataset")
    calls = (place.at(call) for place in named if (call := place.module.tree.call_of(place.node)))
    return [call for call in calls if call.called_api == _SLIM_DATASET]


def _reader_argument(dataset: Place) -> list[Place]:
    reader = arguments_of(dataset, "data_sources reader").get("reader")
    return [dataset.at(reader)] if reader else []


def _reader_options(call: Place, options: ast.expr | None) -> dict[str, str]:
    if isinstance(options, ast.Name):
        reaching = call.flow.reaching(options)
        value = (
            call.module.assigned_value(reaching[0].node or options) if len(reaching) == 1 else None
        )
        options = value or options
    if options is None:
        return {}
    if isinstance(options, ast.Dict) and all(type(key) is ast.Constant for key in options.keys):
        pairs = zip(options.keys, options.values, strict=True)
        return {key.value: code_of(call.at(value)) for key, value in pairs}  # type: ignore
    if call.at(options).called_builtin == "dict":
        return {n: code_of(call.at(v)) for n, v in arguments_of(call.at(options), " ").items()}
    raise Refusal(call, "`reader_kwargs` is computed", "Write the dictionary out at the call.")


def feeds_only_csv(context: Context, line: Place, seen: frozenset[Place] = frozenset()) -> bool:
    """Whether a line goes only to a `decode_csv` of numbers, where no "\\r" can be data."""
    parent = line.parent
    if isinstance(parent, ast.keyword):
        parent = line.module.tree.parents[parent]
    if isinstance(getattr(line.node, "ctx", None), ast.Store):
        definition = line.flow.definition_at.get(line.node)
        uses = [line.at(read.node) for read in definition.reads] if definition else []
    elif isinstance(parent, ast.Call):
        call = line.at(parent)
        if call.called_api.endswith(".decode_csv"):
            return not _has_text_column(context, call)
        uses = [
            use
            for function in functions_run_by(context, call)
            for name, value in (context.values.bound(call, function) or {}).items()
            if value is line.node
            for use in parameter_reads(function, name)
        ]
    else:
        return False
    seen |= {line}
    return bool(uses) and all(use in seen or feeds_only_csv(context, use, seen) for use in uses)


def _has_text_column(context: Context, decode: Place) -> bool:
    defaults = arguments_of(decode, "records record_defaults").get("record_defaults")
    for origin in context.values.origins(decode.at(defaults or decode.node)):
        if not isinstance(origin.node, ast.List | ast.ListComp | ast.BinOp | ast.Tuple):
            return True
        changes = [change.statement for change in context.values.mutations(origin)]
        for node in (inner for root in [origin.node, *changes] for inner in ast.walk(root)):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
            if is_text or origin.module.api(node) == "tf.string":
                return True
    return False
