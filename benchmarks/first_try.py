"""Try real programs as a new user would: rewrite, install what the summary names, run, verify.

python benchmarks/first_try.py TRIAL... --work FOLDER [--python PYTHON]

A trial is a folder with the program and its data in `tree/`, and a `trial.json`: `command` (the
arguments to Python), `trained` (a pattern that the output of a real training run matches),
`tf1_python`, and optionally `cwd`, `env` and `before` (commands that prepare the data).
This needs `uv`, which builds a fresh environment for each trial.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

SECONDS_FOR_A_STEP = 600
TFMIGRATE = sys.executable, "-m", "tfmigrate"

# Runs the cells in turn, without magics and shell commands.
RUN_NOTEBOOK = r"""
import json, re, sys
for cell in json.load(open(sys.argv.pop(1), encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        exec(re.sub(r"(?m)^([ ]*)[%!].*", r"\1pass", "".join(cell["source"])))
"""


def _arguments(command: str) -> list[str]:
    words = shlex.split(command)
    return ["-c", RUN_NOTEBOOK, *words] if words[0].endswith(".ipynb") else words


class Failure(Exception):
    """Names the step that failed, and its last words."""


class Trial:
    def __init__(self, folder: Path, work: Path) -> None:
        self._spec = json.loads((folder / "trial.json").read_text())
        self._original, self._logs = folder / "tree", work / folder.name
        self._tree = self._logs / "tree"
        # One path for every environment, so that compiled bytecode serves the next one too.
        self._environment = work / "environment"
        self._python = self._environment / "bin" / "python"
        self._variables = {
            **os.environ,
            "MPLBACKEND": "Agg",
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(work / "bytecode"),
            **self._spec.get("env", {}),
        }

    def rewrite(self) -> tuple[int, list[str]]:
        """The exit code and the install line."""
        shutil.rmtree(self._logs, ignore_errors=True)
        shutil.copytree(self._original, self._tree, symlinks=True)
        done = self._run("rewrite", *TFMIGRATE, "rewrite", "--format", "json", self._tree, ok=None)
        return done.returncode, json.loads(done.stdout)["requirements"] if done.stdout else []

    def install(self, requirements: list[str], python: str) -> None:
        self._run("install", "uv", "venv", "-q", "--clear", "-p", python, self._environment)
        self._run("install", "uv", "pip", "install", "-p", self._python, *requirements)

    def train(self) -> None:
        """It runs in a copy, so that `verify` finds no checkpoint to resume from."""
        cwd = shutil.copytree(self._tree, self._logs / "ran", symlinks=True)
        for command in (*self._spec.get("before", ()), self._spec["command"]):
            done = self._run("train", self._python, *_arguments(command), cwd=cwd)
        if not re.search(self._spec["trained"], done.stdout + done.stderr, re.M):
            raise Failure("train: it ended without training")

    def verify(self) -> None:
        pythons = "--python", self._python, "--tf1-python", self._spec["tf1_python"]
        command = shlex.split(self._spec["command"])
        self._run("verify", *TFMIGRATE, "verify", self._tree, *pythons, "--", *command)

    def _run(
        self, step: str, *command: str | Path, cwd: Path | None = None, ok: int | None = 0
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            ["timeout", str(SECONDS_FOR_A_STEP), *command],
            cwd=(cwd or self._tree) / self._spec.get("cwd", "."),
            env=self._variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        (self._logs / f"{step}.log").write_text(done.stdout + done.stderr)
        if ok is not None and done.returncode != ok:
            last = (done.stdout + done.stderr).strip().rpartition("\n")[2]
            raise Failure(f"{step}: exit {done.returncode}, {last[:200]}")
        return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trials", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--work", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--python", default=sys.executable, help="for the fresh environments")
    parser.add_argument("--no-verify", action="store_true")
    options = parser.parse_args()
    trained = verified = failed_after_0 = 0
    for folder in options.trials:
        trial = Trial(folder, options.work)
        status, requirements = trial.rewrite()
        try:
            trial.install(requirements, options.python)
            trial.train()
            trained, outcome = trained + 1, "trained"
        except Failure as failure:
            failed_after_0, outcome = failed_after_0 + (status == 0), str(failure)
        if outcome == "trained" and not options.no_verify:
            try:
                trial.verify()
                verified, outcome = verified + 1, "trained and verified"
            except Failure as failure:
                outcome = f"trained; {failure}"
        print(f"{folder.name}: rewrite exit {status}; {outcome}", flush=True)
    print(
        f"{trained} of {len(options.trials)} trained at the first try, {verified} were verified, "
        f"and {failed_after_0} failed after exit 0."
    )


if __name__ == "__main__":
    main()
