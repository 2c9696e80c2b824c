"""Generate the table of what each function of TensorFlow, slim and the shim does to a graph.

    python scripts/build_effect_table.py

Each function is called in a graph of the installed TensorFlow, and the ops that it adds are looked
up in the op registry. A class does whatever its methods do. What cannot be called stays untraced.
"""

import importlib
import inspect
import json
import os
import re
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, chdir, suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any
from unittest import mock

from trace_arguments import TEXTS, VECTOR, candidates, variants

from tfmigrate.codemods.analysis.apis.catalog import lookup, table
from tfmigrate.codemods.analysis.apis.traits import Trait

os.environ["TF_USE_LEGACY_KERAS"] = "1"
tf = importlib.import_module("tensorflow.compat.v1")
registry = importlib.import_module("tensorflow.python.framework.op_def_registry")

TABLE = Path(__file__).resolve().parent.parent / "codemods/analysis/apis/tables/effects.json"

# Only functions that build ops are called: others write files, start servers or change modes.
_PUBLIC = re.compile(
    r"(?!enable_|disable_|load_|reset_|init_scope|\w*set_(random_)?seed|\w*session|\w*_v2_|register_)\w+"
    r"|(audio|bitwise|debugging|distributions|dtypes|image|initializers|io|layers|linalg|lookup"
    r"|losses|manip|math|metrics|nn|quantization|ragged|random|sets|signal|sparse|spectral|strings"
    r"|summary)\.(?!enable_|disable_|set_|write_graph|tf_record|\w*generator)\w+"
    r"|train\.(\w*decay\w*|piecewise\w+|\w+_global_step|match_filenames_once)"
)
_MODULES = {
    "tf_slim": r"(?!\w*checkpoint|assign_from|summarize|optimize|load_|list_)\w+",
    "tf_slim.layers.layers": r"\w+",
    "tf_slim.data.tfexample_decoder": r"[A-Z]\w+",
    "tf_slim.data.dataset": "Dataset",
    "tensorflow.python.framework.ops": "name_scope|convert_to_tensor_or_indexed_slices",
    "tensorflow.python.framework.tensor_shape": "unknown_shape|as_shape|TensorShape|Dimension",
    "tensorflow.python.framework.tensor_util": "constant_value|is_tensor",
    "tensorflow.python.framework.constant_op": "constant",
    "tensorflow.python.ops.control_flow_ops": "switch|merge|with_dependencies|tuple|group",
    "tensorflow.python.ops.lookup_ops": r"index_\w+|(Mutable)?HashTable|IdTableWith\w+",
    "tensorflow.python.ops.variables": "Variable",
    **{
        f"tfmigrate_compat.contrib_{name}": r"\w+"
        for name in ("distributions", "framework", "image", "layers", "lookup")
    },
}
# Programs also import the public functions from here.
_INNER_MODULES = ["array", "check", "clip", "image", "io", "math", "nn", "parsing", "random"]
_INNER_MODULES += ["sparse", "string"]
_GENERATED_MODULES = ["array", "audio", "image", "math", "nn"]
# The classes whose objects build no ops but in the methods below.
_CLASSES = re.compile(
    r".*(distributions|tfexample_decoder)\.\w+|.*\.(\w+Feature|\w*Table\w*|\w+Initializer|Dataset"
    r"|Dimension|SparseTensor(Value)?|TensorArray|TensorShape|TFRecordOptions|Variable|\w+_scope)"
)
_METHODS = {
    "sample": [[]],
    **{name: [[VECTOR], ["1"]] for name in ("prob", "log_prob", "cdf", "quantile")},
    **{name: [[]] for name in ("mean", "stddev", "entropy", "size", "export", "stack")},
    "lookup": [[TEXTS], ["tensor('int64', 2)"]],
    "insert": [[TEXTS, VECTOR], [VECTOR, VECTOR]],
    "write": [["0", VECTOR]],
}
_ALWAYS_CHANGES = ("insert",)  # Having such a method is enough.

# The registry calls these stateful, and does not say what their state is.
_STATEFUL_OPS = {
    r"Assert|CheckNumerics(V2)?": {Trait.RAISES},
    r"(Eager)?PyFunc(Stateless)?": {Trait.PY_FUNC, Trait.RAISES},
    r"Variable(V2)?|VarHandleOp": {Trait.VARIABLE},
    r"(Anonymous)?HashTable(V2)?|InitializeTable\w*|LookupTable(Find|Size|Export|Import)V2": {
        Trait.TABLE
    },
    r"Placeholder(V2)?": {Trait.PLACEHOLDER},
    r"PlaceholderWithDefault": {Trait.DEFAULT},
    r"Print(V2)?": {Trait.PRINTS},
    r"TensorArray\w*|ReadFile|MatchingFiles|Empty": set(),  # No state outlives a run.
}
_BOOKKEEPING = ("cond_context", "while_context", "_SUMMARY_V2")


