"""Facts about readers, whether the program builds them or slim does."""

import ast

from tfmigrate.codemods.analysis.apis.queue_api import READERS, READS
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind

from .context import Context
from .portable import copied, is_visible, portable
from .queue_calls import arguments_of, code_of
from .refusal import Refusal
from .segment import Copied, Reader
from .trace import assignment_reads, parameter_reads, receivers, target_reads, user_of

_SLIM_DATASET = "slim.dataset.Dataset"
_CHOSEN_LATE = "the reader is chosen at run time", "Name one reader class."


def constructor_of(context: Context, read: Place) -> Place:
    """The call that built the reader of `reader.read(queue)`, which must serve only this read."""
    reader = read.receiver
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
    if not isinstance(target, ast.Attribute):
        return assignment_reads(constructor) if isinstance(target, ast.Name) else []
    mentions = context.values.symbols.loads(constructor.module.path, target.attr)
    return [mention for mention in mentions if constructor in context.values.origins(mention)]


def reader_of(context: Context, read: Place) -> tuple[Reader, list[Place]]:
    """The reader of a `read` call, and the expressions that it needs."""
    constructor = constructor_of(context, read)
    settings = {name: value for name, value in arguments_of(constructor).items() if name != "name"}
    reader = Reader(constructor.called_api, {name: copied(v) for name, v in settings.items()})

    def own_self(parameter: ast.arg) -> Copied | None:
        name = read.flow.self_name
        return Copied(name, read) if name and parameter.arg == constructor.flow.self_name else None

    for name, value in settings.items() if constructor.body is not read.body else ():
        reader.options[name] = portable(context, value, own_self)
        if not is_visible(reader.options[name], read):
            raise Refusal(value, "the reader's settings are out of reach", "Build it at the read.")
    chunk = arguments_of(read, READS[read.called_method]).get("num_records")
    reader.chunk = code_of(chunk)
    return reader, [*settings.values(), *filter(None, [chunk])]


def slim_reader(context: Context, call: Place, arguments: dict[str, Place]) -> Reader:
    """The reader that a provider or `parallel_read` would build."""
    if "reader_class" in arguments:
        classes = [arguments["reader_class"]]
    else:
        datasets = _datasets(context, arguments["dataset"])
        given = (arguments_of(dataset, "data_sources reader") for dataset in datasets)
        classes = [found["reader"] for found in given if "reader" in found]
    origins = [origin for place in classes for origin in context.values.origins(place)]
    apis = {origin.module.api(origin.node) for origin in origins if not _is_gap(origin)}
    if any(isinstance(origin.node, ast.arg) for origin in origins):
        apis |= context.uses(call) & READERS.keys()
    if len(apis) != 1 or not apis <= READERS.keys():
        raise Refusal(call, *_CHOSEN_LATE)
    return Reader(apis.pop(), _reader_options(call, arguments.get("reader_kwargs")))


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


def _reader_options(call: Place, given: Place | None) -> dict[str, Copied]:
    if given is None:
        return {}
    options, reaching = given.node, call.flow.reaching(given.node)
    if isinstance(options, ast.Name) and len(reaching) == 1:
        options = call.module.assigned_value(reaching[0].node or options) or options
    if isinstance(options, ast.Dict) and all(type(key) is ast.Constant for key in options.keys):
        pairs = zip(options.keys, options.values, strict=True)
        return {vars(key)["value"]: copied(call.at(value)) for key, value in pairs}
    if call.at(options).called_builtin == "dict":
        return {name: copied(value) for name, value in arguments_of(call.at(options), " ").items()}
    raise Refusal(call, "`reader_kwargs` is computed", "Write the dictionary out at the call.")


def feeds_only_csv(context: Context, line: Place) -> bool:
    """Whether a line goes only to a `decode_csv` of numbers, where no "\\r" can be data."""
    pending, seen = [line], {line}
    for value in pending:
        if isinstance(getattr(value.node, "ctx", None), ast.Store):
            uses = target_reads(value)
        elif user_of(value).called_api.endswith(".decode_csv"):
            if _has_text_column(context, user_of(value)):
                return False
            continue
        else:
            uses = [use for taker in receivers(context, value) for use in parameter_reads(*taker)]
        if not uses:
            return False
        pending += [use for use in uses if use not in seen]
        seen.update(uses)
    return True


def _has_text_column(context: Context, decode: Place) -> bool:
    defaults = arguments_of(decode, "records record_defaults").get("record_defaults")
    for origin in context.values.origins(defaults or decode):
        if not isinstance(origin.node, ast.List | ast.ListComp | ast.BinOp | ast.Tuple):
            return True
        changes = [change.statement for change in context.values.mutations(origin)]
        for node in (inner for root in [origin.node, *changes] for inner in ast.walk(root)):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
            is_named = isinstance(node, ast.Name) and isinstance(origin.at(node).parent, ast.List)
            is_text |= is_named and not context.kinds(origin.at(node)) <= {Kind.INTEGER, Kind.FLOAT}
            if is_text or origin.module.api(node) == "tf.string":
                return True
    return False
