"""Copy the corpus's sets of line images out of git clones, small and grey, with a `.gt.txt` beside each.

    python recipes/fetch_linesets.py CORPUS CLONES DEST

CORPUS holds `linesets.csv` and `sources.csv`; CLONES holds one clone for each repository, named owner+name.
DEST gets one folder for each set. Books with many lines are thinned, since more of one font teaches little.
"""

import csv
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

HEIGHT = 44
MOST_LINES = {"fraktur": 2000, "": 175}


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def pairs(git: list[str], commit: str, folder: str) -> list[tuple[str, str, str]]:
    """The stem of each line in a folder, with the blob ids of its image and its text."""
    listing = subprocess.check_output(
        [*git, "ls-tree", "--format=%(objectname) %(path)", commit, f"{folder}/"], text=True
    )
    blobs = {Path(entry[41:]).name: entry[:40] for entry in listing.splitlines()}
    stems = [name.removesuffix(".png") for name in blobs if name.endswith(".png")]
    texts = {stem: blobs.get(f"{stem}.gt.txt") or blobs.get(f"{stem}.txt") for stem in stems}
    return [(stem, blobs[f"{stem}.png"], text) for stem, text in texts.items() if text]


def copy_set(git: list[str], commit: str, lineset: dict[str, str], dest: Path) -> None:
    lines = pairs(git, commit, lineset["folder"])
    count = min(len(lines), MOST_LINES.get(lineset["font"], len(lines)))
    dest.mkdir(parents=True, exist_ok=True)
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:

        def blob(name: str) -> bytes:
            assert reader.stdin and reader.stdout
            reader.stdin.write(f"{name}\n".encode())
            reader.stdin.flush()
            return reader.stdout.read(int(reader.stdout.readline().split()[2]) + 1)[:-1]

        for index in np.linspace(0, len(lines) - 1, count).astype(int):
            stem, image, text = lines[index]
            pixels = cv2.imdecode(np.frombuffer(blob(image), np.uint8), cv2.IMREAD_GRAYSCALE)
            scale = min(1.0, HEIGHT / len(pixels))
            size = max(1, round(pixels.shape[1] * scale)), round(len(pixels) * scale)
            small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
            cv2.imwrite(str(dest / f"{stem}.webp"), small, [cv2.IMWRITE_WEBP_QUALITY, 30])
            (dest / f"{stem}.gt.txt").write_bytes(blob(text))


def main(corpus: Path, clones: Path, dest: Path) -> None:
    commits = {source["repo"]: source["commit"] for source in rows(corpus / "sources.csv")}
    for number, lineset in enumerate(rows(corpus / "linesets.csv")):
        head = next(head for head in sorted((clones / lineset["repo"].replace("/", "+")).glob("**/HEAD")))
        name = f"{lineset['repo'].split('/')[1]}-{number:03}"
        copy_set(["git", f"--git-dir={head.parent}"], commits[lineset["repo"]], lineset, dest / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
