"""Runs a migrated program for its first training steps, and writes down which lines made them.

Usage: python plain_run.py RESULT.json STEPS SCRIPT [ARGS]...
"""

import json
import os
import runpy
import sys
import time
import traceback
from collections import defaultdict
from typing import Any

ACTIVATIONS = {"Relu", "LeakyRelu", "Tanh", "Sigmoid"}
VARIABLES = {"VariableV2", "VarHandleOp"}
UPDATES = ("Apply", "ResourceApply", "SparseApply", "ResourceSparse", "Scatter", "ResourceScatter")
TOP = os.getcwd()
lines: dict[str, set[tuple[str, int]]] = defaultdict(set)


def own(stack: Any) -> list[tuple[str, int]]:
    places = [(os.path.abspath(frame[0]), frame[1]) for frame in stack]
    return [p for p in places if p[0].startswith(TOP) and "tfmigrate_compat" not in p[0]]


def needed_by(roots: list[Any], fed: set[Any]) -> set[Any]:
    found, pending = set(roots), list(roots)
    for op in pending:
        new = {*(tensor.op for tensor in op.inputs), *op.control_inputs} - found - fed
        found |= new
        pending += new
    return found


def observe(result: str, steps: int) -> None:
    from tensorflow.python.client import session
    from tensorflow.python.training.optimizer import Optimizer

    real_run, real_apply = session.BaseSession.run, Optimizer.apply_gradients
    real_init, taken, optimizers = Optimizer.__init__, [], {}

    def initialise(optimizer: Any, *args: Any, **keywords: Any) -> None:
        real_init(optimizer, *args, **keywords)
        optimizer.made_at = own(traceback.extract_stack())[-1:]

    def apply(optimizer: Any, *args: Any, **keywords: Any) -> Any:
        update = real_apply(optimizer, *args, **keywords)
        optimizers[getattr(update, "op", update)] = optimizer.made_at
        return update

    def run(self: Any, fetches: Any, feed_dict: Any = None, *args: Any, **keywords: Any) -> Any:
        values = real_run(self, fetches, feed_dict, *args, **keywords)
        with self.graph.as_default():
            flat = session._FetchMapper.for_fetch(fetches).unique_fetches()
        roots = [self.graph.as_graph_element(fetch) for fetch in flat]
        fed = {getattr(key, "op", None) for key in feed_dict or ()}
        ops = needed_by([getattr(root, "op", root) for root in roots], fed)
        if any(op.type.startswith(UPDATES) for op in ops):
            taken.append(ops)
            lines["feed"].update(own(traceback.extract_stack())[-1:] if feed_dict else ())
            if len(taken) == steps:
                finish()
        return values

    def finish() -> None:
        seconds = time.process_time()
        for op in set().union(*taken):
            place = own(op.traceback)[-1:]
            lines["activation"].update(place if op.type in ACTIVATIONS else ())
            lines["name"].update(place if op.type in VARIABLES else ())
            lines["update"].update(place if op in optimizers else ())
            lines["rate"].update(optimizers.get(op, ()))
        with open(result, "w", encoding="utf-8") as file:
            json.dump({"seconds": seconds, "lines": {k: sorted(v) for k, v in lines.items()}}, file)
        os._exit(0)

    session.BaseSession.run, Optimizer.apply_gradients, Optimizer.__init__ = run, apply, initialise


def main() -> None:
    result, steps, *sys.argv = sys.argv[1:]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    os.system = lambda command: 0  # Some programs download their data this way.
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")  # The program sets it too late for us.
    observe(result, int(steps))
    runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")


if __name__ == "__main__":
    main()
