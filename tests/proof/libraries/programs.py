"""Programs of 2019 that use one library each, with what they gave then."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in HERE.glob("programs/*.txt"))
MODEL = "import tensorflow as tf\n\ntf.Session()\n"  # Beside a program, it dates that.


def text_of(name):
    return (HERE / "programs" / f"{name}.txt").read_text()


def recording(name):
    return HERE / "recorded" / f"{name}.json"


def evaluated(python, folder):
    """Each expression's line, with its value."""
    command = [python, HERE / "evaluate.py", folder / "main.py"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def differences(name, folder):
    """Migrates the program in this folder. Each expression whose value is not the recorded one."""
    (folder / "main.py").write_text(text_of(name))
    (folder / "model.py").write_text(MODEL)
    subprocess.run([sys.executable, "-m", "tfmigrate", "rewrite", folder], check=True)
    lines, recorded = text_of(name).splitlines(), json.loads(recording(name).read_text())
    pairs = zip(recorded, evaluated(sys.executable, folder), strict=True)
    return [(lines[line - 1], old, new) for (line, old), (_, new) in pairs if old != new]
