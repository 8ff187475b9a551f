"""`histclf review`: an output folder of `run` in the browser, to search and correct."""

from pathlib import Path

import click


@click.command("review")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, writable=True, path_type=Path))
@click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True, help="0 takes a free one.")
@click.option(
    "--images",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder outside DIR whose scans may be read, for a folder of `run --link`.",
)
def command(folder: Path, port: int, images: tuple[Path, ...]) -> None:
    """Search, confirm and correct an output folder of `run` in the browser.

    It is served to this computer alone. Each decision is saved at once; stop with Ctrl-C.
    """
    from ocrd_histclf.review.app import review  # FastAPI would slow down `histclf --help`

    review(folder, port, images)
