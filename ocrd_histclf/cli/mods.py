"""`histclf mods`: attaches a workspace's results to its METS."""

from pathlib import Path

import click

from ocrd_histclf.cli import options
from ocrd_histclf.formats.mets.results import attach_results
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.runtime.failures import attempt


@click.command("mods")
@click.argument("mets", nargs=-1, required=True, type=options.PATH)
@click.option("--group", metavar="FILEGRP", help="The file group whose results to take. [default: the newest]")
@click.option("--overwrite", is_flag=True, help="Replace the attached record even if it was edited.")
def command(mets: tuple[Path, ...], group: str | None, overwrite: bool) -> None:
    """Attach a workspace's estimates to its METS.

    They become a MODS record of their own, which running this again replaces unless it was edited. The catalogue's
    is not touched. Stop the workspace's METS Server first.
    """
    progress = Progress()
    results = (
        (path, attempt(attach_results, path / "mets.xml" if path.is_dir() else path, group, overwrite)) for path in mets
    )
    for path, source in progress.successes(results, lambda path: path):
        click.echo(f"{path}: attached the results of {source}", err=True)
    progress.raise_failures()
