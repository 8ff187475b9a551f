"""What correction gains and what it costs, for each method.

    python benchmarks/correct.py DEV [READINGS]

DEV is a checkout with ground truth, of which two pages a document are read. READINGS holds another engine's
<stem>.xml for some pages.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from time import process_time

from histclf_plugins.language import MODEL, SUMMARIES, inference, train
from histclf_plugins.language.train.tuning import Example
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.evaluation.correct import correction_counts, summary
from ocrd_histclf.formats.transcribed import find_transcribed
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.model import Model


def trials(example: Example) -> dict[str, Example]:
    if example.source == "text":
        return {"other engine": example}
    return {"own readings": example, "true text": example.flawless()}


def main(dev: Path, readings: Path | None = None) -> None:
    settings = train.Settings(pages=2, readings=readings)
    examples = train.read_examples(TrainingRun(Toolbox(), (), Path(), (dev,)), settings)
    groups = {item.document: item.row.get("group") or "all" for item in find_transcribed(dev)}
    results = defaultdict(list)
    for method in SUMMARIES:
        tool = inference.Corrector(Model.open(MODEL), inference.Settings(), method)
        for name, example in (pair for item in examples for pair in trials(item).items()):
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
