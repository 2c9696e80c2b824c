"""Runs the recipes as a program for one Keras, as it is or after `rewrite`."""

import gzip
import itertools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
TF_KERAS = "tf.keras"
KERASES = TF_KERAS, "2.2.4", "2.3.1"
_PROGRAM = """\
import json, pickle, sys
from functools import partial
import numpy as np
import tensorflow as tf
import trials
from trials import *
{importing}
trials.keras, trials.K = {keras}, {keras}.backend
RECIPES = {{}}
{recipes}
trials.run(RECIPES, "results.jsonl")
"""
# The probe's orders for what standalone Keras leaves to chance.
_ORDERED = (
    "import sys; sys.path.insert(0, {!r}); import probe.model.keras_races as races; races.fix();"
    "import runpy; runpy.run_path('program.py')"
)


def recipes():
    """The code of each, by its first line."""
    text = re.sub(r"(?m)^ *#.*\n|^\n", "", (HERE / "recipes.txt").read_text())
    found = {}
    for entry in re.split(r"\n(?=\S)", text.strip()):
        parts = re.split(r"\{([^{}]*\|[^{}]*)\}", entry)
        for chosen in itertools.product(
            *(p.split("|") if i % 2 else [p] for i, p in enumerate(parts))
        ):
            name, _, body = "".join(chosen).partition("\n")
            found[name] = body.replace("TITLE", repr(name)) or f"    return {name}"
    return found


def _write(folder, keras, chosen):
    root = "tf.keras" if keras == TF_KERAS else "keras"
    long = {"K": "backend", "L": "layers", "O": "optimizers", "I": "initializers", "C": "callbacks"}
    spelled = (
        re.sub(
            r"\bkeras\.",
            f"{root}.",
            re.sub(r"\b([KLOIC])\.", lambda m: f"keras.{long[m[1]]}.", code),
        )
        + f"\nRECIPES[{name!r}] = recipe\n"
        for name, code in ((name, f"def recipe():\n{body}") for name, body in chosen.items())
    )
    importing = "" if keras == TF_KERAS else "import keras"
    folder.mkdir(parents=True)
    text = _PROGRAM.format(importing=importing, keras=root, recipes="".join(spelled))
    (folder / "program.py").write_text(text)
    pins = "tensorflow==1.15.5\n" + ("" if keras == TF_KERAS else f"keras=={keras}\n")
    (folder / "requirements.txt").write_text(pins)


def _results(folder, *command):
    shutil.copy(HERE / "trials.py", folder)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return dict(map(json.loads, (folder / "results.jsonl").read_text().splitlines()))


def original(folder, keras, chosen, python):
    _write(folder, keras, chosen)
    return _results(folder, python, "-c", _ORDERED.format(str(HERE.parents[2] / "migrator/verify")))


def migrated(folder, keras, chosen, python=sys.executable, is_restored=True):
    """Without the restorations, it is what importing the same names from `tf.keras` gives."""
    _write(folder, keras if is_restored else TF_KERAS, chosen)
    subprocess.run([sys.executable, "-m", "tfmigrate", "rewrite", folder], capture_output=True)
    if not is_restored:
        shutil.rmtree(folder / "tfmigrate_compat/tf1/keras_results")
    return _results(folder, python, "program.py")


def difference(old, new, place=""):
    """Where two results first differ beyond rounding; or None."""
    if isinstance(old, dict):
        return new["error"] if "error" in new else difference(old["value"], new["value"])
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        found = (
            difference(a, b, f"{place}[{i}]") for i, (a, b) in enumerate(zip(old, new, strict=True))
        )
        return next(filter(None, found), None)
    are_numbers = all(isinstance(one, int | float) for one in (old, new))
    is_same = np.isclose(new, old, 5e-4, 2e-5, True) if are_numbers else old == new
    return None if is_same else f"{place} was {str(old)[:200]}, is {str(new)[:200]}"


def reason(keras, name):
    """The section of left.txt that covers a difference, or None."""
    why = None
    for line in filter(None, (HERE / "left.txt").read_text().splitlines()):
        if line.startswith("#"):
            why = line[2:]
        elif re.search(line, f"{keras} {name}"):
            return why
    return None


def recorded(keras):
    return json.loads(gzip.decompress((HERE / f"recorded/{keras}.json.gz").read_bytes()))


def record(keras, results):
    """Six digits are more than the comparison reads."""
    text = re.sub(
        r"(?<=[ \[])-?\d+\.\d{7,}(e-?\d+)?", lambda m: f"{float(m[0]):.6g}", json.dumps(results)
    )
    (HERE / f"recorded/{keras}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