def op_traits(name: str, has_argument: bool) -> set[Trait]:
    """A function runs every stateful op in it, and so whatever that takes from the arguments."""
    definition = registry.get(name)
    forces = {Trait.RAISES} if definition.is_stateful and has_argument else set()
    for pattern, traits in _STATEFUL_OPS.items():
        if re.fullmatch(pattern, name):
            return traits | forces
    if definition.is_stateful and any(attr.name == "seed2" for attr in definition.attr):
        return {Trait.RANDOM} | forces
    takes_reference = any(argument.is_ref for argument in definition.input_arg)
    return {Trait.STATEFUL} if definition.is_stateful or takes_reference else set()


class Arguments:
    """Evaluates the expressions of trace_arguments.py, and remembers their ops."""

    def __init__(self) -> None:
        self.ops: set[Any] = set()
        self._names = {
            "tf": tf,
            "slim": importlib.import_module("tf_slim"),
            "shapeless_tensor": lambda dtype, *shape: self._tensor(dtype, shape, None),
            "tensor": lambda dtype, *shape: self._tensor(dtype, shape, shape),
            "open_tensor": lambda dtype, *shape: self._tensor(dtype, shape, [None] * len(shape)),
            "unknown": lambda value: tf.placeholder_with_default(value, tf.constant(value).shape),
            "sparse": lambda dtype="float32": tf.SparseTensor(
                [[0, 0]], self._tensor(dtype, [1], [1]), [2, 2]
            ),
            "variable": lambda: tf.Variable(tf.ones([2, 2])),
        }

    def _tensor(self, dtype: str, shape: Any, static_shape: Any) -> Any:
        return tf.placeholder_with_default(tf.zeros(shape, dtype), static_shape)

    def value(self, code: str) -> Any:
        graph = tf.get_default_graph()
        count = len(graph.get_operations())
        value = eval(code, self._names)
        self.ops.update(graph.get_operations()[count:])
        return value


def call(function: Callable[..., Any], given: dict[str, str], arguments: Arguments) -> set[Trait]:
    """Calls it in the default graph. Returns the traits that ops do not show."""
    values = {key: arguments.value(code) for key, code in given.items()}
    graph, traits = tf.get_default_graph(), set()
    watch = partial(mock.patch.object, graph)
    with (
        watch("add_to_collection", wraps=graph.add_to_collection) as adding,
        watch("get_collection", wraps=graph.get_collection) as reading,
        watch("get_collection_ref", wraps=graph.get_collection_ref) as sharing,
    ):
        result = function(*values.pop("*", ()), **values)
        if inspect.isclass(function):
            traits |= use_methods(result, arguments)
        elif isinstance(result, AbstractContextManager):
            with result:
                pass
        elif isinstance(result, tuple | list) and any(map(tf.is_tensor, result)):
            traits.add(Trait.SEVERAL)
    for spy, trait in (
        (adding, Trait.COLLECTION),
        (reading, Trait.STATEFUL),
        (sharing, Trait.STATEFUL),
    ):
        keys = (made.args[0] for made in spy.call_args_list if made.args)
        if any(isinstance(key, str) and key not in _BOOKKEEPING for key in keys):
            traits.add(trait)
    return traits


def use_methods(instance: Any, arguments: Arguments) -> set[Trait]:
    for name, choices in _METHODS.items():
        for codes in choices if hasattr(instance, name) else ():
            with suppress(Exception):
                getattr(instance, name)(*map(arguments.value, codes))
    return {Trait.STATEFUL} if any(hasattr(instance, name) for name in _ALWAYS_CHANGES) else set()


def trace(function: Callable[..., Any], given: dict[str, str]) -> set[Trait] | None:
    """None if the function rejects these arguments."""
    arguments = Arguments()
    with tf.Graph().as_default() as graph:
        try:
            traits = call(function, given, arguments)
        except Exception:
            return None
    fed = {op for op in arguments.ops if op.type == "PlaceholderWithDefault"}
    for op in graph.get_operations():
        parents = (*(tensor.op for tensor in op.inputs), *op.control_inputs)
        if not fed.isdisjoint(parents):
            fed.add(op)
        if op not in arguments.ops:
            traits |= op_traits(op.type, op in fed)
    return traits


