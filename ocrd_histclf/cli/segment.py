"""`histclf segment`: regions, lines and reading order."""

from typing import Any

import click

from ocrd_histclf.batch.images import process_images
from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.registry import Choice


@click.command("segment")
@options.images
@options.output
@options.deskew
@click.option(
    "--layout/--no-layout", default=True, help="Find the regions' types, tables and the border. [default: layout]"
)
@options.overlay
@options.download
@options.overwrite
@options.stage_options
def command(choice: Choice, deskew: bool, layout: bool, **rest: Any) -> None:
    """Find lines, typed regions and their reading order.

    Writes <stem>.xml, a PAGE file, for each of IMAGES.
    """
    process_images(plan=make_plan(["deskew"] * deskew + ["layout"] * layout, segment=choice), **rest)
