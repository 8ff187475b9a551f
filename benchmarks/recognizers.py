"""Trains every architecture for the same steps on the same real lines, and prints their errors and speeds.

    python benchmarks/recognizers.py TRAIN DEV OUTPUT [--device cuda] [--steps 1000]

The lines are cut once; then all architectures train at the same time, each in a process of its own.
"""

import multiprocessing
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import click
import cv2
from common import EXISTING, report
from timing import time_call

from histclf_plugins.reader.architecture import SHIPPED, Architecture
from histclf_plugins.reader.train import ReaderTrainer, read_architecture
from histclf_plugins.reader.train.dataset import cut_page
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.recognize import TextErrors, compare
from ocrd_histclf.registry import Choice, Toolbox, load, registry
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import by_document, read_pages

Test = tuple[str, Scan, Page]
PAGES_A_DOCUMENT, TEST_LINES_A_PAGE = 2, 3
SETTINGS = {"columns": 32_768, "row_width": 768, "rate": 4e-3, "augmentation": 0.5, "least_count": 5}


def first_pages(folder: Path) -> list[Truth]:
    return [truth for pages in by_document(find_transcribed(folder)) for truth in pages[:PAGES_A_DOCUMENT]]


def cut(truth: Truth) -> list:
    return cut_page(Architecture.height, (), (truth, truth.row.get("group", "all")))[0]


def test_page(truth: Truth) -> Test:
    """The page with a few of its transcribed lines, evenly chosen."""
    scan, page = read_transcribed(truth)
    lines = [line for line in page.lines if line.reading and line.reading.text.strip()]
    step = len(lines) // TEST_LINES_A_PAGE + 1
    regions = tuple(replace(region, lines=tuple(lines[step // 2 :: step])) for region in page.regions[:1])
    return truth.row.get("group", "all"), Scan(scan.grey), replace(page, regions=regions)


def score(name: str, model: Path, tests: list[Test], **parameters: object) -> None:
    recognizer = Toolbox()("recognize", Choice(model=model, parameters=parameters))
    recognizer.recognize([tests[0][1:]])
    cost, read = time_call(recognizer.recognize, [test[1:] for test in tests])
    speed = sum(len(page.lines) for page in read) / cost.cpu
    errors: dict[str, TextErrors] = defaultdict(TextErrors)
    for (group, _, true), found in zip(tests, read, strict=True):
        errors[group] += compare(true, found, fold).errors
    rates = {group: round(counts.cer, 1) for group, counts in sorted(errors.items())}
    stored = Model.open(model)
    weights = sum(array.size for file in model.glob("*.safetensors") for array in stored.arrays(file.stem).values())
    row = {"name": name, **parameters, "steps": stored.scores["steps"], "million_weights": round(weights / 1e6, 1)}
    report(**row, **rates, mean=round(mean(rates.values()), 1), lines_a_second=round(speed))


def compete(name: str, run: TrainingRun, samples: list, tests: list[Test]) -> None:
    plan = read_architecture(name)
    ReaderTrainer(replace(run, parameters=SETTINGS | {"architecture": name})).train_on(samples, [])
    for head, present in (("ctc", plan.has_ctc), ("decoder", plan.has_decoder)):
        if present:
            score(name, run.output, tests, head=head, second_look=False)


def compete_glyphs(run: TrainingRun, tests: list[Test]) -> None:
    load(registry().method("recognize", "glyphs").trainer)(run)
    score("glyphs", run.output, tests)


def listing(truths: list[Truth], folder: Path) -> Path:
    """A data folder that names these pages."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = (f"{truth.document},{truth.image.resolve()},{truth.truth.resolve()}\n" for truth in truths if truth.truth)
    (folder / "pages.csv").write_text("doc_id,image,gt\n" + "".join(rows), encoding="utf-8")
    return folder


@click.command(help=__doc__)
@click.argument("train", type=EXISTING)
@click.argument("dev", type=EXISTING)
@click.argument("output", type=Path)
@click.option("--device", default="cpu")
@click.option("--steps", default=1000)
@click.option("--minutes", type=float, help="Stop an architecture that has not done its steps by then.")
@click.option("--jobs", default=1, help="For cutting the lines.")
@click.option("--only", multiple=True, default=[*sorted(path.stem for path in SHIPPED.glob("*.yaml")), "glyphs"])
def main(train: Path, dev: Path, output: Path, jobs: int, only: tuple[str, ...], **budget: Any) -> None:
    cv2.setNumThreads(1)  # a forked child would wait for ever for its threads
    truths = first_pages(train)
    samples = [sample for page in read_pages(cut, truths, jobs) for sample in page]
    tests = read_pages(test_page, first_pages(dev), jobs)
    report(train_lines=len(samples), test_lines=sum(len(page.lines) for *_, page in tests))
    children = []
    for name in only:
        (folder := output / name).mkdir(parents=True)
        run = TrainingRun(Toolbox(), (), folder, **budget)
        work, arguments = compete, (name, run, samples, tests)
        if name == "glyphs":
            pages, batch = listing(truths, folder / "data"), {"batch": SETTINGS["columns"] // 12}
            work, arguments = compete_glyphs, (replace(run, data=(pages,), jobs=2, parameters=batch), tests)
        children.append(multiprocessing.get_context("fork").Process(target=work, args=arguments, name=name))
        children[-1].start()
    for child in children:
        child.join()
    raise SystemExit(any(child.exitcode for child in children))


if __name__ == "__main__":
    main()
