"""Runs programs for `running.py`, under TensorFlow 1.15 (Python 3.7) or the current one.

TensorFlow is imported once. Each program then gets a forked process of its own, so flags, eager
mode and a hang do not reach the next. Jobs and results are lines of JSON.
"""

import builtins
import gc
import importlib.util
import json
import multiprocessing
import os
import runpy
import sys
import traceback
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 90


def load(name, path):
    spec = importlib.util.spec_from_file_location(name, str(path))
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def run(folder, describe, session_class, results):
    printed, graphs, error = {}, [], None

    def record(label="", *values, file=None, **_):
        if file is None:  # Threads print their tracebacks to stderr.
            printed.setdefault(str(label), []).append(describe(values))

    def start_session(session, *args, start=session_class.__init__, **kwargs):
        start(session, *args, **kwargs)
        graphs.append(session.graph)

    builtins.print = record
    session_class.__init__ = start_session
    load("tfmigrate_compat", ROOT / "compat" / "__init__.py")
    os.chdir(str(ROOT / "fixtures" / "data"))
    sys.path[0] = folder
    sys.argv = [os.path.join(folder, "main.py")]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        error = f"exit {stop.code}" if stop.code else None
    except Exception:
        error = traceback.format_exc()[-3000:]
    types = {op.type for graph in graphs for op in graph.get_operations()}
    queue_ops = sorted(name for name in types if "Queue" in name or "Reader" in name)
    results.send(
        {"printed": printed, "queue_ops": queue_ops, "sessions": len(graphs), "error": error}
    )
    os._exit(0)


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    import tensorflow as tf
    from tensorflow.python.client.session import BaseSession

    if tf.__version__.startswith("1."):
        dir(tf.contrib.slim)  # Seconds to load.
    else:
        import tf_slim  # noqa: F401
    tf.get_logger().setLevel("ERROR")
    describe = load("comparison", ROOT / "migrator" / "comparison.py").describe
    gc.freeze()  # Or each program would walk, and so copy, all of TensorFlow.
    context = multiprocessing.get_context("fork")
    for line in sys.stdin:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=run, args=(json.loads(line), describe, BaseSession, sender))
        child.start()
        sender.close()
        try:
            result = receiver.recv() if receiver.poll(TIME_LIMIT) else {"error": "no end in time"}
        except EOFError:
            result = {"error": "the process died"}
        child.kill()
        child.join()
        print(json.dumps(result), file=replies, flush=True)


if __name__ == "__main__":
    main()
