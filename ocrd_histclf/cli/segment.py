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
@options.overlay
@options.download
@options.overwrite
@options.stage_options
def command(choice: Choice, deskew: bool, **rest: Any) -> None:
    """Find regions, lines and their reading order.

    Writes <stem>.xml, a PAGE file, for each of IMAGES.
    """
    process_images(plan=make_plan(["deskew"] if deskew else [], segment=choice), **rest)
