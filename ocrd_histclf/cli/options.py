"""Options that several commands share."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import STAGES
from ocrd_histclf.api.method import settings_from
from ocrd_histclf.pipeline.plan import amended
from ocrd_histclf.registry import Choice
from ocrd_histclf.remote import Download, is_url
from ocrd_histclf.runtime.parallel import cores


class Source(click.Path):
    """A path, or a URL exactly as it was typed."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if is_url(value) else super().convert(value, param, ctx)


class Existing(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if is_url(value):
            self.fail(f"{value} is a URL, but must be local: `histclf run --download` fetches a document", param, ctx)
        return super().convert(value, param, ctx)


PATH = click.Path(path_type=Path)
SOURCE = Source(path_type=Path)
EXISTING = Existing(exists=True, path_type=Path)
OUTPUT = click.Path(file_okay=False, writable=True, path_type=Path)
STAGE = click.Choice(STAGES, case_sensitive=False)

jobs = click.option("--jobs", "-j", type=click.IntRange(1), default=cores, show_default="all", help="Cores to use.")
device = click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N.")
method = click.option("--method", metavar="NAME", help="A method that `histclf plugins` lists.")
pairs = partial(click.option, nargs=2, multiple=True, callback=lambda _context, _option, given: dict(given))
parameters = pairs(
    "--parameter",
    "-P",
    "parameters",
    metavar="KEY VALUE",
    help="A setting of the method; may be repeated.",
)
data = click.argument("data", nargs=-1, required=True, type=EXISTING)
documents = click.argument("documents", nargs=-1, required=True, type=SOURCE)
images = click.argument("images", nargs=-1, required=True, type=SOURCE)
output = click.option("--output", "-o", required=True, type=OUTPUT, help="The folder for the results.")
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace files that were changed, or were made from other input or by others."
)
base_url = click.option("--base-url", metavar="URL", help="Where the output folder will be served, for iiif and dfg.")
overlay = click.option("--overlay", is_flag=True, help="Also draw each result on its page, as overlays/<stem>.jpg.")
lines = click.option(
    "--lines",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Take the lines from <stem>.xml (PAGE or ALTO) or <stem>.hocr in this folder instead of finding them.",
)
by_label = pairs(
    "--by-label",
    "labels",
    metavar="LABEL METHOD[:MODEL]",
    help="The recognizer for the pages with this label, as in: cyrillic tesseract:rus. May be repeated.",
)
deskew = click.option("--deskew/--no-deskew", default=True, help="Put turned pages upright first. [default: deskew]")


def download(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --download and --download-setting. The command receives `download`."""

    @click.option(
        "--download", is_flag=True, help="Take URLs of IIIF manifests and METS files, and fetch remote images."
    )
    @pairs(
        "--download-setting",
        "limits",
        metavar="KEY VALUE",
        help="cache, gigabytes, connections, megabytes, seconds or attempts; may be repeated.",
    )
    @wraps(command)
    def with_permission(download: bool, limits: dict[str, str], **rest: Any) -> None:
        if limits and not download:
            raise click.UsageError("--download-setting needs --download")
        command(download=download and settings_from(Download, limits), **rest)

    return with_permission


def stage_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --method, --model, -P, --device and --jobs. The command receives `choice`, `device` and `jobs`."""

    @method
    @click.option("--model", type=PATH, help="A model in place of the shipped one: a folder, or another engine's.")
    @parameters
    @device
    @jobs
    @wraps(command)
    def with_choice(method: str | None, model: Path | None, parameters: dict[str, str], **rest: Any) -> None:
        command(choice=amended(Choice(), method, model, parameters), **rest)

    return with_choice
