"""`histclf plugins`: the installed methods."""

import click

from ocrd_histclf.api import STAGES
from ocrd_histclf.registry import registry


@click.command("plugins")
def command() -> None:
    """List the methods of each stage. A star marks the default."""
    for stage in STAGES:
        click.echo(stage)
        for plugin, method in registry().methods(stage):
            traits = f"plugin {plugin}, trainable" if method.trainer else f"plugin {plugin}"
            click.echo(f"  {'*' if method.default else ' '} {method.name:<12} {method.summary} ({traits})")
    if registry().broken:
        raise SystemExit(1)
