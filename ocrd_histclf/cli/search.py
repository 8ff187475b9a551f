"""`histclf search`: the lines of a collection that have some words."""

import json
import sqlite3
import sys
from itertools import islice
from pathlib import Path

import click

from ocrd_histclf.pipeline.search.query import INDEX, Search, is_current

FIELDS = ("document", "page", "line", "text", "key", "number")


@click.command("search")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("words", nargs=-1, required=True)
@click.option("--format", "form", type=click.Choice(("table", "jsonl")), default="table", show_default=True)
@click.option("--document", metavar="NAME", help="Search only this document.")
@click.option("--limit", type=click.IntRange(1), help="Stop after so many hits.")
def command(folder: Path, words: tuple[str, ...], form: str, document: str | None, limit: int | None) -> None:
    """Search the text in an output folder of `run`.

    Finds the pages that have all WORDS, and lists their lines. Type words as you would today. Use word* for a prefix,
    and '"double quotes"' for a phrase.
    """
    if not is_current(folder) or any((folder / INDEX).with_name("pending").glob("*")):
        from ocrd_histclf.pipeline.workspace.collection import prepare_search

        prepare_search(folder)
    count = 0
    try:
        for count, hit in enumerate(islice(Search(folder, " ".join(words), document).hits(), limit), 1):  # noqa: B007
            if form == "jsonl":
                sys.stdout.write(json.dumps({name: getattr(hit, name) for name in FIELDS}, ensure_ascii=False) + "\n")
            else:
                sys.stdout.write(f"{hit.document}\t{hit.page}\t{hit.line}\t{hit.text}\n")
    except sqlite3.DatabaseError as error:
        raise click.ClickException(
            f"{folder / INDEX} cannot be read: {error}. Remove it to have it built anew"
        ) from error
    if not count:
        click.echo("Nothing was found.", err=True)
