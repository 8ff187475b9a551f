"""`histclf export`: PAGE or ALTO in other formats."""

from typing import Any

import click

from ocrd_histclf.batch.export import export
from ocrd_histclf.cli import options


@click.command("export")
@click.argument("sources", nargs=-1, required=True, type=options.PATH)
@options.output
@click.option(
    "--format", "formats", metavar="NAME", multiple=True, help="As `histclf plugins` lists them. [default: alto, text]"
)
@click.option("--group", metavar="FILEGRP", help="The file group to take from a METS. [default: each page's newest]")
@options.overwrite
@options.jobs
def command(**arguments: Any) -> None:
    """Write ALTO, plain text or another format.

    SOURCES are PAGE or ALTO files, folders of them, or METS files.
    """
    export(**arguments)
