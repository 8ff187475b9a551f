"""`histclf recognize`: from image to text."""

import os
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.batch.images import process_images
from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.plan import read_labels, with_glyphs, with_labels
from ocrd_histclf.registry import Choice
from ocrd_histclf.runtime.model import DESCRIPTION


@click.command("recognize")
@options.images
@options.output
@options.lines
@click.option("--correct/--no-correct", default=True, help="Correct what was read. [default: correct]")
@click.option("--stamps/--no-stamps", default=True, help="Keep stamps' lettering out of the text. [default: stamps]")
@click.option(
    "--layout/--no-layout",
    default=None,
    help="Find the regions' types, tables and the border. [default: layout, except with --lines]",
)
@options.deskew
@click.option(
    "--level",
    type=click.Choice(("line", "word", "glyph")),
    default="word",
    show_default=True,
    help="The finest level to write.",
)
@click.option("--segmenter", metavar="NAME|DIR", help="The method or model that finds the lines.")
@click.option("--corrector", metavar="NAME|DIR", help="The method or model that corrects.")
@options.by_label
@options.overlay
@options.download
@options.overwrite
@options.stage_options
def command(
    choice: Choice,
    lines: Path | None,
    correct: bool,
    stamps: bool,
    layout: bool | None,
    deskew: bool,
    segmenter: str | None,
    corrector: str | None,
    labels: dict[str, str],
    **rest: Any,
) -> None:
    """Read the text.

    Writes <stem>.xml, a PAGE file with regions, lines and their text, for each of IMAGES.
    """
    choice = with_labels(choice, read_labels(labels, Path()))
    if rest["level"] == "glyph":
        choice = with_glyphs(choice)
    wanted = {
        "deskew": deskew and not lines,
        "stamps": stamps and not lines,
        "segment": not lines,
        "layout": not lines if layout is None else layout,
        "recognize": True,
        "correct": correct,
    }
    choices = {"segment": _method_or_model(segmenter), "recognize": choice, "correct": _method_or_model(corrector)}
    plan = {stage: choices.get(stage, Choice()) for stage, runs in wanted.items() if runs}
    process_images(plan=plan, lines=lines, **rest)


def _method_or_model(name: str | None) -> Choice:
    """A folder that only happens to be called like a method, such as that of its results, is no model."""
    if name and (os.sep in name or Path(name, DESCRIPTION).is_file()):
        return Choice(model=Path(name))
    return Choice(name)
