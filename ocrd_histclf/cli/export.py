"""`histclf export`: PAGE or ALTO in other formats."""

from typing import Any

import click

from ocrd_histclf.batch.export import export
from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.exporters import with_settings


@click.command("export")
@click.argument("sources", nargs=-1, required=True, type=options.SOURCE)
@options.output
@click.option(
    "--format", "formats", metavar="NAME", multiple=True, help="As `histclf plugins` lists them. [default: alto, text]"
)
@click.option("--group", metavar="FILEGRP", help="The file group to take from a METS. [default: each page's newest]")
@click.option("--images", type=options.EXISTING, help="The folder of the scans. [default: where the sources say]")
@options.base_url
@options.parameters
@options.download
@options.overwrite
@options.jobs
def command(formats: tuple[str, ...], parameters: dict[str, str], base_url: str | None, **arguments: Any) -> None:
    """Write ALTO, plain text or another format.

    SOURCES are PAGE or ALTO files, folders of them, METS files, or output folders of `histclf run`.
    """
    export(formats=with_settings(formats, parameters, base_url), **arguments)
