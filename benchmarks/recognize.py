"""CPU seconds and CER from image to text, of `histclf recognize` and Tesseract, side by side on one core.

    python benchmarks/recognize.py DATA [--pages 10] [--ignore-case]

DATA is a corpus folder with PAGE or ALTO ground truth, of which the printed pages are used; the `test` pages of
recipes/draw_books.py are such a folder, of clean English books. Tesseract is told the font or the language. Both run
as commands, so start-up is included. The last rows are the speed of the recognizer alone on the true lines of twice as
many decoded pages: cropping is included.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
from common import EXISTING, on_one_thread, report, run_tesseract, sample
from timing import time_call

from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Scan
from ocrd_histclf.evaluation.recognize import TextErrors
from ocrd_histclf.evaluation.segment import pieces
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.registry import Toolbox

PRINTED, HANDWRITTEN = ("blackletter", "roman"), ("medieval", "modern-hand")


def histclf(truths: Sequence[Truth], output: Path) -> float:
    images = [truth.image for truth in truths]
    return on_one_thread("histclf", "recognize", *images, "-o", output, "-j", 1)


def tesseract(truths: Sequence[Truth], output: Path) -> float:
    return sum(run_tesseract(truth.image, output, tesseract_model(truth)) for truth in truths)


def tesseract_model(truth: Truth) -> str:
    language = truth.row["language"].split(";")[0]
    if truth.row["group"] == "blackletter":
        return "Fraktur"
    return language if language in ("deu", "fra", "ita", "lat", "spa") else "eng"


def cer(truth: Truth, output: Path, case: Callable[[str], str]) -> float:
    """A found line counts towards the true line that it overlaps most."""
    true = [line for line in read_transcribed(truth)[1].lines if line.reading]
    found, errors = (
        [line for line in read_layout(output / f"{truth.image.stem}.xml").lines if line.reading],
        TextErrors(),
    )
    for line, parts in zip(true, pieces(true, found), strict=True):
        if text := fold(line.reading.text):
            errors.add(case(text), case(fold(" ".join(part.reading.text for part in parts))))
    return errors.cer


def lines_a_second(truths: Sequence[Truth]) -> dict[str, float]:
    recognizer, lines, seconds = Toolbox()("recognize"), 0, 0.0
    recognizer.recognize([read_transcribed(truths[0])])
    for scan, page in map(read_transcribed, truths):
        seconds += time_call(recognizer.recognize, [(Scan(scan.grey), page)])[0].cpu
        lines += len(page.lines)
    return {"lines": lines, "lines_a_second": round(lines / seconds)}


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.option("--pages", default=10, help="So many pages, spread evenly over DATA.")
@click.option("--ignore-case", is_flag=True, help="For pages with small capitals, which tools spell in either case.")
def main(data: Path, pages: int, ignore_case: bool) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    truths = find_transcribed(data)
    printed = sample([truth for truth in truths if truth.row.get("group") in PRINTED], pages)
    for tool in (histclf, tesseract):
        with TemporaryDirectory() as folder:
            seconds = tool(printed, Path(folder)) / len(printed)
            rate = mean(cer(truth, Path(folder), str.lower if ignore_case else str) for truth in printed)
        report(tool=tool.__name__, pages=len(printed), seconds_a_page=round(seconds, 2), cer=round(rate, 2))
    for kind, groups in (("print", PRINTED), ("hands", HANDWRITTEN)):
        if own := sample([truth for truth in truths if truth.row.get("group") in groups], 2 * pages):
            report(kind=kind, **lines_a_second(own))


if __name__ == "__main__":
    main()
