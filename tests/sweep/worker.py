"""Makes calls in one TensorFlow, and says what each gave. This runs on Python 3.7 too.

It runs the file that it is given, then answers each line of its input with a line of JSON. A
forked child does the work, so a call that crashes costs no new import.
"""

import inspect
import json
import os
import re
import resource
import runpy
import signal
import sys
import warnings

SETUP = runpy.run_path(sys.argv[1])  # First, as the start-up call must be.

import inputs  # noqa: E402
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow.python.eager import context  # noqa: E402
from tensorflow.python.framework import op_def_registry  # noqa: E402
from tensorflow.python.util import tf_inspect  # noqa: E402

v1 = tf.compat.v1
KEPT = []  # So that no two described objects get one identity.
NAMES = {**vars(inputs), **SETUP}
MOST_VALUES, MOST_ELEMENTS, MOST_SECONDS, MOST_BYTES = 200, 12, 6, 6 << 30
WITH_GRADIENTS = ("", "ties", "zeros")
NO_KERNEL = re.compile(
    "Timed out|No OpKernel|valid device for node|No registered '|not in the list of allow"
)
CONFIG = v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=2)
CONFIG.operation_timeout_in_ms = 4000
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True


def specification(found):
    return tf_inspect.getfullargspec(found.__init__ if inspect.isclass(found) else found)


def signature(function):
    """Each parameter, with its default as source: None if it has none, `...` if no literal."""
    spec = specification(function)
    defaults = [literal(value) for value in spec.defaults or ()]
    defaults = [None] * (len(spec.args) - len(defaults)) + defaults
    return [[name, defaults[n]] for n, name in enumerate(spec.args) if name not in ("self", "cls")]


def literal(value):
    if isinstance(value, tf.DType):
        return f"tf.{value.name}"
    is_plain = value is None or type(value) in (bool, int, float, str, tuple, list)
    return repr(value) if is_plain and not re.search("<|inf", repr(value)) else "..."


def describe(name):
    """What the calls of a name are derived from. Only TF 1.15 is asked."""
    try:
        found = eval(name, NAMES)
        KEPT.append(found)
        facts = {"identity": id(found), "is_class": inspect.isclass(found)}
        if not callable(found) or (facts["is_class"] and issubclass(found, Exception)):
            return None
        facts["parameters"] = signature(found)
    except (AttributeError, ImportError, TypeError, ValueError):
        return None
    words = name.rpartition(".")[2].lower().replace("_", "")
    if words in OPS:
        op = OPS[words]
        facts["is_stateful"] = op.is_stateful
        facts["choices"] = {
            a.name: [repr(s.decode()) for s in a.allowed_values.list.s] for a in op.attr
        }
        facts["inputs"] = {a.name: tf.as_dtype(a.type).name if a.type else "" for a in op.input_arg}
    if facts["is_class"]:
        facts["members"] = [member for member in dir(found) if not member.startswith("_")]
    return facts


def leaves(value):
    """Tensors, ops and plain values, with a word for each container."""
    if isinstance(value, (tf.SparseTensor, v1.SparseTensorValue)):
        return [
            "sparse",
            *leaves(getattr(value, "shape", None)),
            value.indices,
            value.values,
            value.dense_shape,
        ]
    if isinstance(value, (tf.RaggedTensor, v1.ragged.RaggedTensorValue)):
        return ["ragged", value.flat_values, *value.nested_row_splits]
    if isinstance(value, (tf.IndexedSlices, tf.Variable)):
        return [tf.convert_to_tensor(value)]
    if isinstance(value, tf.TensorShape):
        return [str(None if value.ndims is None else value.as_list())]
    if isinstance(value, dict):
        return [leaf for key in sorted(value, key=str) for leaf in [str(key), *leaves(value[key])]]
    if isinstance(value, (list, tuple)):
        return [f"{len(value)} items", *(leaf for item in value for leaf in leaves(item))]
    if isinstance(value, (tf.DType, v1.Dimension)):
        return [getattr(value, "name", None) or str(value.value)]
    plain = (tf.Tensor, tf.Operation, np.ndarray, np.generic, str, bytes, int, float, type(None))
    if isinstance(value, plain):
        return [value]
    raise TypeError(f"A {type(value).__name__} is no result to compare.")


