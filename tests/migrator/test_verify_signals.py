import os
import signal
import subprocess
import time

import pytest

from tests.migrator.trees import COMMAND, tfmigrate, write


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_an_ended_verify_leaves_no_program_and_no_folder(tree, tmp_path, ending):
    write(tree, {"main.py": "import time\nprint 1\ntime.sleep(90)\n"})
    tfmigrate("rewrite", ".")
    # Stands in for the interpreter, so that no TensorFlow is needed.
    python, mark, scratch = tmp_path / "python", tmp_path / "pid", tmp_path / "scratch"
    python.write_text(
        f"#!/bin/sh\necho $$ > '{mark}.new'; mv '{mark}.new' '{mark}'; exec sleep 90\n"
    )
    python.chmod(0o755)
    scratch.mkdir()
    verify = subprocess.Popen(
        [*COMMAND, "verify", ".", "--python", python, "--", "main.py"],
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),  # As outside `nohup`.
    )
    while not mark.exists() and verify.poll() is None:
        time.sleep(0.05)
    verify.send_signal(ending)
    assert verify.wait() == 128 + ending
    assert list(scratch.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)
