"""Trains every architecture for the same steps on the same real lines, and prints their errors and speeds.

    python benchmarks/recognizers.py TRAIN DEV OUTPUT [--device cuda] [--steps 1000]

The lines are cut once; then all architectures train at the same time, each in a process of its own.
"""

import argparse
import json
import multiprocessing
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from histclf_plugins.reader.architecture import SHIPPED, Architecture, read_architecture
from histclf_plugins.reader.train import learn
from histclf_plugins.reader.train.lines import cut_page
from histclf_plugins.reader.train.settings import Settings
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.recognize import TextErrors, compare
from ocrd_histclf.formats.transcribed import find_transcribed, read_transcribed
from ocrd_histclf.formats.transcription import fold
from ocrd_histclf.formats.truth import Truth
from ocrd_histclf.registry import Choice, Toolbox, load, registry
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.processes import map_in_processes

Test = tuple[str, Scan, Page]
PAGES_A_DOCUMENT, TEST_LINES_A_PAGE = 2, 3
SETTINGS = Settings(columns=32_768, row_width=768, rate=4e-3, augmentation=0.5, least_count=5)


def first_pages(folder: Path) -> list[Truth]:
    documents = defaultdict(list)
    for truth in find_transcribed(folder):
        documents[truth.document].append(truth)
    return [truth for pages in documents.values() for truth in pages[:PAGES_A_DOCUMENT]]


def cut(truth: Truth) -> list:
    return cut_page(Architecture.height, (), (truth, truth.row.get("group", "all")))[0]


def test_page(truth: Truth) -> Test:
    """The page with a few of its transcribed lines, evenly chosen."""
    scan, page = read_transcribed(truth)
    lines = [line for line in page.lines if line.reading and line.reading.text.strip()]
    step = len(lines) // TEST_LINES_A_PAGE + 1
    regions = tuple(replace(region, lines=tuple(lines[step // 2 :: step])) for region in page.regions[:1])
    return truth.row.get("group", "all"), Scan(scan.grey), replace(page, regions=regions)


def report(name: str, model: Path, tests: list[Test], **parameters: object) -> None:
    recognizer = Toolbox()("recognize", Choice(model=model, parameters=parameters))
    recognizer.recognize([tests[0][1:]])
    start = time.process_time()
    read = recognizer.recognize([test[1:] for test in tests])
    speed = sum(len(page.lines) for page in read) / (time.process_time() - start)
    errors: dict[str, TextErrors] = defaultdict(TextErrors)
    for (group, _, true), found in zip(tests, read, strict=True):
        errors[group] += compare(true, found, fold).errors
    rates = {group: round(counts.cer, 1) for group, counts in sorted(errors.items())}
    stored = Model.open(model)
    weights = sum(array.size for file in model.glob("*.safetensors") for array in stored.arrays(file.stem).values())
    row = {"name": name, **parameters, "steps": stored.scores["steps"], "million_weights": round(weights / 1e6, 1)}
    print(
        json.dumps(row | rates | {"mean": round(mean(rates.values()), 1), "lines_a_second": round(speed)}), flush=True
    )


def compete(name: str, run: TrainingRun, samples: list, tests: list[Test]) -> None:
    plan = read_architecture(name)
    learn(run, SETTINGS, plan, samples, [])
    for head, present in (("ctc", plan.has_ctc), ("decoder", plan.has_decoder)):
        if present:
            report(name, run.output, tests, head=head, second_look=False)


def compete_glyphs(run: TrainingRun, tests: list[Test]) -> None:
    load(registry().method("recognize", "glyphs").trainer)(run)
    report("glyphs", run.output, tests)


def listing(truths: list[Truth], folder: Path) -> Path:
    """A data folder that names these pages."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = (f"{truth.document},{truth.image.resolve()},{truth.truth.resolve()}\n" for truth in truths if truth.truth)
    (folder / "pages.csv").write_text("doc_id,image,gt\n" + "".join(rows), encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "dev", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--minutes", type=float, help="stop an architecture that has not done its steps by then")
    parser.add_argument("--jobs", type=int, default=1, help="for cutting the lines")
    parser.add_argument("--only", nargs="+", default=[*sorted(path.stem for path in SHIPPED.glob("*.yaml")), "glyphs"])
    args = parser.parse_args()

    truths = first_pages(args.train)
    samples = [sample for page in map_in_processes(cut, truths, args.jobs, "cutting") for sample in page]
    tests = map_in_processes(test_page, first_pages(args.dev), args.jobs, "cutting")
    print(json.dumps({"train_lines": len(samples), "test_lines": sum(len(t[2].lines) for t in tests)}), flush=True)
    children = []
    for name in args.only:
        (output := args.output / name).mkdir(parents=True)
        run = TrainingRun(Toolbox(), (), output, device=args.device, steps=args.steps, minutes=args.minutes)
        work, arguments = compete, (name, run, samples, tests)
        if name == "glyphs":
            pages, batch = listing(truths, output / "data"), {"batch": SETTINGS.columns // 12}
            work, arguments = compete_glyphs, (replace(run, data=(pages,), jobs=2, parameters=batch), tests)
        children.append(multiprocessing.get_context("fork").Process(target=work, args=arguments, name=name))
        children[-1].start()
    for child in children:
        child.join()
    raise SystemExit(any(child.exitcode for child in children))


if __name__ == "__main__":
    main()
