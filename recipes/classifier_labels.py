"""Write the label table for the shipped classifier.

    python recipes/classifier_labels.py CORPUS [SYNTHETIC] > labels.csv

CORPUS holds `documents.csv` and `images/`. SYNTHETIC holds `images/<class>--<font>/`, drawn by `histclf synthesize`
for the networks. Title pages are left out, since they state their dates.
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
    "source",
]
SAME_SOURCE = {"liladude/TranskribusDU": "Transkribus/TranskribusDU"}
CYRILLIC_BOOKS = "mary-lev/historical-ocr-analysis"
"""All from 1752 to 1801, which their alphabet must not come to mean. They are given the period of its spelling."""
PLACES = {
    "HTR-United/CREMMA-AN-TestamentsDePoilus": "france",
    "PSL-Chartes-HTR-Students/HN2021-Memorials_Jane_Lathrop_Stanford": "",
}
"""The soldiers' wills have no place in the corpus. The condolences have `other`, though most are American."""


def synthetic_labels(kind: str) -> dict[str, str]:
    if kind.startswith("foreign"):
        return {"writing": "foreign"}
    if kind in FONTS:
        return {"medium": "printed", "font": kind}
    if kind == "typewriter":
        return {"medium": "typewritten"}
    return {"medium": "handwritten", "script": kind} if kind in (*SCRIPTS, "kurrent", "modern-cursive") else {}


def main(corpus: Path, synthetic: Path | None = None) -> None:
    writer = csv.DictWriter(sys.stdout, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    for row in read_rows(corpus / "documents.csv"):
        if (folder := corpus / "images" / row["doc_id"]).is_dir() and row["group"] not in (
            "title-page",
            "binarization",
        ):
            source, place = SAME_SOURCE.get(row["repo"], row["repo"]), PLACES.get(row["repo"], row["place"])
            writing = "none" if row["group"] == "non-text" else ""
            if row["repo"] == CYRILLIC_BOOKS:
                row |= {"not_before": "1710", "not_after": "1917"}
            row["synthetic"] = "yes" if row["group"] == "cyrillic" else ""  # too alike to take part in calibration
            writer.writerow(row | {"path": folder, "writing": writing, "source": source, "place": place})
    for folder in sorted(synthetic.glob("images/*--*") if synthetic else ()):
        if labels := synthetic_labels(folder.name.split("--")[0]):
            writer.writerow(labels | {"path": folder, "synthetic": "yes"})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
