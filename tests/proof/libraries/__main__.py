"""Records the programs on the libraries of 2019, which scripts/old-libraries.txt lists.

python -m tests.proof.libraries OLD_PYTHON [NAME...]
"""

import json
import sys
import tempfile
from pathlib import Path

from .programs import NAMES, evaluated, recording, text_of

python, *names = sys.argv[1:]
for name in names or NAMES:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.py").write_text(text_of(name))
        rows = map(json.dumps, evaluated(python, Path(folder)))
        recording(name).write_text("[\n" + ",\n".join(rows) + "\n]\n")
