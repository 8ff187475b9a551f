"""`histclf apply`: takes the corrections in a table as decisions."""

from pathlib import Path

import click

from ocrd_histclf.cli import options
from ocrd_histclf.pipeline.workspace.collection import apply_table


@click.command("apply")
@click.argument("folder", metavar="DIR", type=options.EXISTING)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--new-labels", is_flag=True, help="Accept labels that no model and no earlier decision has.")
def command(folder: Path, table: Path, new_labels: bool) -> None:
    """Take the corrections in a copy of documents.csv into an output folder of `run`.

    TABLE is a CSV or .xlsx file. Only cells that were changed count, and rows with an x in the column `checked`.
    If any row cannot be used, nothing is taken.
    """
    decisions = apply_table(folder, table, new_labels)
    for name, own in decisions.items():
        for decision in own:
            click.echo(
                f"{name}: {decision.field}: {'undone' if decision.undo else decision.in_words or 'none'}", err=True
            )
    count = sum(map(len, decisions.values()))
    click.echo(f"Decisions taken: {count}" if count else "The table has no new corrections.", err=True)
