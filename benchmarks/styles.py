"""Precision and recall of the marks for italics and small capitals, by word, from the image.

    python benchmarks/styles.py DATA [--pages 1]

DATA is a corpus folder, or the `test` pages of recipes/draw_books.py. Words are scored in the documents whose ground
truth gives styles. For other groups than roman, the last rows count all marks, which should be next to none.
"""

from collections import Counter, defaultdict
from pathlib import Path

import click
from common import EXISTING, report

from ocrd_histclf.datasets.ground_truth import find_truth, read_truth
from ocrd_histclf.domain import Page, Word
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.domain.text import ITALICS, SMALL_CAPITALS
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.training.data import limit_per_document

STYLED = "OCR-D/OCR-D-GT-VD-SBB"


def words_of(page: Page) -> list[Word]:
    words = (word for line in page.lines if line.reading for word in line.reading.words)
    return [word for word in words if word.outline is not None and any(map(str.isalpha, word.text))]


def compare(true: Page, found: Page, counts: dict[str, Counter[str]]) -> None:
    """A word that was read is judged by the true word under its middle."""
    boxes = [(bounds(word.outline), word) for word in words_of(true)]
    for word in words_of(found):
        x, y = word.outline.mean(axis=0)
        if own := next((own for (a, b, c, d), own in boxes if a <= x <= c and b <= y <= d), None):
            for style in (ITALICS, SMALL_CAPITALS):
                is_true, is_marked = style in own.emphasis, style in word.emphasis
                counts[style].update(
                    words=1, true=int(is_true), marked=int(is_marked), right=int(is_true and is_marked)
                )


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.option("--pages", default=1, help="So many of each document whose ground truth gives no styles.")
def main(data: Path, pages: int) -> None:
    tools, counts, truths = Toolbox(), defaultdict(Counter), find_truth(data)
    styled = [truth for truth in truths if truth.row.get("repo", STYLED) == STYLED]
    plain = (
        t for t in truths if t.group in ("blackletter", "typescript", "medieval", "modern-hand") and t not in styled
    )
    for truth in [*styled, *limit_per_document(plain, pages)]:
        scan, true = read_truth(truth, grey=True)
        lines = stages.segment(tools("segment"), scan, stages.empty_page(true.id, scan))
        [found] = stages.recognize(tools("recognize"), [(scan, lines)])
        if truth in styled:
            compare(true, found, counts)
        else:
            words = words_of(found)
            counts[truth.group].update(pages=1, words=len(words), marked=sum(bool(word.emphasis) for word in words))
    for name, own in counts.items():
        report(name=name, **own)


if __name__ == "__main__":
    main()
