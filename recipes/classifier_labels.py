"""Write the label table for the shipped classifier.

    python recipes/classifier_labels.py CORPUS SYNTHETIC > labels.csv

CORPUS holds `documents.csv` and `images/`. SYNTHETIC holds `images/<class>--<font>/`, drawn by `histclf synthesize`.
"""

import csv
import sys
from pathlib import Path

from corpus import read_rows

from ocrd_histclf.datasets.label_names import FONTS, SCRIPTS

COLUMNS = [
    "path",
    "medium",
    "script",
    "font",
    "place",
    "not_before",
    "not_after",
    "writing",
    "synthetic",
    "repo",
    "licence",
]


def synthetic_labels(kind: str) -> dict[str, str]:
    if kind.startswith("foreign"):
        return {"writing": "foreign"}
    if kind in FONTS:
        return {"medium": "printed", "font": kind}
    if kind == "typewriter":
        return {"medium": "typewritten"}
    return {"medium": "handwritten", "script": kind} if kind in (*SCRIPTS, "kurrent", "modern-cursive") else {}


def main(corpus: Path, synthetic: Path) -> None:
    writer = csv.DictWriter(sys.stdout, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for row in read_rows(corpus / "documents.csv"):
        if (folder := corpus / "images" / row["doc_id"]).is_dir():
            writer.writerow(row | {"path": folder, "writing": "none" if row["group"] == "non-text" else ""})
    for folder in sorted(synthetic.glob("images/*--*")):
        if labels := synthetic_labels(folder.name.split("--")[0]):
            writer.writerow(labels | {"path": folder, "synthetic": "yes"})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
