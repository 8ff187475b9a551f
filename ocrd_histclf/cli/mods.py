"""`histclf mods`: attaches a workspace's results to its METS."""

from pathlib import Path

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.formats.mets.results import attach_results


@click.command("mods")
@click.argument("mets", nargs=-1, required=True, type=options.EXISTING)
@click.option("--group", metavar="FILEGRP", help="The file group whose results to take. [default: the newest]")
def command(mets: tuple[Path, ...], group: str | None) -> None:
    """Attach the estimates in a workspace to its METS as a record of their own. The catalogue's is not touched.

    Stop the workspace's METS Server first. Running this again replaces the record.
    """
    failed = False
    for path in mets:
        try:
            source = attach_results(path / "mets.xml" if path.is_dir() else path, group)
            click.echo(f"{path}: attached the results of {source}", err=True)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            failed = True
    if failed:
        raise SystemExit(1)