def encode(value):
    if value is None or isinstance(value, str):
        return value
    array = np.asarray(value, object if isinstance(value, bytes) else None)
    dtype, flat = array.dtype.name, array.reshape(-1)
    flat = flat[:: flat.size // MOST_VALUES + 1]
    if array.dtype.names or dtype == "bfloat16":
        flat = flat.astype("float32") if dtype == "bfloat16" else flat[array.dtype.names[0]]
    if array.dtype.kind == "c":
        flat = np.stack([flat.real, flat.imag], -1).reshape(-1)
    values = flat.tolist()
    if array.dtype.kind in "OSU":
        dtype, values = (
            "string",
            [v.decode("latin-1") if isinstance(v, bytes) else str(v) for v in values],
        )
    return {"dtype": dtype, "shape": list(array.shape), "values": values}


def pattern(shape, dtype, phase=0):
    waves = np.sin(np.arange(int(np.prod(shape))) * 1.7 + phase + 1) * 0.6
    return waves.reshape(shape).astype(dtype.as_numpy_dtype)


def initialize(session):
    """Weights get fixed values, since the draws of a graph seed are not this sweep's subject."""
    weights = [w for w in v1.trainable_variables() if is_drawn(w.initializer.inputs[1].op)]
    feeds = {
        w.initializer.inputs[1]: pattern(w.shape.as_list(), w.dtype, n)
        for n, w in enumerate(weights)
    }
    for variable in v1.global_variables() + v1.local_variables():
        session.run(variable.initializer, feeds)
    for initializer in v1.get_collection(v1.GraphKeys.TABLE_INITIALIZERS):
        session.run(initializer)


def is_drawn(op):
    return "Random" in op.type or "Truncated" in op.type or any(is_drawn(t.op) for t in op.inputs)


def fetch(session, found):
    in_graph = [leaf for leaf in found if isinstance(leaf, (tf.Tensor, tf.Operation))]
    if v1.local_variables():  # A metric: its update comes last, and must run first.
        values = [session.run(leaf) for leaf in in_graph[::-1]][::-1]
    else:
        values = session.run(in_graph) if in_graph else []
    computed = {id(leaf): values[n] for n, leaf in enumerate(in_graph)}
    return [computed.get(id(leaf), leaf) for leaf in found]


def gradients(session, found, values):
    pairs = [
        (y, values[n])
        for n, y in enumerate(found)
        if isinstance(y, tf.Tensor) and y.dtype.is_floating
    ]
    sources = inputs.Made.floats + v1.trainable_variables()
    if not pairs or not sources:
        return []
    weights = [tf.constant(pattern(np.shape(value), y.dtype)) for y, value in pairs]
    slopes = v1.gradients([y for y, _ in pairs], sources, weights)
    return [encode(value) for value in fetch(session, leaves(slopes))]


def run_graph(code, edge, result):
    value = eval(code, NAMES)
    is_dataset = hasattr(value, "_variant_tensor")
    if is_dataset:
        iterator = v1.data.make_initializable_iterator(value)
        value = iterator.get_next()
    found = leaves(value)
    tensors = [leaf for leaf in found if isinstance(leaf, tf.Tensor)]
    variables = v1.global_variables() + v1.local_variables()
    result["dtypes"] = [tensor.dtype.base_dtype.name for tensor in tensors]
    result["static shapes"] = [
        None if t.shape.ndims is None else t.shape.as_list() for t in tensors
    ]
    result["variable names"] = [variable.op.name for variable in variables]
    result["stage"] = "run"
    with v1.Session(config=CONFIG) as session:
        initialize(session)
        if is_dataset:
            result["values"], result["is_dataset"] = [], True
            session.run(iterator.initializer)
            try:
                for _ in range(MOST_ELEMENTS):
                    result["values"] += map(encode, fetch(session, found))
            except tf.errors.OutOfRangeError:
                pass
            return
        values = fetch(session, found)
        result["values"] = [encode(value) for value in values]
        if variables:
            session.run(v1.get_collection(v1.GraphKeys.UPDATE_OPS))
            session.run([leaf for leaf in found if isinstance(leaf, tf.Operation)])
            result["variables"] = [encode(value) for value in session.run(variables)]
        if edge in WITH_GRADIENTS:
            result["stage"] = "gradients"
            result["gradients"] = gradients(session, found, values)


def interface(found):
    """The parameters of a callable, and the public members of a class."""
    spec = specification(found)
    members = [name for name in dir(found) if name[0] != "_"] if inspect.isclass(found) else []
    return json.dumps([signature(found), bool(spec.varkw), members])


def summary(error):
    """The message, without the stack of the op that failed."""
    lines = [line for line in str(error).splitlines() if line[:1].strip()]
    of_op = [line for line in lines if not line.startswith(("Graph exec", "Detected at", "Node:"))]
    return " ".join(of_op[:1] if isinstance(error, tf.errors.OpError) else lines)[:200]


def call(code, edge):
    """The result's aspects. With an `error`, `stage` says how far the call got."""
    result = {"stage": "build"}
    inputs.Made.start(edge)
    try:
        if "eager" in edge:
            with context.eager_mode():
                result["values"] = [encode(leaf) for leaf in leaves(eval(code, NAMES))]
        else:
            with tf.Graph().as_default():
                run_graph(code, edge, result)
    except Exception as error:
        result["error"], result["message"] = type(error).__name__, summary(error)
        if NO_KERNEL.search(str(error)) and result["stage"] == "run":
            result["stage"] = "build"
    if not edge:
        result["edges"] = sorted({e for kind in inputs.Made.kinds for e in inputs.EDGES[kind]})
    return result


def first_that_runs(*codes):
    return next((code for code in codes if "values" in call(code, "no gradients")), None)


def serve(answers):
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for line in sys.stdin:
        task, *arguments = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        signal.alarm(10 * MOST_SECONDS)
        answer = json.dumps(TASKS[task](*arguments))
        signal.alarm(0)
        print(answer, file=answers, flush=True)


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    v1.logging.set_verbosity(v1.logging.FATAL)
    while True:
        if not os.fork():
            serve(answers)
            os._exit(0)
        if not os.wait()[1]:
            os._exit(0)
        print(
            json.dumps({"stage": "build", "error": "crash", "message": ""}),
            file=answers,
            flush=True,
        )


def describe_all(names):
    """In one answer, since an identity holds only within one process."""
    return [describe(name) for name in names]


NAMES["interface"] = interface
TASKS = {"describe": describe, "describe all": describe_all, "call": call, "first": first_that_runs}
v1.layers.Dense  # noqa: B018  Loaded once, ahead of the forks.
if tf.__version__.startswith("1."):
    tf.contrib.layers  # noqa: B018
    OPS = {name.lower(): op for name, op in op_def_registry.get_registered_ops().items()}
main()
