"""What correction gains and what it costs, for each method.

    python benchmarks/correct.py DEV [READINGS]

DEV is a checkout with ground truth, of which two pages a document are read. READINGS holds another engine's
<stem>.xml for some pages.
"""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import click
from common import EXISTING, report
from timing import time_call

from histclf_plugins.language import SUMMARIES, train
from histclf_plugins.language.train.tuning import Example
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.datasets.ground_truth import find_transcribed
from ocrd_histclf.evaluation.correct import correction_counts, summary
from ocrd_histclf.registry import Choice, Toolbox


def trials(example: Example) -> dict[str, Example]:
    if example.source == "text":
        return {"other engine": example}
    return {"own readings": example, "true text": example.flawless()}


@click.command(help=__doc__)
@click.argument("dev", type=EXISTING)
@click.argument("readings", type=EXISTING, required=False)
def main(dev: Path, readings: Path | None) -> None:
    settings = train.Settings(pages=2, readings=readings)
    examples = train.read_examples(TrainingRun(Toolbox(), (), Path(), (dev,)), settings)
    groups = {item.document: item.row.get("group") or "all" for item in find_transcribed(dev)}
    results = defaultdict(list)
    for method in SUMMARIES:
        tool = Toolbox()("correct", Choice(method))
        for name, example in (pair for item in examples for pair in trials(item).items()):
            cost, (page,) = time_call(tool.correct, [example.page])
            counts = Counter(seconds=cost.cpu)
            counts.update(correction_counts(example.truth, example.page, page))
            results[method, name].append((groups[example.document], example.document, counts))
    for (method, name), pages in sorted(results.items()):
        figures = summary(pages)
        for group, row in {**figures.pop("groups"), "every group": figures}.items():
            seconds = mean(counts["seconds"] for other, _, counts in pages if group in (other, "every group"))
            report(method=method, input=name, group=group, **row, seconds_a_page=round(seconds, 3))


if __name__ == "__main__":
    main()
