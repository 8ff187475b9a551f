"""`histclf mods`: attaches a workspace's results to its METS."""

from pathlib import Path

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.formats.decisions import read_decisions
from ocrd_histclf.formats.mets.results import attach_results
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workspace.collection import catch_up, collection_of
from ocrd_histclf.pipeline.workspace.state import MODS
from ocrd_histclf.runtime.failures import attempt


@click.command("mods")
@click.argument("mets", nargs=-1, required=True, type=options.PATH)
@click.option("--group", metavar="FILEGRP", help="The file group whose results to take. [default: the newest]")
@click.option("--overwrite", is_flag=True, help="Replace the attached record even if it was edited.")
def command(mets: tuple[Path, ...], group: str | None, overwrite: bool) -> None:
    """Attach a workspace's estimates to its METS.

    They become a MODS record of their own, which running this again replaces unless it was edited. The catalogue's
    is not touched. Stop the workspace's METS Server first.

    For an output folder of `run`, or a workspace in one, the corrections in its documents.csv are taken first.
    """
    progress = Progress()
    catch_up(mets, progress, exports=True)
    results = ((path, attempt(_attach, path, group, overwrite)) for path in mets)
    for path, source in progress.successes(results, lambda path: path):
        click.echo(f"{path}: attached the results of {source}", err=True)
    progress.raise_failures()


def _attach(path: Path, group: str | None, overwrite: bool) -> str:
    """The record of a workspace with decisions is attached already, and no estimate may replace it."""
    file = path / "mets.xml" if path.is_dir() else path
    is_decided = read_decisions(file.parent)
    if is_decided and group not in (None, MODS):
        raise InputError(f"a cataloguer's decisions are attached, which the results of {group} would replace")
    if is_decided or collection_of(path) == path.resolve():
        return f"{MODS}, with all decisions"
    return attach_results(file, group, overwrite)
