"""Write the parts of the manual that show tfmigrate's own output. A test checks them.

python scripts/update_docs.py
"""

import os
import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def output_of(*arguments: str) -> str:
    command = [sys.executable, "-m", "tfmigrate", *arguments]
    environment = {**os.environ, "PYTHONUTF8": "1"}
    done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, check=True)
    return done.stdout.decode()


def current_pages() -> dict[Path, str]:
    diff = output_of("rewrite", "--dry-run", "docs/example")
    start = diff.index(" import tensorflow as tf")
    function = diff[start : diff.index("\n \n \n", diff.index(" def inputs("))]
    readme = (CHECKOUT / "README.md").read_text("utf-8")
    return {
        CHECKOUT / "README.md": re.sub(
            r"(?s)```diff\n.*?```", lambda _: f"```diff\n{function}\n```", readme, count=1
        ),
        CHECKOUT / "docs/reference/rules.md": output_of("rules", "--format", "markdown"),
    }


if __name__ == "__main__":
    for page, text in current_pages().items():
        page.write_text(text, "utf-8")
