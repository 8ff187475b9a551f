"""Quick stand-ins for every stage, as the plugin `fake`, and the pages of black bars that they understand.

The grey of a page's first pixel can order an accident.
"""

import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from click.testing import CliRunner
from PIL import Image

from ocrd_histclf.api import STAGES, Method, hookimpl
from ocrd_histclf.cli import main
from ocrd_histclf.domain import (
    Classification,
    DateEstimate,
    Evidence,
    Line,
    Reading,
    Record,
    Region,
    Stamp,
    Verdict,
)
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.pipeline.plan import DEFAULT_STAGES, make_plan

DIES, RAISES, UNREADABLE, WAITS, TURNED = range(200, 205)
MARKUP = '<img src=x onerror="document.title=1"></script>&amp;'
PLAN = make_plan(**dict.fromkeys(DEFAULT_STAGES, "fake"))
LINE_PLAN = {stage: choice for stage, choice in PLAN.items() if stage != "layout"}
"""Its lines keep the ids l1, l2 and so on."""
OPTIONS = [word for stage in DEFAULT_STAGES for word in ("--method", stage, "fake")]


def bars(count=3, accident=255, stamp=False):
    pixels = np.full((300, 200, 3), 255, np.uint8)
    for number in range(count):
        pixels[20 + 25 * number : 32 + 25 * number, 20:180] = 0
    if stamp:
        cv2.circle(pixels, (100, 240), 45, (90, 60, 220), 3)
        pixels[235:245, 75:125] = 90, 60, 220
    pixels[0, 0] = accident
    return pixels


def write_page(path, *arguments, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(bars(*arguments, **options)).save(path)
    return path


def write_document(folder, counts=(3, 2, 4)):
    for number, count in enumerate(counts, 1):
        write_page(folder / f"{number}.png", count)
    return folder


def _boxes(mask):
    found = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
    return [rectangle(x, y, x + width - 1, y + height - 1) for x, y, width, height, _ in found]


class Fake:
    def __init__(self, options):
        self.parameters = options.parameters

    def binarize(self, scan):
        return scan.grey < 128

    def deskew(self, scan):
        return 180.0 if scan.grey[0, 0] == TURNED else 0.0

    def find_stamps(self, scan):
        boxes = _boxes(np.ptp(scan.rgb, axis=2) > 100)[:1]
        return tuple(Stamp("stamp1", box, 0.9, "circle", "blue", "Town library") for box in boxes)

    def segment(self, scan, regions=()):
        accident = scan.grey[0, 0]
        if accident == DIES:
            os.kill(os.getpid(), signal.SIGKILL)
        if accident == RAISES:
            raise ValueError("the method tripped")
        while accident == WAITS and Path(os.environ.get("FAKE_HOLD", "")).is_file():
            time.sleep(0.02)
        boxes = [box for box in _boxes(scan.grey < 128) if np.ptp(box[:, 1]) < 20]
        lines = tuple(Line(f"l{number}", box, box[[3, 2]]) for number, box in enumerate(boxes, 1))
        return (Region("r1", rectangle(5, 5, scan.width - 5, scan.height - 5), lines=lines),) if lines else ()

    def analyse_layout(self, scan, page):
        return page

    def recognize(self, pages):
        results = []
        for scan, page in pages:
            word = self.parameters.get("word", "tbe")
            read = {line.id: replace(line, reading=Reading(f"{word} {line.id}", 0.9)) for line in page.lines}
            results.append(replace(page, unreadable=True) if scan.grey[0, 0] == UNREADABLE else page.with_lines(read))
        return results

    def correct(self, pages, context=()):
        """Writes the number of lines in the context into each first line, so that tests can see it."""
        known = sum(len(text.splitlines()) for text in context)
        results = []
        for page in pages:
            first = [line for line in page.lines[:1] if line.reading]
            mended = {
                line.id: replace(line, original=line.reading, reading=Reading(f"the {known}", 0.9)) for line in first
            }
            results.append(replace(page.with_lines(mended), language="eng"))
        return results

    def examine(self, pages):
        counts = [len(_boxes(scan.grey < 128)) for scan, _ in pages]
        return [Evidence({"font": {"fraktur": 1.0}}, 1.0, notes={"bars": n}) if n else Evidence() for n in counts]

    def conclude(self, name, evidence):
        return Record(name, _judged(evidence.values()), {page: _judged([found]) for page, found in evidence.items()})


def _judged(evidence):
    """Ten years later for each bar; a single bar is too little to be sure."""
    count = sum(found.notes.get("bars", 0) for found in evidence)
    if not count:
        return Classification()
    font, confidence, year = "antiqua" if count % 2 else "fraktur", 1 - 0.5 / count, 1600 + 10 * count
    verdict = Verdict(font if count > 1 else None, confidence, {font: confidence})
    return Classification({"font": verdict}, DateEstimate(year, year - 20, year + 20))


def _offer():
    return [Method("fake", "a stand-in", "fakes:Fake")]


class Plugin:
    pass


for _stage in STAGES:
    setattr(Plugin, f"histclf_{_stage}", staticmethod(hookimpl(_offer)))


def histclf(*arguments):
    """Run the command in this process."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def installed(folder):
    """The environment in which another process finds the plugin."""
    (folder / "fake-1.dist-info").mkdir(parents=True)
    (folder / "fake-1.dist-info" / "METADATA").write_text("Name: fake\nVersion: 1\n")
    (folder / "fake-1.dist-info" / "entry_points.txt").write_text("[histclf]\nfake = fakes:Plugin\n")
    return {**os.environ, "PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parent)])}