def works_in_map(function: Callable[..., Any], given: dict[str, str]) -> bool:
    @tf.autograph.experimental.do_not_convert
    def step(element: Any) -> Any:
        call(function, given, Arguments())
        return element

    with tf.Graph().as_default(), suppress(Exception):
        tf.data.Dataset.range(1).map(step)
        return True
    return False


def generated_op(function: Callable[..., Any]) -> str | None:
    """The one op behind a generated wrapper, which needs no call."""
    inner = inspect.unwrap(function)
    if not (inspect.isfunction(inner) and inner.__module__.rpartition(".")[2].startswith("gen_")):
        return None
    return next((c for c in inner.__code__.co_consts if type(c) is str and registry.get(c)), None)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    with suppress(ValueError):
        is_made_by_init = inspect.isclass(function) and inspect.isfunction(function.__init__)
        signature = inspect.signature(function.__init__ if is_made_by_init else function)
        found = list(signature.parameters.values())[is_made_by_init:]
        return [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return []


def traits_of(name: str, function: Callable[..., Any]) -> set[Trait]:
    if op := generated_op(function):
        inputs, outputs = registry.get(op).input_arg, registry.get(op).output_arg
        is_several = len(outputs) > 1 or any(o.number_attr or o.type_list_attr for o in outputs)
        return op_traits(op, bool(inputs)) | ({Trait.SEVERAL} if is_several else set())
    parameters = parameters_of(function)
    required = [p.name for p in parameters if p.default is p.empty]
    optional = [p.name for p in parameters if p.default is not p.empty]
    defaults = {p.name: p.default for p in parameters}
    for given in candidates(last(name), required, optional):
        if (traits := trace(function, given)) is not None:
            for variant in variants(given, defaults):
                traits |= (trace(function, variant) if variant != given else None) or set()
            is_bound = traits & {Trait.VARIABLE, Trait.STATEFUL, Trait.PLACEHOLDER}
            return traits if is_bound or works_in_map(function, given) else traits | {Trait.UNFIT}
    return {Trait.UNTRACED}


def callables() -> Iterator[tuple[str, Any]]:
    public = {
        f"tf.{name}": reduce(getattr, name.split("."), tf)
        for name, fate in table("public")["fates"].items()
        if fate not in ("gone", "new") and _PUBLIC.fullmatch(name)
    }
    yield from public.items()
    for path, pattern in _MODULES.items():
        yield from (member for member in members_of(path) if re.fullmatch(pattern, last(member[0])))
    known = set(map(id, public.values()))
    for name in (*_INNER_MODULES, *(f"gen_{name}" for name in _GENERATED_MODULES)):
        for member, value in members_of(f"tensorflow.python.ops.{name}_ops"):
            is_op = name in ("array", "math") or name.startswith("gen_")
            is_op &= member.islower() and not member.endswith(("fallback", "endpoints"))
            if id(value) in known or is_op:
                yield member, value


def members_of(path: str) -> Iterator[tuple[str, Any]]:
    """Less those that `rewrite` gives their public name."""
    module = importlib.import_module(path.replace("tfmigrate_compat", "tfmigrate.compat"))
    for name, value in sorted(vars(module).items()):
        is_public = path.startswith("tensorflow") and lookup(f"{path}.{name}").public
        if not name.startswith("_") and not is_public:
            yield f"{path}.{name}", value


def last(name: str) -> str:
    return name.rpartition(".")[2]


def main() -> None:
    warnings.simplefilter("ignore")
    tf.logging.set_verbosity(tf.logging.FATAL)
    importlib.import_module("tfmigrate.compat.tf1").restore_tf1_behavior()
    tf.debugging.disable_traceback_filtering()
    found: dict[int, set[Trait]] = {}
    groups: dict[str, list[str]] = defaultdict(list)
    seeds: dict[str, int] = {}
    for name, value in callables():
        is_class = inspect.isclass(value)
        is_own = str(getattr(value, "__module__", "")).startswith(("tensorflow", "tf"))
        if not is_own or not (_CLASSES.fullmatch(name) if is_class else inspect.isroutine(value)):
            continue
        if id(value) not in found:
            found[id(value)] = traits_of(name, value)
        traits = found[id(value)]
        groups[" ".join(sorted(traits)) or "pure"].append(name)
        if Trait.RANDOM in traits and "seed" in (names := [p.name for p in parameters_of(value)]):
            seeds[name] = names.index("seed")
    facts = {"traits": dict(sorted(groups.items())), "seeds": seeds}
    TABLE.write_text(json.dumps(facts, indent=0) + "\n", encoding="ascii")
    for group, members in facts["traits"].items():
        print(f"{len(members):5} {group}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()
