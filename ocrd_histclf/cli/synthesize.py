"""`histclf synthesize`: training data from fonts and text."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.datasets.texts import find_texts, read_text
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.outputs import OutputFolder
from ocrd_histclf.synthesis.files import WRITERS, Dataset
from ocrd_histclf.synthesis.fonts import find_fonts
from ocrd_histclf.synthesis.render import RenderSettings
from ocrd_histclf.synthesis.texts import SAMPLE
from ocrd_histclf.synthesis.typeset import STYLES
from ocrd_histclf.training.data import map_in_chunks


@click.command("synthesize", context_settings={"show_default": True})
@click.argument("kind", type=click.Choice(list(WRITERS), case_sensitive=False), default="lines")
@click.option("--output", "-o", required=True, type=options.OUTPUT, help="The folder for the samples.")
@click.option("--font", "fonts", multiple=True, type=options.EXISTING, help="A font, or a folder of fonts.")
@click.option("--text", "texts", multiple=True, type=options.EXISTING, help="A text, PAGE or ALTO file, or a folder.")
@click.option("--count", "-n", default=100, type=click.IntRange(1), help="Samples in all; the fonts take turns.")
@click.option("--height", default=RenderSettings.height, type=click.IntRange(12, 200), help="Of a line, in pixels.")
@click.option(
    "--wear", default=RenderSettings.wear, type=click.FloatRange(0, 2), help="0 is clean, 1 an ordinary old book."
)
@click.option(
    "--historical",
    default=RenderSettings.historical,
    type=click.FloatRange(0, 1),
    help="The share of samples with long s, r rotunda and a small e for the umlaut.",
)
@click.option("--style", type=click.Choice(STYLES, case_sensitive=False), help="[default: type or print, by the font]")
@click.option("--seed", default=0, type=click.IntRange(0), help="Another gives other samples, under other names.")
@options.overwrite
@options.jobs
def command(
    kind: str,
    output: Path,
    fonts: tuple[Path, ...],
    texts: tuple[Path, ...],
    count: int,
    seed: int,
    overwrite: bool,
    jobs: int,
    **settings: Any,
) -> None:
    """Render degraded lines, pages, glyphs, typed layouts or tables to train on.

    Each comes with its ground truth. Without --font and --text, a built-in font and a few sentences are used.
    """
    text = [line for path in find_texts(texts) for line in read_text(path)] if texts else SAMPLE
    if not text:
        raise InputError(f"there is no text in {', '.join(map(str, texts))}")
    dataset = Dataset(
        OutputFolder(output, overwrite), find_fonts(fonts) or [None], text, RenderSettings(**settings), seed
    )
    for result in map_in_chunks(partial(WRITERS[kind], dataset), range(count), jobs, "drawing"):
        if isinstance(result, Failure):
            raise InputError(result.cause)
    click.echo(f"Wrote {count} {kind} to {output}", err=True)
