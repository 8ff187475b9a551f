"""A click group whose commands are the modules of a package, imported only when called."""

from importlib import import_module
from typing import Any

import click


class LazyGroup(click.Group):
    """Each of `names` is a module in `package` with a click command called `command`."""

    def __init__(self, *args: Any, package: str, names: tuple[str, ...], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.package = package
        self.commands = {name: click.Command(name) for name in names}  # stand-ins, which click suggests after a typo

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{self.package}.{cmd_name}").command if cmd_name in self.commands else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.exceptions.Exit):
            raise
        except OSError as error:
            parts = filter(None, (error.filename, error.strerror or error))
            raise click.ClickException(": ".join(map(str, parts))) from error
        except Exception as error:
            from ocrd_histclf.api import HistclfError  # not sooner, since `api` imports NumPy

            if not isinstance(error, HistclfError):
                raise
            raise click.ClickException(str(error)) from error
