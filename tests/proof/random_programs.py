"""Random whole programs: a pipeline, laid out in some shape of code, started and drained."""

import random
import re
from dataclasses import dataclass
from textwrap import indent

from .random_datasets import random_dataset_code
from .random_models import random_model
from .random_pipelines import random_pipeline

IMPORT = "import tensorflow as tf\n"
CONSTANTS = "GAIN = 1.5\nON, OFF = True, False\n"
# Names that generated code might want for itself.
CLASHES = ["dataset", "iterator", "parse_example", "inputs", "queues", "example", "path", "element"]
INITIALISE = (
    "sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])\n"
    "sess.run(tf.tables_initializer())"
)
QUEUE_CALL = re.compile(
    r"\b(?:tf|slim)[\w.]*\.(\w*input_producer|\w+Reader|\w*batch(?:_join)?|DatasetDataProvider"
    r"|bucket_by_sequence_length|prefetch_queue)\("
)


@dataclass
class Program:
    files: dict
    needs_tf1: bool = False  # The original cannot be run on current TensorFlow's queues.

    def on_real_queues(self):
        """For current TensorFlow, with only the imports changed."""
        header = (
            "import tensorflow.compat.v1 as tf\nimport tf_slim\n"
            "from tfmigrate_compat.tf1 import restore_tf1_behavior\nrestore_tf1_behavior()\n"
        )
        return {
            path: text.replace(IMPORT, header).replace("tf.contrib.slim", "tf_slim")
            for path, text in self.files.items()
        }

    def on_shim(self):
        return {
            path: "from tfmigrate_compat import queues as shim\n"
            + QUEUE_CALL.sub(r"shim.\1(", text)
            for path, text in self.on_real_queues().items()
        }


def random_program(seed):
    rng = random.Random(seed)
    if rng.random() < 0.1:
        return Program({"main.py": _module([random_dataset_code(rng)])}, needs_tf1=True)
    pipeline = random_pipeline(rng)
    model = random_model(rng, pipeline)
    layouts = [_at_top_level, _in_function, _with_helpers, _with_helpers, _in_class, _with_record]
    definitions, build = rng.choice([*layouts, _with_dispatch])(rng, pipeline)
    main, files = _consumer(rng, pipeline, model, build), {}
    first = ["\n".join(lines)] if (lines := model.start + pipeline.shared) else []
    if rng.random() < 0.3:
        main = f'{_block("def main():", main)}\n\n\nif __name__ == "__main__":\n    main()'
    if definitions and rng.random() < 0.35:
        files["feeding.py"] = _module([*first, *definitions])
        if rng.random() < 0.5:
            main = "from feeding import make\n\n" + main
        else:
            main = "import feeding\n\n" + main.replace("make(", "feeding.make(")
        first = definitions = []
    files["main.py"] = _module([*first, *definitions, main])
    renames = dict(zip(["queue", "record", "values", "digit"], rng.sample(CLASHES, 4), strict=True))
    for name, clash in renames.items():
        if rng.random() < 0.2:
            pattern = rf"(?<![\w.'\"]){name}\b"
            files = {path: re.sub(pattern, clash, text) for path, text in files.items()}
    if rng.random() < 0.25:
        files = {path: text.replace("    ", "  ") for path, text in files.items()}
    return Program(files, pipeline.needs_contrib or model.needs_tf1)


def _module(parts):
    body = "\n\n\n".join(parts)
    slim = "slim = tf.contrib.slim\n" if "slim." in body else ""
    partial = "from functools import partial\n" if "partial(" in body else ""
    return f"{partial}import numpy as np\n{IMPORT}\n{slim}{CONSTANTS}\n\n{body}\n"


def _block(header, *lines):
    return header + "\n" + indent("\n".join(lines), "    ")


def _scoped(rng, lines):
    scope = rng.choice(['name_scope("in")', 'variable_scope("in")', 'device("/cpu:0")'])
    return [_block(f"with tf.{scope}:", *lines)] if rng.random() < 0.25 else lines


