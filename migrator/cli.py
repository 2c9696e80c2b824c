"""The `tfmigrate` command. A subcommand's module is imported only when it is asked for."""

from importlib import import_module
from typing import Any

import click

from tfmigrate.errors import Refusal
from tfmigrate.reporting.terminal import show, visible

_COMMANDS = ("rewrite", "undo", "rules", "check", "records", "verify")
_ERROR, _INTERRUPTED = 2, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"tfmigrate.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Python and click both exit with 1 on a failure, which here means "work is left"."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (Refusal, OSError) as error:
            show(f"{click.style('Error:', fg='red', bold=True)} {visible(str(error))}", err=True)
        except KeyboardInterrupt:
            show("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except Exception:
            import traceback

            traceback.print_exc()
            show("This is a fault in tfmigrate. Please report it.", err=True)
        raise click.exceptions.Exit(_ERROR)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tfmigrate", prog_name="tfmigrate")
def main() -> None:
    """Migrate TensorFlow 1 programs to current TensorFlow and tf.data.

    Start with `tfmigrate rewrite --dry-run PATH`, which only shows the diff.
    """
