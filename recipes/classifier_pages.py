"""Make the pages that the classifier's exemplars need besides the corpus's, and their table `DEST/labels.csv`.

    python recipes/classifier_pages.py CORPUS CLONES DEST

The corpus's dated sets of printed lines are pasted into pages. Modern type and other alphabets are drawn with the
DejaVu fonts that come with matplotlib. CLONES must also hold the Project Gutenberg books of `classifier_books.csv`,
which are model-labelled from their imprints, their prefaces and a crop.
"""

import io
import random
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping
from itertools import chain, product
from pathlib import Path

from corpus import git, linesets, read_rows, write_rows
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.domain.sampling import spread

LINES, HEIGHT = 14, 40
BOOK_PAGES = 3
DATE = ("not_before", "not_after")
CYRILLIC = "ооооеееаааиииннттссррввллкмдпуяыьгзбчйхжшюцщэф"
LATIN = "eeeeeetttaaaaooooiiinnnsssrrrhhllddcumfpgwybvk"
ALPHABETS = {
    "arabic": (0x627, 0x63A),
    "persian": (0x641, 0x64A),
    "armenian": (0x561, 0x586),
    "georgian": (0x10D0, 0x10F0),
    "lao": (0xE99, 0xE9F),
    "syllabics": (0x1401, 0x1450),
}
Labels = dict[str, str]


def pasted(clones: Path, lineset: Mapping[str, str]) -> Image.Image | None:
    """Neighbouring lines by name, which are mostly those of one book."""
    listed = git(clones, lineset["repo"], "ls-tree", "-rz", "--name-only", lineset["commit"], lineset["folder"])
    paths = [path for path in listed.decode().split("\0") if path.endswith(".png")]
    if len(paths) < LINES:
        return None
    page = Image.new("L", (40 * HEIGHT, (LINES + 4) * HEIGHT))
    for row, path in enumerate(spread(paths[len(paths) // 3 :][: 3 * LINES], LINES)):
        line = Image.open(io.BytesIO(git(clones, lineset["repo"], "show", f"{lineset['commit']}:{path}"))).convert("L")
        line = line.resize((line.width * HEIGHT // line.height, HEIGHT), Image.Resampling.LANCZOS)
        if row == 0:
            page.paste(sorted(line.tobytes())[line.width * HEIGHT * 2 // 3], (0, 0, *page.size))
        page.paste(line, (2 * HEIGHT, (row + 2) * HEIGHT))
    return page


def drawn(letters: str, font: str, seed: int) -> Image.Image:
    chance, page = random.Random(seed), Image.new("L", (1200, 800), 235)
    words = ("".join(chance.choices(letters, k=chance.randint(2, 9))) for _ in range(110))
    text = " ".join(chance.choice((word, word, word, word.title(), f"{word},")) for word in words)
    face = ImageFont.truetype(findfont(FontProperties(font), fallback_to_default=False), 26)
    ImageDraw.Draw(page).text((70, 70), textwrap.fill(text, 52), 30, face, spacing=14)
    return page


def drawn_pages() -> Iterator[tuple[str, Image.Image, Labels]]:
    for seed, (face, style) in enumerate(product(("Serif", "Sans", "Sans Mono"), ("", ":bold", ":italic"))):
        font, is_typed = f"DejaVu {face}{style}", face == "Sans Mono"
        latin = {"medium": "printed", "font": "italic" if style == ":italic" else "antiqua"}
        yield f"latin-{seed}", drawn(LATIN, font, seed), {"medium": "typewritten"} if is_typed else latin
        if not is_typed:
            yield f"cyrillic-{seed}", drawn(CYRILLIC, font, seed), {"medium": "printed", "font": "cyrillic"}
    for name, (first, last) in ALPHABETS.items():
        for seed, font in enumerate(("DejaVu Sans", "DejaVu Sans:bold")):
            yield f"{name}-{seed}", drawn("".join(map(chr, range(first, last + 1))), font, seed), {"writing": "foreign"}


def pasted_pages(corpus: Path, clones: Path) -> Iterator[tuple[str, Image.Image, Labels]]:
    for lineset in linesets(corpus):
        is_dated = lineset["not_before"] and int(lineset["not_after"]) - int(lineset["not_before"]) <= 10
        if is_dated and "bullinger" not in lineset["repo"] and (page := pasted(clones, lineset)):
            known = {key: lineset[key] for key in (*DATE, "repo", "licence")}
            font = "" if ";" in lineset["font"] else lineset["font"]
            yield f"lines-{lineset['number']}", page, known | {"medium": "printed", "font": font}


def books(clones: Path, dest: Path) -> Iterator[Labels]:
    """Scans from the middle of each book, since a reprint begins and ends with pages of its own time."""
    for book in read_rows(Path(__file__).with_name("classifier_books.csv")):
        listed = git(clones, book["repo"], "ls-tree", "-rlz", book["commit"]).decode()
        scans = re.findall(r" \d{5,}\t([^\0]*page-images/[a-z]?\d+\.(?:png|jpg|tif))\0", listed)
        folder = dest / f"book-{book['repo'].rpartition('_')[2]}"
        folder.mkdir(exist_ok=True)
        for path in spread(scans[len(scans) // 3 : len(scans) * 9 // 10], BOOK_PAGES):
            (folder / Path(path).name).write_bytes(git(clones, book["repo"], "show", f"{book['commit']}:{path}"))
        labels = {key: book[key] for key in ("font", "place", "repo")} | dict.fromkeys(DATE, book["year"])
        yield labels | {"path": folder.name, "medium": "printed", "licence": "LicenseRef-PublicDomain-US"}


def main(corpus: Path, clones: Path, dest: Path) -> None:
    dest.mkdir(parents=True, exist_ok=True)
    blank = dict.fromkeys(("path", "medium", "font", "place", *DATE, "writing", "synthetic", "repo", "licence"), "")
    rows = [blank | labels for labels in books(clones, dest)]
    for name, page, labels in chain(drawn_pages(), pasted_pages(corpus, clones)):
        page.save(dest / f"{name}.png", compress_level=1)
        rows.append(blank | labels | {"path": f"{name}.png", "synthetic": "yes"})
    write_rows(dest / "labels.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
