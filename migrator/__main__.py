"""The process's entry point, also as `python -m tfmigrate`."""

import gc

from tfmigrate.codemods.engine.interpreter import COLLECTOR_THRESHOLDS


def run() -> None:
    # Collecting during imports, between steps and at exit frees nothing that matters, and takes a
    # tenth of a run.
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
    from tfmigrate.cli import main
    from tfmigrate.reporting.terminal import open_closed_streams

    open_closed_streams()
    try:
        main(prog_name="tfmigrate")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
