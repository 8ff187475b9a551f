"""How often the years and cities that are read are right: by document, and by the kind of page that states them.

    python benchmarks/imprint.py CHECKOUT [--group title-page] [--pages 8]

CHECKOUT has documents.csv and images/<doc_id>/. The rates in kits/aggregation/imprints.py come from the training split.
"""

import csv
from collections import defaultdict
from pathlib import Path

import click
from common import EXISTING, report

from ocrd_histclf.datasets.gazetteer import places_in
from ocrd_histclf.domain import Evidence, Imprint
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.kits.aggregation.imprints import statements_in
from ocrd_histclf.pipeline import engine
from ocrd_histclf.registry import Choice, Toolbox


def judged(imprint: Imprint | None, row: dict[str, str]) -> dict[str, bool]:
    """Whether each field is right, for those that were read and are known."""
    found = {}
    if imprint and imprint.year and row["not_before"]:
        found["year"] = int(row["not_before"]) <= imprint.year <= int(row["not_after"])
    if imprint and imprint.place and row["city"]:
        found["city"] = imprint.place.name in (place.city.name for place in places_in(row["city"]))
    return found


@click.command()
@click.argument("checkout", type=EXISTING)
@click.option("--group", "groups", multiple=True, default=["title-page"])
@click.option("--pages", default=8, help="So many of each document's first pages are read.")
def main(checkout: Path, groups: tuple[str, ...], pages: int) -> None:
    with (checkout / "documents.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["group"] in groups]
    tools, plan, hits = Toolbox(), {"classify": Choice()}, defaultdict(list)
    for row in rows:
        sources = open_document(checkout / "images" / row["doc_id"]).pages[:pages]
        drafts = {source.id: engine.draft(tools, engine.Task(source=source, plan=plan)) for source in sources}
        evidence = {page: draft.page.evidence or Evidence() for page, draft in drafts.items()}
        record = engine.conclude(plan, tools, row["doc_id"], evidence)
        stated = [(statement.kind, statement.imprint) for statement in statements_in(evidence.items())]
        for kind, imprint in ("document", record.imprint), *stated:
            for field, is_right in judged(imprint, row).items():
                hits[kind, field].append(is_right)
        if (date := record.classification.date) and row["not_before"]:
            hits["document", "interval"].append(
                date.not_before <= int(row["not_after"]) and date.not_after >= int(row["not_before"])
            )
    report(documents=len(rows))
    for (kind, field), found in sorted(hits.items()):
        report(kind=kind, field=field, given=len(found), right=sum(found))


if __name__ == "__main__":
    main()
