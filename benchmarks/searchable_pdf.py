"""From scans in Fraktur to a searchable PDF/A, beside OCRmyPDF: CPU time, and errors in the text that poppler extracts.

    python benchmarks/searchable_pdf.py DATA OUTPUT [--pages 8] [--language frk --language Fraktur]

DATA holds transcribed pages and a documents.csv with their `font`. `ocrmypdf` and `pdftotext` must be on the PATH. Both
tools get one core and the same PDF of one page from each book. Old letter forms are folded on both sides. Word errors
ignore the order of the words, so that a different reading order does not count.
"""

import re
import subprocess
from collections import Counter
from pathlib import Path

import click
import img2pdf
from common import EXISTING, on_one_thread, report, sample
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.domain.letters import modern_letters, normalised_form
from ocrd_histclf.imaging.write import encode


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", normalised_form(modern_letters(text)))


def errors(pdf: Path, truths: list[str]) -> dict[str, float]:
    pages = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True).split("\f")
    pairs = [(words_of(true), words_of(read)) for true, read in zip(truths, pages, strict=False)]
    missed = sum((Counter(true) - Counter(read)).total() for true, read in pairs)
    edits = sum(Levenshtein.distance(" ".join(true), " ".join(read)) for true, read in pairs)
    return {
        "words_not_found": round(100 * missed / sum(len(true) for true, _ in pairs), 1),
        "cer": round(100 * edits / sum(len(" ".join(true)) for true, _ in pairs), 1),
    }


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.argument("folder", metavar="OUTPUT", type=Path)
@click.option("--pages", default=8)
@click.option("--language", "languages", multiple=True, default=["frk"], help="Tesseract's models.")
def main(data: Path, folder: Path, pages: int, languages: tuple[str, ...]) -> None:
    found = (truth for truth in find_transcribed([data]) if truth.row.get("font", "").startswith("fraktur"))
    chosen = sample(list({truth.document: truth for truth in found}.values()), pages)
    scans, truths = zip(
        *((encode(scan.pixels, ".jpg", 90), page.text) for scan, page in map(read_transcribed, chosen)), strict=True
    )
    folder.mkdir(parents=True)
    (source := folder / "scans.pdf").write_bytes(
        img2pdf.convert(list(scans), layout_fun=img2pdf.get_fixed_dpi_layout_fun((300, 300)))
    )
    commands = {
        "histclf": (
            ("histclf", "run", source, "-o", folder / "run", "--export", "pdf"),
            folder / "run/scans/scans.pdf",
        )
    }
    for language in languages:
        result = folder / f"{language}.pdf"
        commands[f"ocrmypdf -l {language}"] = ("ocrmypdf", "-q", "-l", language, source, result), result
    for tool, (command, result) in commands.items():
        cpu = on_one_thread(*command, "-j", 1)
        report(tool=tool, pages=len(chosen), cpu_a_page=round(cpu / len(chosen), 2), **errors(result, list(truths)))


if __name__ == "__main__":
    main()