def _batched(rng, pipeline, per_example):
    """Statements that run `per_example` for each reader and bind `batch` to a list."""
    names = ", ".join(pipeline.fields)
    tensors = rng.choice([f"[{names}]", f"({names})"])
    if pipeline.readers > 1:
        loop = f"for _ in range({pipeline.readers}):"
        gather = ["joined = []", _block(loop, *per_example, f"joined.append({tensors})")]
        if len(per_example) == 1 and per_example[0].startswith(names + " = "):
            call = per_example[0].removeprefix(names + " = ")
            gather = [f"joined = [{call} {loop[:-1]}]"]
        return [*gather, "batch = " + pipeline.call.replace("TENSORS", "joined")]
    if not pipeline.call:
        return [*per_example, f"batch = [{names}]"]
    call = pipeline.call.replace("TENSORS", tensors)
    keyed = "{" + ", ".join(f'"{name}": {name}' for name in pipeline.fields) + "}"
    plural = ", ".join(f"{name}_batch" for name in pipeline.fields)
    endings = [
        [f"batch = {call}"],
        [f"{plural} = {call}", f"batch = [{plural}]"],
        [f"tensors = {tensors}", "batch = " + pipeline.call.replace("TENSORS", "tensors")],
        [
            "keyed = " + pipeline.call.replace("TENSORS", keyed),
            f"batch = [keyed[name] for name in {pipeline.fields}]",
        ],
        [
            _block("if OFF:", f"batch = tf.train.shuffle_batch({tensors}, 2, 9, 3)"),
            _block("else:", f"batch = {call}"),
        ],
    ]
    if pipeline.needs_contrib:  # It cannot take a tuple.
        endings = [["batch = " + pipeline.call.replace("TENSORS", f"[{names}]")]]
    elif "ink" not in pipeline.fields and not re.search("smaller|pad", call):
        prefetch = f"ready = slim.prefetch_queue.prefetch_queue({call})"
        endings.append([prefetch, "batch = ready.dequeue()"])
    return per_example + rng.choice(endings)


def _whole(rng, pipeline, per_example):
    return _scoped(rng, pipeline.produce + _batched(rng, pipeline, per_example))


def _at_top_level(rng, pipeline):
    return [], pipeline.setup + _whole(rng, pipeline, pipeline.read + pipeline.steps)


def _in_function(rng, pipeline):
    _, body = _at_top_level(rng, pipeline)
    return [_block("def make():", '"""The next batch."""', *body, "return batch")], _calls(
        rng, pipeline
    )


def _calls(rng, pipeline):
    is_twice = rng.random() < 0.25 and not pipeline.built_once
    return ["unused = make()"] * is_twice + ["batch = make()"]


def _reading(pipeline, *ending):
    """The header and body of a function that reads one example, and its arguments."""
    if pipeline.produce:
        return "queue", [*pipeline.read, *ending], pipeline.setup
    return "", [*pipeline.setup, *pipeline.read, *ending], []


def _with_helpers(rng, pipeline):
    names = ", ".join(pipeline.fields)
    definitions, steps = [], pipeline.steps
    if rng.random() < 0.6:
        definitions.append(_block("def prepare(values):", *steps, "return values"))
        steps = ["values = prepare(values)"]
    inner, outer = rng.choice([(steps, []), ([], steps)])
    parameter, body, setup = _reading(pipeline, *inner, f"return {names}")
    definitions.append(_block(f"def read_one({parameter}):", *body))
    whole = _whole(rng, pipeline, [f"{names} = read_one({parameter})", *outer])
    if parameter and rng.random() < 0.5:  # A second caller, for which the helper must still work.
        other = _whole(rng, pipeline, [f"{names} = read_one(queue)", *rng.choice([[], outer])])
        definitions.append(_block("def make_another():", *setup, *other, "return batch"))
    return [*definitions, _block("def make():", *setup, *whole, "return batch")], _calls(
        rng, pipeline
    )


