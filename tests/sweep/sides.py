"""The two sides of a comparison: TF 1.15.5, and the migrated call on current TensorFlow."""

import ast
import json
import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
_PROGRAM = "import tensorflow as tf\n\nsession_class = tf.Session\n"
_CALLS_PER_PROGRAM = 400


class Worker:
    """A worker.py in a scratch folder, started when it is first asked."""

    def __init__(self, python, setup):
        self._python, self._setup, self._process = python, setup, None
        self._scratch = tempfile.TemporaryDirectory()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.communicate()
        self._scratch.cleanup()

    def _start(self):
        folder = Path(self._scratch.name)
        (folder / "setup.py").write_text(self._setup)
        (folder / "tfmigrate_compat").symlink_to(CHECKOUT / "compat")
        settings = {
            name: v for name, v in os.environ.items() if not name.startswith(("TF2_", "TF_"))
        }
        settings |= {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
        settings |= dict.fromkeys(["PYTHONPATH", "TMPDIR", "KERAS_HOME"], str(folder))
        with (folder / "log").open("w") as log:
            command = [self._python, HERE / "worker.py", "setup.py"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            return subprocess.Popen(command, cwd=folder, env=settings, text=True, **pipes)

    def ask(self, *request):
        self._process = self._process or self._start()
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise RuntimeError(Path(self._scratch.name, "log").read_text()[-3000:])
        return json.loads(answer)


class Original(Worker):
    """TF 1.15.5. Its answers are kept for as long as the inputs and the worker stay the same."""

    def __init__(self, python, cache):
        super().__init__(python, _PROGRAM)
        sources = (ast.dump(ast.parse((HERE / n).read_bytes())) for n in ("inputs.py", "worker.py"))
        cache.mkdir(parents=True, exist_ok=True)
        self._cache = cache / f"{zlib.crc32(''.join(sources).encode())}.tsv"
        lines = self._cache.read_text().splitlines() if self._cache.exists() else []
        self._answers = dict(line.split("\t") for line in lines)

    def ask(self, *request):
        key = json.dumps(request)
        if key not in self._answers:
            self._answers[key] = json.dumps(super().ask(*request))
            with self._cache.open("a") as stream:
                stream.write(f"{key}\t{self._answers[key]}\n")
        return json.loads(self._answers[key])


class Migrated(Worker):
    """Current TensorFlow after the start-up call, for some calls as `rewrite` migrates them."""

    def __init__(self, codes, restored=True):
        self.codes, self.reported, setup = {}, set(), {}
        codes = list(dict.fromkeys(codes))
        for start in range(0, len(codes), _CALLS_PER_PROGRAM):
            setup |= dict.fromkeys(self._migrate(codes[start : start + _CALLS_PER_PROGRAM]))
        super().__init__(sys.executable, "\n".join(setup if restored else _only_graph_mode(setup)))

    def _migrate(self, codes):
        """Notes what each call becomes, and returns the program's other statements."""
        # The annotation shows Python 3, so that the input `file()` is not Python 2's.
        text = _PROGRAM + "".join(
            f"def call_{n}() -> object: return {code}\n" for n, code in enumerate(codes)
        )
        result = rewrite_sources({"main.py": text})
        for finding in result.findings:
            assert finding.status is not Status.ERROR, finding
            if finding.status is Status.LEFT and finding.line > _PROGRAM.count("\n"):
                self.reported.add(codes[finding.line - _PROGRAM.count("\n") - 1])
        body = ast.parse(result.changed["main.py"].text).body
        functions = [node for node in body if isinstance(node, ast.FunctionDef)]
        for code, function in zip(codes, functions, strict=True):
            self.codes[code] = ast.unparse(function.body[-1].value)
        return [ast.unparse(node) for node in body if node not in functions]

    def call(self, code, edge):
        return self.ask("call", self.codes[code], edge)


def _only_graph_mode(setup):
    """The same imports, with TensorFlow's own switch for the start-up call."""
    yield "import os; os.environ['TF_USE_LEGACY_KERAS'] = '1'"
    yield from (line for line in setup if line.startswith(("import ", "from ")))
    yield "from tfmigrate_compat.tf1 import slim; slim.restore(); import tf_slim as slim"
    yield "tf.compat.v1.disable_v2_behavior()"
