"""Checks that need TensorFlow, in one process: `python on_tensorflow.py FOLDER` prints JSON."""

import importlib
import json
import os
import runpy
import sys
import tempfile
from pathlib import Path
from types import ModuleType

os.environ["TF_USE_LEGACY_KERAS"] = "1"
import tensorflow as tf

importlib.import_module("tfmigrate.compat.estimator_repairs")


def failing(statements):
    found = []
    for statement in statements:
        try:
            exec(statement, {"tensorflow": tf, "importlib": importlib})
        except (AttributeError, ImportError) as error:
            found.append(f"{statement}: {error}")
    return found


def effect(build):
    """The ops that the call adds, what it returns, and the files that it leaves."""
    with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default() as graph:
        os.chdir(folder)
        os.mkdir("d")
        Path("f").write_text("text")
        result = build()
        if hasattr(result, "__enter__"):
            with result as entered:
                result = entered if isinstance(entered, str) else None, tf.constant(1)
        nodes = [
            (n.name, n.op, n.device, list(n.input), sorted((k, str(v)) for k, v in n.attr.items()))
            for n in graph.as_graph_def().node
        ]
        files = sorted(map(str, Path().rglob("*")))
        os.chdir("/")
    return nodes, str(getattr(result, "length", result)), graph.seed, files


def main(folder):
    sys.modules["tfmigrate_compat"] = shim = ModuleType("tfmigrate_compat")
    shim.__path__ = [str(Path(__file__).parents[3] / "compat")]
    tf.compat.v1.disable_v2_behavior()
    old, new = (runpy.run_path(str(folder / name))["CALLS"] for name in ("old.py", "new.py"))
    report = {
        "different": [text for text in old if effect(old[text]) != effect(new[text])],
        "unresolved": failing((folder / "statements.txt").read_text().splitlines()),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
