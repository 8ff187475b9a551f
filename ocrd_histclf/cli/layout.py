"""`histclf layout`: types and reading order for any tool's lines."""

from pathlib import Path
from typing import Any

import click

from ocrd_histclf.batch.images import process_images
from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.registry import Choice


@click.command("layout")
@options.images
@options.output
@options.lines
@options.overlay
@options.download
@options.overwrite
@options.stage_options
def command(choice: Choice, lines: Path | None, **rest: Any) -> None:
    """Group lines into typed regions and tables, in reading order.

    Writes <stem>.xml, a PAGE file, for each of IMAGES.
    """
    process_images(plan={"layout": choice} if lines else make_plan("deskew", layout=choice), lines=lines, **rest)
