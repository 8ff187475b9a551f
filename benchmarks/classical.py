"""Every feature against every learner, on font, script and doctype.

    python benchmarks/classical.py TRAIN DEV CACHE [--shots 10]

TRAIN and DEV hold `documents.csv` and `images/<document>/`. One page stands for each document; a rare doctype's
documents give more, up to ten pages in all. With `--shots`, that many pages are drawn for each class, from as many
documents as there are, and the figures are means over the draws. Measures are kept in CACHE.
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
from histclf_plugins.classical.learners import LEARNERS
from histclf_plugins.classical.measures import MEASURES, Subject
from histclf_plugins.classical.survey import spread
from histclf_plugins.classical.train import Settings, fit_heads
from ocrd_histclf.formats.labels import read_collection
from ocrd_histclf.pipeline.sources import load_page
from ocrd_histclf.registry import Toolbox

TASKS = ("font", "script", "doctype")
TOOLS = Toolbox()


def measured(source, names, cache):
    path = cache / f"{source.id}.safetensors"
    known = load_file(path) if path.exists() else {}
    if missing := [name for name in names if name not in known]:
        known |= measure(Subject(*load_page(source), TOOLS), missing)
        save_file(known, path)
    return known


def load(folder, names, cache, least):
    """(document, measures) for each chosen page."""
    collection = [item for item in read_collection([folder], TASKS) if item.labels]
    sizes = Counter(item.labels.get("doctype") for item in collection)
    return [
        (item, measured(source, names, cache))
        for item in collection
        for source in spread(item.document.pages, -(-least // sizes[item.labels.get("doctype")]))
    ]


def draw(pages, task, shots, seed):
    """Indices of up to `shots` pages of each class, taken from its documents in turn."""
    classes = defaultdict(lambda: defaultdict(list))
    for index in np.random.default_rng(seed).permutation(len(pages)):
        if labels := pages[index][0].labels.get(task):
            classes[labels[0]][pages[index][0].group()].append(index)
    turns = ([k for k in chain(*zip_longest(*documents.values())) if k is not None] for documents in classes.values())
    return [index for indices in turns for index in indices[:shots]]


def figures(train, dev, task, names, learners, shots, draws):
    """Accuracy and mean recall of each learner, in per cent. Any of a document's labels counts as right."""
    asked = [(item.labels[task], page) for item, page in dev if task in item.labels]
    main, found = np.array([labels[0] for labels, _ in asked]), defaultdict(list)
    for seed in range(draws if shots else 1):
        items, pages = zip(*(train[index] for index in draw(train, task, shots, seed)), strict=True)
        items = [replace(item, labels={task: item.labels[task]}) for item in items]
        features = Features.fit(names, pages, seed)
        rows, unseen = features.rows(pages), features.rows([page for _, page in asked])
        for learner in learners:
            answers = fit_heads(learner, items, rows, seed)[task].scores(unseen)
            right = np.array([max(a, key=a.get) in labels for a, (labels, _) in zip(answers, asked, strict=True)])
            found[learner].append((right.mean(), np.mean([right[main == label].mean() for label in set(main)])))
    return {learner: 100 * np.mean(values, axis=0) for learner, values in found.items()}


def shipped(folder, tasks):
    """The shipped neural classifier's accuracy on the same pages, for the tasks it has."""
    classifier, right = TOOLS("classify"), defaultdict(list)
    for item in read_collection([folder], TASKS):
        if known := [task for task in tasks if task in item.labels and task != "doctype"]:
            [evidence] = classifier.examine([load_page(*spread(item.document.pages, 1))])
            for task in known:
                scores = evidence.scores.get(task, {})
                right[task].append(max(scores, key=scores.get, default=None) in item.labels[task])
    return " / ".join(f"{100 * np.mean(right[task]):.0f}" if task in right else "-" for task in tasks)


@click.command(help=__doc__)
@click.argument("folders", nargs=3, type=Path)
@click.option("--shots", type=int)
@click.option("--draws", default=3)
@click.option("--without", multiple=True, help="A doctype to leave out.")
@click.option("--neural", is_flag=True, help="Add a row for the shipped classifier.")
@click.option("--features", "rows", multiple=True, default=[*MEASURES, Settings.features])
@click.option("--task", "tasks", multiple=True, default=TASKS)
@click.option("--learner", "learners", multiple=True, default=list(LEARNERS))
def main(folders, shots, draws, without, neural, rows, tasks, learners):
    cv2.setNumThreads(1)
    folders[2].mkdir(parents=True, exist_ok=True)
    train, dev = (load(folder, feature_names(rows), folders[2], n) for folder, n in zip(folders, (10, 1), strict=False))
    train, dev = ([p for p in pages if p[0].labels.get("doctype", [""])[0] not in without] for pages in (train, dev))
    print(f"Accuracy on {' / '.join(tasks)}, with the mean recall on {tasks[-1]} in brackets\n")
    print(f"| Features | {' | '.join(learners)} |\n|{'---|' * (len(learners) + 1)}")
    for row in rows:
        found = [figures(train, dev, task, feature_names(row), learners, shots, draws) for task in tasks]
        cells = (" / ".join(f"{each[k][0]:.0f}" for each in found) + f" ({found[-1][k][1]:.0f})" for k in learners)
        print(f"| {row} | {' | '.join(cells)} |", flush=True)
    if neural:
        print(f"| the shipped neural classifier | {shipped(folders[1], tasks)} |")


if __name__ == "__main__":
    main()
