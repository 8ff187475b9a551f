"""Collect the open fonts that synthetic training data is set in, sorted by class.

    python recipes/gather_fonts.py CACHE DEST

Packages are downloaded into CACHE with `apt-get download` and `npm pack`. DEST gets <class>/<font>.ttf or .otf, cut
down to the letters of that class. The Metafont hands are traced, which needs Debian's mftrace and texlive-base.
"""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from corpus import read_rows
from fontTools import subset
from fontTools.ttLib import TTFont

LATIN = "20-17f,1e9e,2b0-36f,1dd1,2010-2044,204a,2c0-2df,a750-a770,1e00-1ef9,a4-bf,2212"
LETTERS = {
    "greek": "20-7e,b7,300-3ff,1f00-1fff,2010-2020",
    "hebrew": "20-40,590-5f4,fb1d-fb4f",
    "foreign-arabic": "20-40,600-6ff",
    "foreign-chinese": "3001-3002,4e00-53ff",
    "foreign-cyrillic": "20-40,400-45f",
    "foreign-devanagari": "20-40,900-97f",
    "foreign-bengali": "20-40,964,980-9ff",
    "foreign-tamil": "20-40,b80-bff",
    "foreign-thai": "20-40,e00-e7f",
    "foreign-georgian": "20-40,10a0-10ff",
    "foreign-ethiopic": "20-40,1200-137f",
}


def unpacked(package: str, cache: Path) -> Path:
    folder = cache / package.replace("/", "-").lstrip("@")
    if not folder.exists():
        folder.mkdir(parents=True)
        fetch = ["npm", "pack", "--silent"] if package.startswith("@") else ["apt-get", "download", "-qq"]
        subprocess.run([*fetch, package], cwd=folder, check=True)
        (archive,) = folder.iterdir()
        unpack = ["tar", "xf", archive] if package.startswith("@") else ["dpkg-deb", "-x", archive, "."]
        subprocess.run(unpack, cwd=folder, check=True)
        archive.unlink()
    return folder


def traced(source: Path, package: Path) -> Path:
    """An outline font made from a Metafont program."""
    if not source.with_suffix(".ttf").exists():
        command = ["mftrace", "--formats=ttf", "--magnification=300", source.stem]
        paths = {"MFINPUTS": ".:", "TFMFONTS": f"{package}//:"}
        subprocess.run(command, cwd=source.parent, env=os.environ | paths, check=True, capture_output=True)
    return source.with_suffix(".ttf")


def cut_down(source: Path, letters: str, without: str, target: Path) -> None:
    """Keep the ranges in `letters`, less those in `without`, where the font draws some other sign."""
    font = TTFont(source)
    cutter = subset.Subsetter(subset.Options(hinting=False, notdef_outline=False))
    cutter.populate(unicodes=set(subset.parse_unicodes(letters)) - set(subset.parse_unicodes(without)))
    cutter.subset(font)
    font.flavor = None
    target.parent.mkdir(parents=True, exist_ok=True)
    font.save(target.with_suffix(".otf" if "CFF " in font else ".ttf"))


def gather(rows: Iterable[Mapping[str, str]], cache: Path, destination: Path) -> None:
    for row in rows:
        package = unpacked(row["package"], cache)
        source = next(package.rglob(row["file"]))
        letters = LETTERS.get(row["class"], LATIN)
        if source.suffix == ".mf":  # their other places hold ligatures and accents in TeX's own order
            source, letters = traced(source, package), "2c-2e,41-5a,61-7a"
        cut_down(source, letters, row["without"], destination / row["class"] / f"{row['class']}--{row['name']}")


if __name__ == "__main__":
    gather(read_rows(Path(__file__).with_name("fonts.csv")), *(Path(argument).resolve() for argument in sys.argv[1:]))
