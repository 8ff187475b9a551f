"""`histclf binarize`: black ink on white paper."""

from typing import Any

import click

from ocrd_histclf.batch.images import process_images
from ocrd_histclf.cli import options
from ocrd_histclf.registry import Choice


@click.command("binarize")
@options.images
@options.output
@options.overlay
@options.download
@options.overwrite
@options.stage_options
def command(choice: Choice, **rest: Any) -> None:
    """Tell ink from paper.

    Writes <stem>.png, with the ink black, for each of IMAGES.
    """
    process_images(plan={"binarize": choice}, **rest)
