"""The `tfmigrate` command. A subcommand's module is imported only when it is asked for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from tfmigrate.errors import CommandError
from tfmigrate.reporting.terminal import discard_output, show, visible

_COMMANDS = ("rewrite", "undo", "rules", "check", "records", "verify")
_ERROR, _INTERRUPTED, _NO_READER = 2, 130, 141  # The last two are those of SIGINT and SIGPIPE.


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"tfmigrate.commands.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _reporting_failures():  # `--help` and `--version` print from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting_failures():
            return super().invoke(ctx)


@contextmanager
def _reporting_failures() -> Iterator[None]:
    """Say what failed, and exit. Python and click would exit with 1, which means "work is left"."""
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except BrokenPipeError:
        discard_output()
        sys.exit(_NO_READER)
    except (CommandError, OSError) as error:
        _stop(f"{click.style('Error:', fg='red', bold=True)} {visible(str(error))}", _ERROR)
    except KeyboardInterrupt:
        _stop("\nInterrupted.", _INTERRUPTED)
    except Exception:
        import traceback

        _stop(f"{traceback.format_exc()}This is a fault in tfmigrate. Please report it.", _ERROR)


def _stop(message: str, exit_code: int) -> NoReturn:
    try:
        show(message, err=True)
        sys.stdout.flush()
    except OSError:
        discard_output()
    sys.exit(exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tfmigrate", prog_name="tfmigrate")
def main() -> None:
    """Migrate TensorFlow 1 programs to current TensorFlow and tf.data.

    Start with `tfmigrate rewrite --dry-run PATH`, which only shows the diff.
    """
