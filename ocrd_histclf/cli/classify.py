"""`histclf classify`: one record for each document."""

import sys
from pathlib import Path

import click

from ocrd_histclf.cli import options
from ocrd_histclf.formats.records import FORMATS, write_records
from ocrd_histclf.pipeline.classify import classify_documents
from ocrd_histclf.pipeline.downloads import Permission
from ocrd_histclf.registry import Choice
from ocrd_histclf.runtime.outputs import OutputFolder


@click.command("classify")
@options.documents
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="table", show_default=True)
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Judge a volume from N pages spread through it.")
@click.option("--explain", type=options.OUTPUT, metavar="DIR", help="Draw what decided each page into this folder.")
@options.download
@options.overwrite
@options.stage_options
def command(
    documents: tuple[Path | str, ...],
    form: str,
    sample: int | None,
    explain: Path | None,
    download: Permission,
    overwrite: bool,
    choice: Choice,
    device: str,
    jobs: int,
) -> None:
    """Tell the medium, script or font, date and place.

    Each of DOCUMENTS is a folder of images, one image, a multi-page TIFF, a PDF or a mets.xml.
    """
    records = classify_documents(documents, choice, device, jobs, sample, download)
    if explain:
        from ocrd_histclf.batch.explain import explained

        records = explained(records, OutputFolder(explain, overwrite), choice, device, jobs, download, bool(sample))
    write_records(records, form, sys.stdout)
