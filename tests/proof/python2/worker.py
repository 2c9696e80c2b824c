"""Runs programs for `running.Runner` and keeps the bytes that they print, on Python 2.7 or 3.

TensorFlow is imported once, and each program gets a forked process in its own folder.
"""

import gc
import json
import os
import signal
import sys
import traceback
import types

TIME_LIMIT = 90


def run(folder):
    os.chdir(folder)
    os.dup2(os.open("printed", os.O_WRONLY | os.O_CREAT), 1)
    signal.alarm(TIME_LIMIT)
    sys.path[0], sys.argv = folder, ["main.py"]
    try:
        with open("main.py", "rb") as script:
            exec(compile(script.read(), "main.py", "exec"), {"__name__": "__main__"})
    except BaseException:
        with open("error", "w") as error:
            traceback.print_exc(file=error)
    sys.stdout.flush()
    os._exit(0)


def text_of(folder, name):
    path = os.path.join(folder, name)
    if os.path.exists(path):
        with open(path, "rb") as file:
            return file.read().decode("latin-1")
    return None


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    import tensorflow as tf

    if not tf.__version__.startswith("1."):
        import tf_slim  # noqa: F401 - The start-up call would load it for each program.
    if hasattr(gc, "freeze"):  # Python 3.
        gc.freeze()
        sys.stdout.reconfigure(encoding="utf-8", errors="strict")
    tf.get_logger().setLevel("ERROR")
    shim = sys.modules["tfmigrate_compat"] = types.ModuleType("tfmigrate_compat")
    shim.__path__ = [os.path.abspath(os.path.join(__file__, "../../../../compat"))]
    for line in iter(sys.stdin.readline, ""):
        folder = str(json.loads(line))
        status = os.waitpid(os.fork() or run(folder), 0)[1]
        error = "the process died" if status else text_of(folder, "error")
        lines = text_of(folder, "printed").split("\n")
        replies.write(json.dumps({"printed": {"lines": lines}, "error": error}) + "\n")
        replies.flush()


if __name__ == "__main__":
    main()
