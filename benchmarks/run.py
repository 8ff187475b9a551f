"""`histclf run` beside Tesseract, on two cores against one, and on short and long documents.

    python benchmarks/run.py tesseract DATA [--pages 16]
    python benchmarks/run.py cores DATA [--pages 48]
    python benchmarks/run.py flat [100 3000]

DATA holds page images and a documents.csv with their `medium`, `font` and `language`.
"""

import json
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from common import sample
from PIL import Image
from speed import EXAMPLE, QUIET
from timing import Cost, time_command

from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.pipeline.run import run

LANGUAGES = {"ger": "deu", "fre": "fra", "frm": "fra", "fro": "fra", "lat": "lat", "ita": "ita", "spa": "spa"}
BLACKLETTER = ("fraktur", "schwabacher", "textura", "rotunda", "bastarda")


def prints(data: Path, count: int) -> list[Truth]:
    """Printed pages, spread evenly through the folder."""
    found = [truth for truth in find_truth([data]) if truth.row.get("medium") == "printed"]
    return list(sample(found, count))


def time_run(pages: list[Truth], jobs: int) -> Cost:
    with TemporaryDirectory() as output:
        return time_command("histclf", "run", *(page.image for page in pages), "-o", output, "-j", jobs, **QUIET)


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("data", type=Path)
@click.option("--pages", default=16)
def tesseract(data: Path, pages: int) -> None:
    """CPU seconds a page, start-up included. Tesseract gets one thread, and is told the font or the language."""
    chosen, theirs = prints(data, pages), 0.0
    for page in chosen:
        language = "frk" if page.row["font"].startswith(BLACKLETTER) else LANGUAGES.get(page.row["language"][:3], "eng")
        theirs += time_command("tesseract", page.image, "-", "-l", language, env={"OMP_THREAD_LIMIT": "1"}, **QUIET).cpu
    ours = time_run(chosen, 1).cpu
    print(
        json.dumps(
            {
                "pages": len(chosen),
                "histclf": ours / len(chosen),
                "tesseract": theirs / len(chosen),
                "ratio": ours / theirs,
            }
        )
    )


@main.command()
@click.argument("data", type=Path)
@click.option("--pages", default=48)
def cores(data: Path, pages: int) -> None:
    """Wall-clock seconds, start-up included. This needs a quiet machine."""
    chosen = prints(data, pages)
    two, one = time_run(chosen, 2), time_run(chosen, 1)
    print(json.dumps({"pages": len(chosen), "one": vars(one), "two": vars(two), "speed-up": one.wall / two.wall}))


def _long_document(pages: int) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "volume")
        folder.mkdir()
        Image.open(EXAMPLE).crop((130, 355, 530, 505)).save(folder / "1.jpg")
        for number in range(2, pages + 1):
            (folder / f"{number}.jpg").hardlink_to(folder / "1.jpg")
        run([folder], Path(scratch, "out"), jobs=1)
    figures = {"pages": float(pages)}
    for name, who in (("main", resource.RUSAGE_SELF), ("worker", resource.RUSAGE_CHILDREN)):
        usage = resource.getrusage(who)
        figures[f"{name} s"] = usage.ru_utime + usage.ru_stime
        figures[f"{name} MB"] = usage.ru_maxrss / 1024
    return figures


@main.command()
@click.argument("counts", nargs=-1, type=int)
def flat(counts: tuple[int, ...]) -> None:
    """The cost of the main process, which writes the METS, and of its worker, on pages of three short lines."""
    for pages in counts or (100, 3000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(json.dumps(fresh.submit(_long_document, pages).result()), flush=True)


if __name__ == "__main__":
    main()
