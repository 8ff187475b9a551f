"""Print the cross-validated scores under a folder as a Markdown table, each with its 95 % margin.

python benchmarks/classifier_table.py OUT
"""

import json
import sys
from pathlib import Path

COLUMNS = {
    "font": ("printed", "font"),
    "medieval script": ("early handwritten", "script"),
    "medieval date": ("early handwritten", "date"),
    "printed date": ("printed", "date"),
    "medieval place": ("early handwritten", "place"),
    "printed place": ("printed", "place"),
}


def main(folder: Path) -> None:
    print("| method |", " | ".join(COLUMNS), "|\n|---|" + "---|" * len(COLUMNS))
    for path in sorted(folder.glob("*/*.json"), key=lambda path: (path.parent.name != "baseline", path)):
        stored = json.loads(path.read_bytes())
        found = [stored.get("scores", stored)[stratum][task] for stratum, task in COLUMNS.values()]
        cells = [f"{cell.get('accuracy', cell.get('mean_error_years')):.0f} ± {cell['margin']:.0f}" for cell in found]
        print(f"| {path.parent.name.replace('-', ' ')} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
