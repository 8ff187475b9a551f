"""CPU time and peak memory of each format, for volumes of growing length made from copies of a workspace's pages.

    python benchmarks/export.py WORKSPACE [--pages 100 --pages 1000] [--format pdf]

WORKSPACE is one of `histclf run`. The times include the start of the command.
"""

import shutil
import subprocess
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from common import EXISTING, report
from timing import time_command

from ocrd_histclf.formats.mets.read import PAGE_TYPE, MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.imaging.read import media_type
from ocrd_histclf.pipeline.export.sources import open_workspace
from ocrd_histclf.report.pages import THUMBNAILS


def write_volume(workspace: Path, folder: Path, count: int) -> Path:
    ((folder := folder / "volume") / THUMBNAILS).mkdir(parents=True)
    pages = []
    for number, page in zip(range(count), cycle(open_workspace(workspace / "mets.xml").pages)):
        image, layout = folder / f"p{number}{page.image.path.suffix}", folder / f"p{number}.xml"
        image.symlink_to(page.image.path.resolve())
        shutil.copy(workspace / THUMBNAILS / f"{page.id}.jpg", folder / THUMBNAILS / f"{layout.stem}.jpg")
        layout.write_bytes(page.layout.read_bytes())
        files = {"MAX": MetsFile(image.name, media_type(image)), "OCR": MetsFile(layout.name, PAGE_TYPE)}
        pages.append(MetsPage(layout.stem, files=files))
    (folder / "mets.xml").write_bytes(mets_xml("volume", pages))
    return folder


@click.command(help=__doc__)
@click.argument("workspace", type=EXISTING)
@click.option("--pages", multiple=True, default=[100, 1000])
@click.option(
    "--format", "formats", multiple=True, default=["alto", "hocr", "fulltext", "tei", "marc", "pdf", "iiif", "dfg"]
)
def main(workspace: Path, pages: tuple[int, ...], formats: tuple[str, ...]) -> None:
    for count in pages:
        with TemporaryDirectory() as name:
            volume = write_volume(workspace, Path(name), count)
            for form in formats:
                command = "histclf", "export", volume, "-o", Path(name, form), "--format", form, "-j", 1
                cost = time_command(*command, stderr=subprocess.DEVNULL)
                report(format=form, pages=count, cpu_a_page=round(cost.cpu / count, 4), megabytes=round(cost.megabytes))


if __name__ == "__main__":
    main()
