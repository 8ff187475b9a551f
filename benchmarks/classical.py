"""Every feature against every learner, on font, script and doctype.

    python benchmarks/classical.py TRAIN DEV CACHE [--shots 10]

TRAIN and DEV hold `documents.csv` and `images/<document>/`. The middle page stands for each document; a rare doctype's
training documents give more, up to ten pages in all. With `--shots`, that many pages are drawn for each class, from as
many documents as there are, and the figures are means over the draws. Measures are kept in CACHE.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import click
import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

from histclf_plugins.classical.features import Features, feature_names, measure
from histclf_plugins.classical.inference import evidence_of
from histclf_plugins.classical.learners import LEARNERS
from histclf_plugins.classical.measures import MEASURES, Subject
from histclf_plugins.classical.train import Settings, by_document, expecting, fit_heads
from ocrd_histclf.datasets.labels import read_collection
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.classify import score
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.predictions import aggregate
from ocrd_histclf.pipeline.engine import load_page
from ocrd_histclf.registry import Toolbox

TOOLS = Toolbox()


def measured(source, names, cache):
    path = cache / f"{source.id}.safetensors"
    known = load_file(path) if path.exists() else {}
    if missing := [name for name in names if name not in known]:
        known |= measure(Subject.upright(*load_page(source), TOOLS), missing)
        save_file(known, path)
    return known


def documents(folder, tasks, without):
    collection = read_collection([folder], list({*tasks, "doctype"}))
    return [item for item in collection if item.labels and item.labels.get("doctype", [""])[0] not in without]


def labelled(pages, task):
    """The pages that have a label for the task, with that label alone."""
    return [(replace(item, labels={task: item.labels[task]}), page) for item, page in pages if task in item.labels]


def draw(pages, task, shots, seed):
    """Up to `shots` pages of each class, taken from its documents in turn."""
    classes = defaultdict(lambda: defaultdict(list))
    for index in np.random.default_rng(seed).permutation(len(pages)):
        item = pages[index][0]
        classes[item.labels[task][0]][item.group()].append(pages[index])
    turns = ([page for page in chain(*zip_longest(*groups.values())) if page] for groups in classes.values())
    return [page for turn in turns for page in turn[:shots]]


def scored(items, evidence, task):
    figures = score([(item, aggregate(pages, Calibration())) for item, pages in by_document(items, evidence)])[task]
    return figures["accuracy"], figures["mean_recall"]


def figures(train, dev, task, names, learners, shots, draws, shares):
    """For each learner, a row of accuracy and mean recall for each draw."""
    train, found = labelled(train, task), defaultdict(list)
    asked, unseen = zip(*labelled(dev, task), strict=True)
    counts = Counter({item.group(): item.labels[task][0] for item, _ in train}.values()) if shares else {}
    for seed in range(draws if shots else 1):
        items, pages = zip(*draw(train, task, shots, seed), strict=True)
        features = Features.fit(names, pages, seed)
        rows, questions = features.rows(pages), features.rows(unseen)
        for learner in learners:
            head = expecting(fit_heads(learner, items, rows, features.arrays["owners"], seed)[task], counts)
            found[learner].append(scored(asked, evidence_of({task: head}, questions), task))
    return {learner: np.array(values) for learner, values in found.items()}


def shipped(dev, tasks):
    """The shipped neural classifier's accuracy, for the tasks it has."""
    seen = [(item, TOOLS("classify").examine([load_page(source)])[0]) for item, source in dev]
    known = {task for _, evidence in seen for task in evidence.scores}
    return [f"{scored(*zip(*labelled(seen, t), strict=True), t)[0]:.0f}" if t in known else "-" for t in tasks]


def cell(draws, spreads):
    accuracies = (f"{d[:, 0].mean():.1f} ± {d[:, 0].std():.1f}" if spreads else f"{d[:, 0].mean():.0f}" for d in draws)
    return f"{' / '.join(accuracies)} ({draws[-1][:, 1].mean():.0f})"


@click.command(help=__doc__)
@click.argument("folders", nargs=3, type=Path)
@click.option("--shots", type=int)
@click.option("--draws", default=10)
@click.option("--pages", default=1, help="How many are judged of each DEV document.")
@click.option("--shares", is_flag=True, help="Give the setting `shares` the classes' numbers of documents in TRAIN.")
@click.option("--without", multiple=True, help="A doctype to leave out.")
@click.option("--neural", is_flag=True, help="Add a row for the shipped classifier.")
@click.option("--features", "rows", multiple=True, default=[*MEASURES, Settings.features])
@click.option("--task", "tasks", multiple=True, default=["font", "script", "doctype"])
@click.option("--learner", "learners", multiple=True, default=list(LEARNERS), help="One alone gets its spread too.")
def main(folders, shots, draws, pages, shares, without, neural, rows, tasks, learners):
    cv2.setNumThreads(1)
    *corpora, cache = folders
    cache.mkdir(parents=True, exist_ok=True)
    known, unknown = (documents(folder, tasks, without) for folder in corpora)
    sizes = Counter(item.labels.get("doctype") for item in known)
    taught = [(i, page) for i in known for page in spread(i.document.pages, -(-10 // sizes[i.labels.get("doctype")]))]
    asked = [(item, page) for item in unknown for page in spread(item.document.pages, pages)]
    train, dev = ([(i, measured(page, feature_names(rows), cache)) for i, page in part] for part in (taught, asked))
    print(f"Accuracy on {' / '.join(tasks)}, with the mean recall on {tasks[-1]} in brackets\n")
    print(f"| Features | {' | '.join(learners)} |\n|{'---|' * (len(learners) + 1)}")
    for row in rows:
        found = [figures(train, dev, task, feature_names(row), learners, shots, draws, shares) for task in tasks]
        cells = (cell([each[learner] for each in found], len(learners) == 1) for learner in learners)
        print(f"| {row} | {' | '.join(cells)} |", flush=True)
    if neural:
        print(f"| the shipped neural classifier | {' / '.join(shipped(asked, tasks))} |")


if __name__ == "__main__":
    main()
