"""Trains tiny models and notes their answers. Run it with a release installed: `python stored_models.py VERSION`.

It uses only commands and imports that every release has. `stampnet` is left out, as its network has one size, 4 MB.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from ocrd_histclf.domain import Line, Page, Reading, Region, Scan
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model

HERE = Path(__file__).parent
TEXT = "done node bone need deed bob bond ebb odd been nod bed"
RECIPES = {
    "upright": "widths: [8, 16, 24, 24]",
    "parsenet": "widths: [8, 8, 8, 8, 8]",
    "glyphs": "channels: [8, 8, 8]",
    "reader": "architecture: {height: 24, channels: [16, 16, 16], blocks: [0, 0], size: 32, layers: 1}",
}
COMMANDS = {
    "upright": "deskew pages --steps 500 --recipe upright.yaml -P batch 16 -P rate 0.02",
    "inknet": "binarize masks --steps 10 -P width 8 -P crop 128",
    "parsenet": "segment pages --steps 150 --recipe parsenet.yaml -P window 128 -P collages 0 -P rate 0.02",
    "rlsa": "segment pages --method rlsa -P hidden 4",
    "reader": "recognize lines --steps 300 --recipe reader.yaml -P columns 1024 -P row_width 512 "
    "-P augmentation 0.2 -P rate 0.01",
    "glyphs": "recognize glyphs --method glyphs --steps 100 -P batch 32 --recipe glyphs.yaml -P hidden 16",
    "language": "correct text.txt -P language eng",
    "classical": "classify kinds --method classical -P features layout -P learner svm",
    "patches": "classify kinds --steps 100 -P backbone lcnet_035 -P pretrained false -P height 48 -P width 48 "
    "-P spelling false -P batch 8 -P copies 0 -P rate 0.005",
}


def page_of(scan, text=None):
    whole = rectangle(0, 0, scan.width, scan.height)
    line = Line("line", whole, reading=Reading(text) if text else None)
    return Page("page", scan.width, scan.height, regions=(Region("region", whole, lines=(line,)),))


def answer(folder):
    """What the model in the folder says of page.png or line.png."""
    model = Model.open(folder)
    tool = Toolbox()(model.stage, Choice(model=folder))
    page, line = (Scan(np.array(Image.open(HERE / name))) for name in ("page.png", "line.png"))
    match model.stage:
        case "deskew":
            return [round(tool.deskew(Scan(np.rot90(page.grey, turns).copy()))) for turns in (0, 1)]
        case "binarize":
            return [round(float(part.mean()), 4) for part in np.array_split(tool.binarize(page), 3)]
        case "segment":
            return sorted(round(float(line.outline[:, 1].mean())) for r in tool.segment(page) for line in r.lines)
        case "recognize":
            return tool.recognize([(line, page_of(line))])[0].lines[0].reading.text
        case "correct":
            corrected = tool.correct([page_of(line, "done node bonc need deed bob bond ebb odd bcen nod bed")])[0]
            return f"{corrected.language}: {corrected.lines[0].reading.text}"
    evidence = tool.examine([(page, Page("page", page.width, page.height))])[0]
    candidates = tool.conclude("book", {"page": evidence}).classification.labels["doctype"].candidates
    return {label: round(chance, 3) for label, chance in candidates.items()}


def histclf(command):
    from ocrd_histclf.cli import main

    main([*command.split(), "-j", "1"], standalone_mode=False)


def draw_data():
    Path("text.txt").write_text(f"{TEXT}\n" * 50)
    for name, recipe in RECIPES.items():
        Path(f"{name}.yaml").write_text(recipe)
    for kind, count in (("lines", 40), ("glyphs", 100)):
        histclf(f"synthesize {kind} -o {kind} -n {count} --text text.txt --wear 0")
    histclf("synthesize pages -o pages -n 4 --text text.txt --height 24 --wear 0.5")
    Path("numbers.txt").write_text("1111 171 11711 1.1 711 11-11\n")
    for kind, text in (("prose", "text.txt"), ("accounts", "numbers.txt")):
        histclf(f"synthesize pages -o {kind} -n 5 --height 20 --wear 0.5 --text {text}")
        shutil.copytree(f"{kind}/images/builtin", f"kinds/{kind}")
    first, second = sorted(Path("pages/images").rglob("*.jpg"))[:2]
    Path("masks").mkdir()
    Image.open(first).save("masks/a.png")
    Image.open(first).point(lambda value: 255 * (value > 110)).save("masks/a_gt.png")
    blotted = np.array(Image.open(second))
    blotted[2:30, 2:60] = 0  # rlsa needs a block that is not text
    Image.fromarray(blotted).save(second)
    if not (HERE / "page.png").exists():
        Image.open(first).crop((0, 0, 400, 300)).point(lambda value: value // 64 * 64 + 40).save(HERE / "page.png")
        shutil.copy(min(Path("lines").rglob("*.png")), HERE / "line.png")


if __name__ == "__main__":
    from contextlib import chdir

    release = HERE.resolve() / sys.argv[1]
    with TemporaryDirectory() as work, chdir(work):
        draw_data()
        for name, command in COMMANDS.items():
            if not (release / name / "model.json").exists():
                histclf(f"train {command} -o {release / name}")
    notes = {
        name: {"identity": Model.open(release / name).identity, "answer": answer(release / name)} for name in COMMANDS
    }
    (release / "answers.json").write_text(json.dumps(notes, indent=1) + "\n")
