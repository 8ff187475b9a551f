"""What correction gains on documents that its judges and confusions have not seen, and what it costs.

    python benchmarks/correct.py DEV [READINGS]

DEV is a checkout with ground truth, of which two pages a document are read. The documents are split in two, and each
half is corrected with judges learned on the other. The n-grams and lexicons are the shipped ones. READINGS holds
another engine's <stem>.xml for some pages.
"""

import shutil
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from histclf_plugins.language import MODEL, SUMMARIES, corrector, train
from histclf_plugins.language.tuning import Example
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.evaluation.correct import correction_counts, summary
from ocrd_histclf.formats.transcribed import find_transcribed
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.model import Model


def learned_from(examples: list[Example], folder: Path) -> Model:
    shipped = Model.open(shutil.copytree(MODEL, folder))
    model = replace(shipped, config={**shipped.config, "confusions": {"lattice": {}, "text": {}}})
    model.save_arrays("judges", train.tune(model, examples, seed=0))
    return model


def trials(example: Example) -> dict[str, Example]:
    if example.source == "text":
        return {"other engine": example}
    return {"own readings": example, "true text": example.flawless()}


def main(dev: Path, readings: Path | None = None) -> None:
    settings = train.Settings(pages=2, readings=readings)
    examples = train.read_examples(TrainingRun(Toolbox(), (), Path(), (dev,)), settings)
    groups = {item.document: item.row.get("group") or "all" for item in find_transcribed(dev)}
    first = set(sorted(groups, key=lambda name: (groups[name], name))[::2])
    halves = [[example for example in examples if (example.document in first) == side] for side in (True, False)]
    results = defaultdict(list)
    for learned, tested in (halves, halves[::-1]):
        with TemporaryDirectory() as folder:
            model = learned_from(learned, Path(folder, "model"))
            for method in SUMMARIES:
                tool = corrector.Corrector(model, corrector.Settings(), method)
                for name, example in (pair for item in tested for pair in trials(item).items()):
                    start = process_time()
                    (page,) = tool.correct([example.page])
                    counts = Counter(seconds=process_time() - start)
                    counts.update(correction_counts(example.truth, example.page, page))
                    results[method, name].append((groups[example.document], example.document, counts))
    for (method, name), pages in sorted(results.items()):
        figures, total = summary(pages), sum((counts for _, _, counts in pages), Counter())
        print(f"\n{method}, {name}: {len(pages)} pages, {total['words']} words", end=", ")
        print(f"{total['seconds'] / len(pages):.3f} CPU-s a page", *list(figures.items())[1:])
        for group, row in figures["groups"].items():
            seconds = [counts["seconds"] for other, _, counts in pages if other == group]
            print(f"  {group:12} {sum(seconds) / len(seconds):.3f} s", *list(row.items())[:6])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
