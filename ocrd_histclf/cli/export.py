"""`histclf export`: PAGE or ALTO as ALTO and plain text."""

from pathlib import Path

import click

from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.export import FORMS, export


@click.command("export")
@click.argument("sources", nargs=-1, required=True, type=options.PATH)
@options.output
@click.option("--format", "forms", multiple=True, type=click.Choice(list(FORMS)), help="[default: both]")
@click.option("--group", metavar="FILEGRP", help="The file group to take from a METS. [default: each page's newest]")
def command(sources: tuple[Path, ...], output: Path, forms: tuple[str, ...], group: str | None) -> None:
    """Write ALTO and plain text in reading order.

    SOURCES are PAGE or ALTO files, folders of them, or METS files.
    """
    export(sources, output, forms, group)
