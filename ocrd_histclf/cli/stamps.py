"""`histclf stamps`: finds stamps, and names or groups them."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.batch.images import process_images
from ocrd_histclf.batch.stamp_groups import Specimen, specimens, write_groups
from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.registry import Choice
from ocrd_histclf.runtime.outputs import OutputFolder


@click.command("stamps")
@options.images
@options.output
@click.option("--examples", type=options.EXISTING, help="A folder of named stamps: NAME.png or NAME/*.png.")
@click.option("--group/--no-group", default=True, help="Without examples, group the stamps. [default: group]")
@click.option("--segment", is_flag=True, help="Also write regions and lines.")
@options.overlay
@options.download
@options.overwrite
@options.stage_options
def command(choice: Choice, output: Path, examples: Path | None, group: bool, segment: bool, **rest: Any) -> None:
    """Find stamps, and name or group them.

    Writes <stem>.xml, a PAGE file with a region for each stamp, for each of IMAGES.
    """
    if examples:
        choice = replace(choice, parameters={**choice.parameters, "examples": str(examples)})
    if group and "examples" not in choice.parameters:
        rest |= {
            "collect": specimens,
            "conclude": partial(_group, OutputFolder(output / "stamp-groups", rest["overwrite"])),
        }
    process_images(output=output, plan=make_plan("deskew segment layout" if segment else "", stamps=choice), **rest)


def _group(folder: OutputFolder, by_page: list[list[Specimen]]) -> None:
    if found := [specimen for page in by_page for specimen in page]:
        groups = write_groups(folder, found)
        click.echo(f"Stamps: {len(found)}, groups: {groups}. Open {folder.path / 'index.html'}", err=True)
