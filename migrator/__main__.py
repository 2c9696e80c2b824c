"""The process's entry point, also as `python -m tfmigrate`."""

import gc


def run() -> None:
    # Collecting during imports and at exit frees nothing that matters, and takes a tenth of a
    # short run.
    gc.set_threshold(200_000)
    from tfmigrate.cli import main
    from tfmigrate.reporting.terminal import open_closed_streams

    open_closed_streams()
    try:
        main(prog_name="tfmigrate")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