def _with_record(rng, pipeline):
    stores = [f"result.{name}_of = {name}" for name in pipeline.fields]
    parameter, body, setup = _reading(pipeline, "result = Result()", *stores, "return result")
    loads = [f"{name} = one.{name}_of" for name in pipeline.fields]
    whole = _whole(rng, pipeline, [f"one = read_one({parameter})", *loads, *pipeline.steps])
    return [
        _block("class Result(object):", "pass"),
        _block(f"def read_one({parameter}):", *body),
        _block("def make():", *setup, *whole, "return batch"),
    ], _calls(rng, pipeline)


def _in_class(rng, pipeline):
    names = ", ".join(pipeline.fields)
    parameter, body, setup = _reading(pipeline, *pipeline.steps, f"return {names}")
    keep = ["self.source = queue"] if parameter else []
    start = [*setup, *pipeline.produce, *keep]
    batched = _batched(rng, pipeline, [f"{names} = self.read_one()"])
    methods = [
        _block("def __init__(self):", *start, *batched, "self.tensors = batch"),
        _block("def read_one(self):", *(["queue = self.source"] if parameter else []), *body),
    ]
    return [_block("class make(object):", "\n\n".join(methods))], ["batch = make().tensors"]


def _with_dispatch(rng, pipeline):
    names = ", ".join(pipeline.fields)
    parameter, body, setup = _reading(pipeline, *pipeline.steps, f"return {names}")
    chosen = rng.choice(['globals()["read_" + "one"]', '{"one": read_one}["one"]'])
    whole = _whole(rng, pipeline, [f"{names} = {chosen}({parameter})"])
    return [
        _block(f"def read_one({parameter}):", *body),
        _block("def make():", *setup, *whole, "return batch"),
    ], _calls(rng, pipeline)


def _consumer(rng, pipeline, model, build):
    lines, step, after = list(build), ["got = sess.run(batch)"], []
    label = "data" if pipeline.ordered else "shuffled"
    if pipeline.needs_contrib or not (pipeline.ordered or pipeline.call):
        label = "any order"
    if "drawn" in pipeline.fields:
        lines.append("draws = []")
        step.append(f"draws.extend(np.ravel(got.pop({pipeline.fields.index('drawn')})))")
        after.append('print("drawn afresh", len(draws) - len(set(draws)) < 3)')
    step.append(f'print("{label}", got)')
    if pipeline.shuffled_batches:
        lines.append("seen = []")
        step.append("seen.extend(got[0].tolist())")
        after.append('print("mixed", seen[:17] != sorted(seen[:17]))')
    body = "\n".join([_loop(rng, pipeline, step), *pipeline.ending, *model.ending])
    return "\n".join([*lines, *model.build, _session(rng, body), *after])


def _loop(rng, pipeline, step):
    def until_end(*body, then='print("end")'):
        return _block("try:", *body) + "\n" + _block("except tf.errors.OutOfRangeError:", then)

    if pipeline.count is None:
        return _block(f"for step in range({rng.choice([3, 30])}):", *step)
    return rng.choice(
        [
            until_end(_block("while True:", *step)),
            until_end(_block("for step in range(999):", *step), then='print("end", step)'),
            _block("while True:", until_end(*step, then="break")),
        ]
    )


def _session(rng, loop):
    start = "coord = tf.train.Coordinator()\nthreads = tf.train.start_queue_runners(sess, coord)"
    stop = "coord.request_stop()\ncoord.join(threads)"
    guarded = _block("try:", loop) + "\n" + _block("finally:", stop)
    session = "with tf.Session() as sess:"
    return rng.choice(
        [
            _block(session, INITIALISE, start, loop, stop),
            _block(session, INITIALISE, start, guarded),
            _block(session, INITIALISE, "tf.train.start_queue_runners()", loop),
            _block(session, INITIALISE, _block("with slim.queues.QueueRunners(sess):", loop)),
            "\n".join(["sess = tf.InteractiveSession()", INITIALISE, start, loop, stop]),
            _block("with tf.train.Supervisor().managed_session() as sess:", loop),
            _block("with tf.train.MonitoredTrainingSession() as sess:", loop),
        ]
    )
