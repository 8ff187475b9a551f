"""`histclf synthesize`: training material from fonts and text."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.datasets.texts import find_texts, read_text
from ocrd_histclf.synthesis.files import WRITERS, Order
from ocrd_histclf.synthesis.fonts import find_fonts
from ocrd_histclf.synthesis.render import Look
from ocrd_histclf.synthesis.texts import SAMPLE
from ocrd_histclf.synthesis.typeset import STYLES
from ocrd_histclf.training.processes import map_in_processes


@click.command("synthesize", context_settings={"show_default": True})
@click.argument("kind", type=click.Choice(list(WRITERS), case_sensitive=False), default="lines")
@click.option("--output", "-o", required=True, type=options.OUTPUT, help="The folder for the samples.")
@click.option("--font", "fonts", multiple=True, type=options.EXISTING, help="A font, or a folder of fonts.")
@click.option("--text", "texts", multiple=True, type=options.EXISTING, help="A text, PAGE or ALTO file, or a folder.")
@click.option("--count", "-n", default=100, type=click.IntRange(1), help="Samples in all; the fonts take turns.")
@click.option("--height", default=Look.height, type=click.IntRange(12, 200), help="Of a line, in pixels.")
@click.option("--wear", default=Look.wear, type=click.FloatRange(0, 2), help="0 is clean, 1 an ordinary old book.")
@click.option(
    "--historical",
    default=Look.historical,
    type=click.FloatRange(0, 1),
    help="The share of samples with long s, r rotunda and a small e for the umlaut.",
)
@click.option("--style", type=click.Choice(STYLES, case_sensitive=False), help="[default: type or print, by the font]")
@click.option("--seed", default=0, type=click.IntRange(0), help="Another gives other samples, under other names.")
@options.jobs
def command(
    kind: str,
    output: Path,
    fonts: tuple[Path, ...],
    texts: tuple[Path, ...],
    count: int,
    seed: int,
    jobs: int,
    **look: Any,
) -> None:
    """Render worn lines, pages or glyphs to train on.

    Each comes with its ground truth. Without --font and --text, a built-in font and a few sentences are used.
    """
    text = [line for path in find_texts(texts) for line in read_text(path)] if texts else SAMPLE
    if not text:
        raise InputError(f"there is no text in {', '.join(map(str, texts))}")
    write = partial(WRITERS[kind], Order(output, find_fonts(fonts) or [None], text, Look(**look), seed))
    map_in_processes(write, [range(first, count, jobs) for first in range(min(jobs, count))], jobs, "drawing")
    click.echo(f"Wrote {count} {kind} to {output}", err=True)
